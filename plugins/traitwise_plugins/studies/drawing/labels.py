"""Names beside the points of a scatter plot, where there is room for them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from traitwise import Floats

_MOST_NAMES, _LONGEST = 30, 32
#: A letter's width and a line's height, as shares of a page-wide panel.
_LETTER, _LINE = 0.0105, 0.033
_GAP = 0.012
_CORNERS = ((1, 1), (-1, 1), (1, -1), (-1, -1))


def name_points(panel: Axes, points: Floats, names: Sequence[str]) -> None:
    """Name the outermost points first, each at a corner clear of names and points, if any."""
    low, high = np.transpose([panel.get_xlim(), panel.get_ylim()])
    places = (points - low) / (high - low)
    taken = np.empty((0, 2, 2))
    for row in np.argsort(-np.linalg.norm(places - 0.5, axis=1))[:_MOST_NAMES]:
        name = names[row].replace("_", " ")[:_LONGEST]
        for right, up in _CORNERS:
            far = places[row] + (right * (_GAP + _LETTER * len(name)), up * _LINE)
            box = np.sort([places[row], far], axis=0)
            overlaps = ((box[0] < taken[:, 1]) & (taken[:, 0] < box[1])).all(axis=1)
            covers = ((box[0] < places) & (places < box[1])).all(axis=1)
            if 0 < far[0] < 1 and not overlaps.any() and not covers.any():
                taken = np.concatenate([taken, box[None]])
                panel.annotate(
                    name, tuple(points[row]), (4 * right, 2 * up), textcoords="offset points",
                    ha="left" if right > 0 else "right", va="bottom" if up > 0 else "top",
                    fontsize=7, in_layout=False,
                )  # fmt: skip
                break
