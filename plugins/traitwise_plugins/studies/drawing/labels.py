"""Names beside the points of a scatter plot, where there is room for them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from traitwise import Floats

_MOST_NAMES, _LONGEST = 30, 40
#: In points: the type, a line's height, and the gap between a point and its name.
_SIZE, _LINE, _GAP = 7, 10, 6
_CORNERS = ((1, 1), (-1, 1), (1, -1), (-1, -1))


def shortened(name: str) -> str:
    """A long name without its middle. Cut at the end, it could pass for another specimen's."""
    half = _LONGEST // 2
    return (
        name
        if len(name) <= _LONGEST
        else f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
    )


def name_points(panel: Axes, points: Floats, names: Sequence[str]) -> None:
    """Name the outermost points first, each at a corner clear of names and points, if any."""
    low, high = np.transpose([panel.get_xlim(), panel.get_ylim()])
    places = (points - low) / (high - low)
    # The layout is not yet done, and a legend may narrow the panel.
    width, height = np.array(panel.bbox.size) * 72 / panel.figure.dpi
    font, taken = FontProperties(size=_SIZE), np.empty((0, 2, 2))
    for row in np.argsort(-np.linalg.norm(places - 0.5, axis=1))[:_MOST_NAMES]:
        name = shortened(names[row].replace("_", " "))
        length = _GAP + text_to_path.get_text_width_height_descent(name, font, False)[0]
        for right, up in _CORNERS:
            far = places[row] + (right * length / (0.9 * width), up * _LINE / height)
            box = np.sort([places[row], far], axis=0)
            overlaps = ((box[0] < taken[:, 1]) & (taken[:, 0] < box[1])).all(axis=1)
            covers = ((box[0] < places) & (places < box[1])).all(axis=1)
            if 0 < far[0] < 1 and not overlaps.any() and not covers.any():
                taken = np.concatenate([taken, box[None]])
                panel.annotate(
                    name, tuple(points[row]), (4 * right, 2 * up), textcoords="offset points",
                    ha="left" if right > 0 else "right", va="bottom" if up > 0 else "top",
                    fontsize=_SIZE, in_layout=False,
                )  # fmt: skip
                break
