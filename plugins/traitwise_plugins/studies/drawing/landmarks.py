"""Shapes, and changes of shape, drawn for print."""

from collections.abc import Mapping
from itertools import product

import attrs
import numpy as np

from traitwise import Floats, Ints
from traitwise.report import COLOURS, GREY, Plot
from traitwise_methods.morphometrics import centroid_sizes, warp
from traitwise_methods.morphometrics.midline import midline_normal
from traitwise_methods.morphometrics.superimposition import (
    align,
    centred,
    principal_axes,
    rotations,
    unit_sized,
)
from traitwise_plugins.studies.drawing.charts import Chart
from traitwise_plugins.studies.drawing.sketch import FAINT, WIDTH, Axis, Box, Sketch

#: Once turned, x runs along a 3D specimen, y across it and z up.
_VIEWS = {"top": (0, 1), "side": (0, 2), "end": (1, 2)}
#: In pixels: the tallest panel, the room for its title, and the gap between panels.
_TALLEST, _TITLE, _GAP = 320, 26, 10
_GRID_CELLS = 14
_MOST_NUMBERED = 30
#: The change, relative to a shape's size, that is easy to see.
_VISIBLE = 0.1


@attrs.frozen(eq=False)
class ShapeSketch:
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

    def within(self, landmarks: Ints) -> "ShapeSketch":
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
        grids = [_bent_grid(mean, shape) for shape in shapes if mean.shape[1] == 2]
        extent = np.vstack([mean, *shapes, *(grid.reshape(-1, 2) for grid in grids)])
        sketch, panels = _panels(list(changes), extent)
        for grid, views in zip(grids, panels, strict=False):
            views[0, 1].lines(grid[::4], FAINT, 0.7)
            views[0, 1].lines(grid.swapaxes(0, 1)[::4], FAINT, 0.7)
        for shape, views in zip(shapes, panels, strict=True):
            for plane, chart in views.items():
                if len(views) > 1 or len(self.links):
                    self._wireframe(chart, mean[:, plane], GREY, 0.6)
                    chart.lines(np.stack([mean, shape], 1)[..., plane], GREY, 0.7)
                self._wireframe(chart, shape[:, plane], COLOURS[colour], 1)
        if factor != 1:
            caption += f" Changes are magnified {factor:g} times."
        if len(panels[0]) > 1 or len(self.links):
            caption += " The mean shape is grey."
        return Plot(name, sketch.svg(), caption)

    def scatter(self, name: str, specimens: Floats, caption: str) -> Plot:
        """Every specimen's landmarks around their mean, which is numbered if there is room."""
        specimens = centred(specimens) @ self.turn
        mean, cloud = specimens.mean(axis=0), np.concatenate(specimens)
        sketch, [views] = _panels([""], cloud)
        for plane, chart in views.items():
            # In a dense cloud most dots would fall on others.
            x, y = np.unique((2 * chart.pixels(cloud[:, plane])).round() / 2, axis=0).T
            sketch.dots(x, y, GREY, 1.4 if len(cloud) > 3000 else 2.8)
            self._wireframe(chart, mean[:, plane], COLOURS[0], 1)
            labels = zip(self.numbers, chart.pixels(mean[:, plane]), strict=True)
            for number, (right, down) in labels if len(mean) <= _MOST_NUMBERED else ():
                sketch.text(right + 4, down - 4, str(number), size=10)
        return Plot(name, sketch.svg(), caption)

    def _wireframe(self, chart: Chart, points: Floats, colour: str, weight: float) -> None:
        crowded = len(points) > 80
        chart.lines(points[self.links], colour, weight * (1.1 if crowded else 1.8))
        chart.dots(points, colour, weight * (2.8 if crowded else 5.6))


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


def _panels(titles: list[str], points: Floats) -> tuple[Sketch, list[dict[tuple[int, int], Chart]]]:
    """For each title, a panel in 2D or a row of three in 3D, which hold the points at one scale."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.05 * (high - low).max()
    low, high = low - margin, high + margin
    extent = high - low
    views = _VIEWS if points.shape[1] == 3 else {"": (0, 1)}
    columns = 1 if len(views) > 1 else min(len(titles), 2 if extent[0] > extent[1] else 4)
    width, height = sum(extent[x] for x, _ in views.values()), extent[1:].max()
    scale = min(_TALLEST / height, (WIDTH / columns - _GAP * len(views)) / width)
    row_height = _TITLE + scale * height + _GAP
    sketch, panels = Sketch(round(-(-len(titles) // columns) * row_height)), []
    for place, title in enumerate(titles):
        left = (
            WIDTH * (place % columns + 0.5) / columns
            - (scale * width + _GAP * (len(views) - 1)) / 2
        )
        top, charts = place // columns * row_height + _TITLE, {}
        for view, (x, y) in views.items():
            right, middle = left + scale * extent[x], (low[y] + high[y]) / 2
            up = Axis(middle - height / 2, middle + height / 2, top + scale * height, top)
            charts[x, y] = Chart(sketch, Axis(low[x], high[x], left, right), up)
            if view:
                sketch.frame(Box(left, top, right, up.start))
            first = title if view in ("", "top") else ""
            sketch.text(
                left, top - 8, ": ".join(filter(None, [first, view and f"{view} view"])), size=12
            )
            left = right + _GAP
        panels.append(charts)
    return sketch, panels


def _bent_grid(mean: Floats, shape: Floats) -> Floats:
    """A mesh over the mean, four points to a cell, after the thin-plate spline to a shape."""
    cell = np.ptp(mean, axis=0).max() / _GRID_CELLS
    counts = np.ceil(np.ptp(mean, axis=0) / cell - 1e-9).astype(int) + 1
    starts = (mean.min(axis=0) + mean.max(axis=0) - counts * cell) / 2
    steps = [
        start + cell / 4 * np.arange(4 * n + 1) for start, n in zip(starts, counts, strict=True)
    ]
    mesh = np.stack(np.meshgrid(*steps), axis=-1)
    return warp(mesh.reshape(-1, 2), mean, shape).reshape(mesh.shape)
