"""The parts of a chart, placed in the units of its data."""

from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats
from traitwise.report import GREY
from traitwise_plugins.studies.drawing.sketch import LETTER, Axis, Box, Colours, Sketch, shortened

_MOST_NAMES, _LONGEST_NAME = 30, 40
#: In pixels: a name's type and line, the gap between it and its point, and a point's radius.
_TYPE, _LINE, _GAP, _DOT = 9.5, 13, 5, 3
#: In pixels: the room for a y axis.
MARGIN = 66


@attrs.frozen
class Chart:
    """A panel of a sketch. Points are arrays whose last axis holds x and y."""

    sketch: Sketch
    x: Axis
    y: Axis

    @classmethod
    def around(
        cls, sketch: Sketch, box: Box, points: ArrayLike, log_x: bool = False, log_y: bool = False
    ) -> Self:
        """A chart that holds some points."""
        x, y = np.reshape(points, (-1, 2)).T
        across, up = (box.left, box.right, log_x), (box.bottom, box.top, log_y)
        return cls(sketch, Axis.around(x, *across), Axis.around(y, *up))

    @classmethod
    def to_scale(cls, sketch: Sketch, box: Box, points: Floats, room: float = 0.08) -> Self:
        """A chart that holds some points, with a unit as long across as up."""
        low, high = points.min(axis=0), points.max(axis=0)
        size = np.array([box.right - box.left, box.bottom - box.top])
        reach = (0.5 + room) * size * (((high - low) / size).max() or 1)
        low, high = (low + high) / 2 - reach, (low + high) / 2 + reach
        x, y = (
            Axis(low[0], high[0], box.left, box.right),
            Axis(low[1], high[1], box.bottom, box.top),
        )
        return cls(sketch, x, y)

    def pixels(self, points: ArrayLike) -> Floats:
        x, y = np.reshape(points, (-1, 2)).T
        return np.column_stack([self.x(x), self.y(y)]).reshape(np.shape(points))

    def axes(self, x_label: str, y_label: str) -> None:
        self.sketch.x_axis(self.x, self.y.start, x_label)
        self.sketch.y_axis(self.y, self.x.start, y_label)

    def dots(
        self,
        points: ArrayLike,
        colour: Colours,
        size: float,
        marker: str = "circle",
        **style: object,
    ) -> None:
        x, y = self.pixels(points).reshape(-1, 2).T
        self.sketch.markers(x, y, colour, size, marker, **style)

    def lines(
        self, points: ArrayLike, colour: Colours = GREY, width: float = 1, **style: object
    ) -> None:
        """A line through some points, or through each of several rows of them."""
        self.sketch.curves(np.array(self.pixels(points), ndmin=3), colour, width, **style)

    def rule(self, x: float = np.nan, y: float = np.nan, colour: str = GREY) -> None:
        """A line right across the chart at some x or y, if that is in view."""
        if self.x.low <= x <= self.x.high:
            self.lines([(x, self.y.low), (x, self.y.high)], colour, 0.8)
        if self.y.low <= y <= self.y.high:
            self.lines([(self.x.low, y), (self.x.high, y)], colour, 0.8)

    def area(self, outline: ArrayLike, colour: str, opacity: float = 1) -> None:
        self.sketch.areas(self.pixels(outline)[None], colour, opacity=opacity)

    def band(
        self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str, opacity: float
    ) -> None:
        """Fill the space between two curves."""
        below, above = (np.column_stack(np.broadcast_arrays(x, y)) for y in (lower, upper))
        self.area(np.vstack([below, above[::-1]]), colour, opacity)

    def columns(self, places: ArrayLike, heights: ArrayLike, colour: str) -> None:
        """A bar up from zero at each of some whole numbers."""
        x, unit = self.x(places), (self.x.stop - self.x.start) / (self.x.high - self.x.low)
        self.sketch.lines(x, self.y(0), x, self.y(heights), colour, 0.8 * unit)

    def name(self, points: Floats, names: Sequence[str]) -> None:
        """Write names beside their points, where there is room."""
        pixels, corner = self.pixels(points), np.array([self.x.start, self.y.stop])
        size = np.array([self.x.stop, self.y.start]) - corner
        for row, name, right, down in named_corners(pixels - corner, size, names):
            x, y = pixels[row] + (_GAP * right, 3 + _LINE / 2 * down)
            # A white edge keeps a name legible over other marks.
            for style in ({"stroke": "white", "stroke_width": 2.5, "stroke_linejoin": "round"}, {}):
                self.sketch.text(x, y, name, "start" if right > 0 else "end", _TYPE, **style)


def named_corners(
    pixels: Floats, size: Floats, names: Sequence[str]
) -> Iterator[tuple[int, str, int, int]]:
    """The outermost points of a panel first: each row and name, and the signs of a free corner."""
    taken = np.empty((0, 2, 2))
    for row in np.argsort(-np.linalg.norm(pixels / size - 0.5, axis=1))[:_MOST_NAMES].tolist():
        name = shortened(names[row].replace("_", " "), _LONGEST_NAME)
        for right, down in ((1, -1), (-1, -1), (1, 1), (-1, 1)):
            far = pixels[row] + (right * (_GAP + LETTER * _TYPE * len(name)), down * _LINE)
            box = np.sort([pixels[row], far], axis=0)
            overlaps = ((box[0] < taken[:, 1]) & (taken[:, 0] < box[1])).all(axis=1)
            others = pixels[np.abs(pixels - pixels[row]).max(axis=1) > _DOT]
            covers = ((box[0] - _DOT < others) & (others < box[1] + _DOT)).all(axis=1)
            if ((far > 0) & (far < size)).all() and not overlaps.any() and not covers.any():
                taken = np.concatenate([taken, box[None]])
                yield row, name, right, down
                break


def panel(height: float) -> tuple[Sketch, Box]:
    """A sketch of one panel."""
    sketch = Sketch()
    return sketch, sketch.panels([""], height, MARGIN, columns=1)[0]
