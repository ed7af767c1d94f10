"""Shapes, and changes of shape, drawn for print."""

from collections.abc import Mapping
from itertools import chain, product

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from traitwise import Floats, Ints
from traitwise.report import COLOURS, GREY, INK, Plot
from traitwise_methods.morphometrics import centroid_sizes, warp
from traitwise_methods.morphometrics.midline import midline_normal
from traitwise_methods.morphometrics.superimposition import (
    align,
    centred,
    principal_axes,
    rotations,
    unit_sized,
)

#: Once turned, x runs along a 3D specimen, y across it and z up.
_VIEWS = {"top": (0, 1), "side": (0, 2), "end": (1, 2)}
_PAGE_WIDTH = 8.4
_FAINT = "#ccd2d7"
_GRID_CELLS = 14
_MOST_NUMBERED = 30
#: The change, relative to a shape's size, that is easy to see.
_VISIBLE = 0.1


@attrs.frozen(eq=False)
class Sketch:
    """How to draw some landmarks.

    Attributes:
        turn: The rotation from the aligned coordinates to the page.
        links: The pairs of landmarks that the wireframe joins, counted from 0.
        numbers: Each landmark's number.
        magnify: How many times to magnify a change; if None, enough to be seen.
    """

    turn: Floats
    links: Ints
    numbers: Ints
    magnify: float | None = None

    @staticmethod
    def turn_of(mean: Floats, digitised: Floats) -> Floats:
        """The rotation that puts a mean shape the way up that its specimens were digitised.

        In 3D the views are square to the shape's own axes, and to its midline if it shows one.
        """
        mean = centred(mean)
        usual = rotations(rotations(mean.T @ unit_sized(digitised)).sum(axis=0)[None])[0]
        return usual if mean.shape[1] == 2 else _squared_up(align(digitised, mean), usual)

    def within(self, landmarks: Ints) -> "Sketch":
        """For some of the landmarks, given in rising order."""
        links = landmarks.searchsorted(self.links[np.isin(self.links, landmarks).all(axis=1)])
        return attrs.evolve(self, links=links, numbers=self.numbers[landmarks])

    def changes(
        self, name: str, mean: Floats, changes: Mapping[str, Floats], caption: str, colour: int = 0
    ) -> Plot:
        """The mean with each of some changes added, titled by its key, all at one scale."""
        moves = np.reshape(list(changes.values()), (-1, *mean.shape))
        visible = _VISIBLE * centroid_sizes(mean) / (np.linalg.norm(moves, axis=(1, 2)).max() or 1)
        factor = self.magnify or float(np.clip(np.floor(visible), 1, 20))
        mean = centred(mean) @ self.turn
        shapes = mean + factor * moves @ self.turn
        grids = [_bent_grid(mean, shape) if mean.shape[1] == 2 else [] for shape in shapes]
        figure, panels = _panels(list(changes), np.vstack([mean, *shapes, *chain(*grids)]))
        for shape, grid, views in zip(shapes, grids, panels, strict=True):
            for plane, panel in views.items():
                panel.add_collection(_lines(grid, _FAINT, 0.5))
                if len(views) > 1 or len(self.links):
                    self._wireframe(panel, mean[:, plane], GREY, 0.6)
                    panel.add_collection(_lines(np.stack([mean, shape], 1)[..., plane], GREY, 0.5))
                self._wireframe(panel, shape[:, plane], COLOURS[colour], 1)
        if factor != 1:
            caption += f" Changes are magnified {factor:g} times."
        if len(panels[0]) > 1 or len(self.links):
            caption += " The mean shape is grey."
        return Plot(name, figure, caption)

    def scatter(self, name: str, specimens: Floats, caption: str) -> Plot:
        """Every specimen's landmarks around their mean, which is numbered if there is room."""
        specimens = centred(specimens) @ self.turn
        mean, cloud = specimens.mean(axis=0), np.concatenate(specimens)
        figure, [views] = _panels([""], cloud)
        for plane, panel in views.items():
            x, y = cloud[:, plane].T
            panel.plot(
                x, y, ".", ms=2 if len(x) > 3000 else 4, mew=0, color=GREY, rasterized=len(x) > 3000
            )
            self._wireframe(panel, mean[:, plane], COLOURS[0], 1)
            labels = zip(self.numbers, mean[:, plane], strict=True)
            for number, point in labels if len(mean) <= _MOST_NUMBERED else ():
                panel.annotate(
                    str(number), tuple(point), (3, 3), textcoords="offset points", size=7, color=INK
                )
        return Plot(name, figure, caption)

    def _wireframe(self, panel: Axes, points: Floats, colour: str, weight: float) -> None:
        crowded = len(points) > 80
        panel.add_collection(_lines(points[self.links], colour, weight * (0.8 if crowded else 1.3)))
        panel.plot(*points.T, "o", color=colour, ms=weight * (2 if crowded else 4), mew=0, zorder=3)


