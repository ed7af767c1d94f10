"""Thin-plate-spline grids of the shapes at both ends of an axis."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from traitwise import Floats
from traitwise.report import COLOURS, GREY, panels
from traitwise_methods.morphometrics.splines import warp
from traitwise_methods.morphometrics.superimposition import centroid_sizes

_CELLS = 12
_MOST_NUMBERED = 30
#: The change, relative to a block's size, that is easy to see.
_VISIBLE = 0.16


def magnification(mean: Floats, changes: Floats) -> int:
    """A whole factor that makes the largest of some changes from a mean visible."""
    largest = np.linalg.norm(changes, axis=(1, 2)).max() / max(centroid_sizes(mean), 1e-9)
    return int(np.clip(_VISIBLE // max(largest, 1e-9), 1, 10))


def grid_figure(
    name: str, numbers: Sequence[str], mean: Floats, ends: Floats, colour: int
) -> Figure:
    """A block's shape at the low and the high end, in one projection or three."""
    planes = [(0, 1)] if mean.shape[1] == 2 else [(0, 1), (0, 2), (1, 2)]
    figure, axes = panels(2 * len(planes), columns=max(2, len(planes)), height=2.4)
    views = [(end, plane) for end in range(2) for plane in planes]
    for panel, (end, plane) in zip(axes, views, strict=True):
        _draw(panel, mean, ends[end], plane, COLOURS[colour])
        if len(numbers) <= _MOST_NUMBERED:
            for number, point in zip(numbers, ends[end][:, plane], strict=True):
                panel.annotate(number, tuple(point), (3, 3), textcoords="offset points", fontsize=7)
        view = f", {'xyz'[plane[0]]}–{'xyz'[plane[1]]}" if len(planes) > 1 else ""
        panel.set_title(f"{name}, {('low', 'high')[end]} end{view}")
    return figure


def _draw(panel: Axes, mean: Floats, shape: Floats, plane: tuple[int, int], colour: str) -> None:
    flat = mean[:, plane]
    cell = np.ptp(flat, axis=0).max() / _CELLS
    counts = np.ceil(np.ptp(flat, axis=0) / cell - 1e-9).astype(int) + 2
    starts = (flat.min(axis=0) + flat.max(axis=0) - counts * cell) / 2
    lines = []
    for along, across in ((0, 1), (1, 0)):
        points = np.tile(mean.mean(axis=0), (counts[across] + 1, 4 * counts[along] + 1, 1))
        points[..., plane[along]] = starts[along] + cell / 4 * np.arange(points.shape[1])
        points[..., plane[across]] = starts[across] + cell * np.arange(len(points))[:, None]
        bent = warp(points.reshape(-1, mean.shape[1]), mean, shape).reshape(points.shape)
        lines += list(bent[..., plane])
    panel.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5))
    x, y = shape[:, plane].T
    panel.scatter(x, y, s=18 if len(shape) < 50 else 6, color=colour, zorder=3)
    panel.set_aspect("equal", adjustable="datalim")
    panel.set_axis_off()
