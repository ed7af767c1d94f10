"""The parts of a chart, placed in the units of its data."""

from collections.abc import Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from traitwise import Floats
from traitwise.report import GREY, INK
from traitwise_plugins.studies.drawing.sketch import (
    LETTER,
    WIDTH,
    Axis,
    Box,
    Colours,
    Sketch,
    shortened,
)

#: Points along van der Walt and Smith's viridis, from dark blue to yellow.
_VIRIDIS = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 f1e51d"
_SHADES, _MOST_NAMES, _LONGEST_NAME = 64, 30, 40
#: In pixels: a name's type and line, and the gap between it and its point.
_TYPE, _LINE, _GAP = 9.5, 13, 5
#: In pixels: the room for a y axis, and for each of some bars.
MARGIN, BAR = 66, 22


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
            self.sketch.text(x, y, name, "start" if right > 0 else "end", _TYPE)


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
            covers = ((box[0] < pixels) & (pixels < box[1])).all(axis=1)
            if ((far > 0) & (far < size)).all() and not overlaps.any() and not covers.any():
                taken = np.concatenate([taken, box[None]])
                yield row, name, right, down
                break


def panel(height: float) -> tuple[Sketch, Box]:
    """A sketch of one panel."""
    sketch = Sketch()
    return sketch, sketch.panels([""], height, MARGIN, columns=1)[0]


def named_rows(
    sketch: Sketch, box: Box, names: Sequence[str], values: ArrayLike, label: str
) -> Chart:
    """A chart for some values across, whose y counts named rows from the top."""
    names = [shortened(name, min(_LONGEST_NAME, int(box.right - box.left) // 13)) for name in names]
    left = box.left - MARGIN + max(MARGIN, 14 + 11 * LETTER * max(map(len, names)))
    x, y = Axis.around(values, left, box.right), Axis(-0.6, len(names) - 0.4, box.top, box.bottom)
    for name, row in zip(names, y(np.arange(len(names))), strict=True):
        sketch.text(left - 6, row + 4, name, "end")
    sketch.x_axis(x, box.bottom, label)
    return Chart(sketch, x, y)


def bars(chart: Chart, values: ArrayLike, colour: Colours) -> None:
    """A bar across from zero in each of `named_rows`."""
    rows = chart.y(np.arange(np.size(values)))
    chart.sketch.lines(chart.x(0), rows, chart.x(values), rows, colour, 0.7 * BAR)
    chart.sketch.lines(chart.x(0), chart.y.start, chart.x(0), chart.y.stop, INK, 0.8)


def _viridis() -> list[str]:
    anchors = np.frombuffer(bytes.fromhex(_VIRIDIS), np.uint8).reshape(-1, 3)
    places = np.linspace(0, len(anchors) - 1, _SHADES)
    shades = np.column_stack([np.interp(places, range(len(anchors)), part) for part in anchors.T])
    return [f"#{shade.tobytes().hex()}" for shade in shades.round().astype(np.uint8)]


@attrs.frozen
class ColourScale:
    """Gives values from ``low`` to ``high`` their shades, and NaN grey."""

    low: float
    high: float
    log: bool = False
    shades: Sequence[str] = attrs.Factory(_viridis)

    @classmethod
    def around(cls, values: Floats, log: bool = False) -> Self:
        axis = Axis.around(values, 0, 1, log)
        return cls(axis.low, axis.high, log)

    def __call__(self, values: ArrayLike) -> NDArray[np.str_]:
        places = Axis(self.low, self.high, 0, len(self.shades) - 1, self.log)(values).round()
        return np.array([*self.shades, GREY]).take(np.nan_to_num(places, nan=-1).astype(np.int64))

    def key(self, sketch: Sketch, label: str) -> None:
        """Add the key to the foot of a sketch."""
        axis, y = Axis(self.low, self.high, 0.3 * WIDTH, 0.7 * WIDTH, self.log), sketch.height + 18
        starts = np.linspace(axis.start, axis.stop, len(self.shades), endpoint=False)
        # Each shade runs on to the end, under the next, so that no seams show.
        sketch.lines(starts, y - 6, axis.stop, y - 6, self.shades, 12)
        sketch.x_axis(axis, y, label)
        sketch.height = y + 40