def _squared_up(aligned: Floats, usual: Floats) -> Floats:
    """The axes of length, width and height, each pointing as it was digitised."""
    mean = aligned.mean(axis=0)
    axes = principal_axes(mean)
    if (across := midline_normal(aligned)) is not None:
        along = principal_axes(mean - np.outer(mean @ across, across))[:, 0]
        axes = np.column_stack([along, across, np.cross(along, across)])
    turns = [axes * signs for signs in product((1, -1), repeat=3)]

    def as_digitised(turn: Floats) -> float:
        """Height, then length, should rise along whichever digitised axis is nearest to it."""
        directions = usual.T @ turn
        return float(directions[np.abs(directions).argmax(axis=0), range(3)] @ [1, 0, 2])

    best: Floats = max((turn for turn in turns if np.linalg.det(turn) > 0), key=as_digitised)
    return best


def _panels(titles: list[str], points: Floats) -> tuple[Figure, list[dict[tuple[int, int], Axes]]]:
    """For each title, a panel in 2D or a row of three in 3D, which hold the points at one scale."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.05 * (high - low).max()
    low, high = low - margin, high + margin
    extent = high - low
    if points.shape[1] == 3:
        views, widths = _VIEWS, [extent[across] for across, _ in _VIEWS.values()]
        rows, height = len(titles), extent[1:].max()
    else:
        columns = min(len(titles), 2 if extent[0] > extent[1] else 4)
        views, widths = {"": (0, 1)}, [extent[0]] * columns
        rows, height = -(-len(titles) // columns), extent[1]
    inches = min(3.2, _PAGE_WIDTH * height / sum(widths)) + 0.3
    figure = Figure(figsize=(_PAGE_WIDTH, rows * inches), layout="constrained")
    cells = iter(figure.add_gridspec(rows, len(widths), width_ratios=widths))
    panels = []
    for title in titles:
        panels.append({plane: figure.add_subplot(next(cells)) for plane in views.values()})
        for view, (x, y) in views.items():
            panel = panels[-1][x, y]
            top = (low[y] + high[y] + height) / 2
            panel.set(xlim=(low[x], high[x]), ylim=(top - height, top), aspect="equal")
            panel.set(xticks=[], yticks=[])
            panel.spines[:].set(visible=bool(view), color=_FAINT, linewidth=0.5)
            first = title if view in ("", "top") else ""
            panel.set_title(": ".join(filter(None, [first, view and f"{view} view"])), size=9)
    return figure, panels


def _bent_grid(mean: Floats, shape: Floats) -> list[Floats]:
    """The lines of a square grid over the mean, after the thin-plate spline to a shape."""
    cell = np.ptp(mean, axis=0).max() / _GRID_CELLS
    counts = np.ceil(np.ptp(mean, axis=0) / cell - 1e-9).astype(int) + 1
    starts = (mean.min(axis=0) + mean.max(axis=0) - counts * cell) / 2
    steps = [
        start + cell / 4 * np.arange(4 * n + 1) for start, n in zip(starts, counts, strict=True)
    ]
    mesh = np.stack(np.meshgrid(*steps), axis=-1)
    bent = warp(mesh.reshape(-1, 2), mean, shape).reshape(mesh.shape)
    return [*bent[::4], *bent.swapaxes(0, 1)[::4]]


def _lines(segments: Floats | list[Floats], colour: str, width: float) -> LineCollection:
    return LineCollection(list(segments), colors=colour, linewidths=width, clip_on=False)
