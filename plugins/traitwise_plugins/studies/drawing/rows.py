"""Charts with a named row for each thing, and its values across."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.report import INK
from traitwise_plugins.studies.drawing.charts import MARGIN, Chart
from traitwise_plugins.studies.drawing.sketch import (
    FAINT,
    LETTER,
    WIDTH,
    Axis,
    Box,
    Colours,
    Sketch,
    shortened,
)

#: In pixels: a row of bars, and a line of a title.
BAR, _LINE = 22, 15
_LONGEST_NAME = 56


def named_rows(
    sketch: Sketch, box: Box, names: Sequence[str], values: ArrayLike, label: str, log: bool = False
) -> Chart:
    """A chart for some values across, whose y counts named rows from the top."""
    names, room = _fitted(names, min(_LONGEST_NAME, int(box.right - box.left) // 13))
    box = attrs.evolve(box, left=box.left - MARGIN + room)
    _write(sketch, box, names)
    return rows_in(sketch, box, len(names), values, label, log)


def row_panels(
    sketch: Sketch, titles: Sequence[Sequence[str]], names: Sequence[str], columns: int
) -> list[Box]:
    """A grid of panels for `rows_in` that share their rows' names; a title is some lines."""
    names, room = _fitted(names, _LONGEST_NAME - 6 * (columns - 1))
    columns, head = min(columns, len(titles)), 12 + _LINE * max(map(len, titles))
    width, height, boxes = (WIDTH - room) / columns, head + BAR * len(names) + 44, []
    for place, title in enumerate(titles):
        left, top = room + place % columns * width, sketch.height + place // columns * height
        boxes.append(Box(left, top + head, left + width - 22, top + height - 40))
        for number, line in enumerate(title, 1):
            sketch.text(left, top + 2 + _LINE * number, shortened(line, int(width / 6.6)), size=12)
        if not place % columns:
            _write(sketch, boxes[-1], names)
    sketch.height += math.ceil(len(titles) / columns) * height
    return boxes


def rows_in(
    sketch: Sketch, box: Box, count: int, values: ArrayLike, label: str, log: bool = False
) -> Chart:
    """As `named_rows`, without the names."""
    x = Axis.around(values, box.left, box.right, log)
    sketch.x_axis(x, box.bottom, label)
    return Chart(sketch, x, _rows(box, count))


def bars(chart: Chart, values: ArrayLike, colour: Colours) -> None:
    """A bar across from zero in each row."""
    rows = chart.y(np.arange(np.size(values)))
    chart.sketch.lines(chart.x(0), rows, chart.x(values), rows, colour, 0.7 * BAR)
    chart.rule(x=0, colour=INK)


def intervals(chart: Chart, ranges: ArrayLike, colour: Colours) -> None:
    """A dot on a line in each row, from rows × (estimate, lower, upper); NaN leaves one out."""
    middle, lower, upper = map(chart.x, np.asarray(ranges).T)
    rows = chart.y(np.arange(len(middle)))
    chart.sketch.lines(chart.x.start, rows, chart.x.stop, rows, FAINT, 0.4)
    chart.sketch.lines(lower, rows, upper, rows, colour, 1.6)
    chart.sketch.dots(middle, rows, colour, 7)


def _fitted(names: Sequence[str], most: int) -> tuple[list[str], float]:
    """The names cut to some letters, and the pixels that they need."""
    names = [shortened(name, most) for name in names]
    return names, max(MARGIN, 14 + 11 * LETTER * max(map(len, names)))


def _rows(box: Box, count: int) -> Axis:
    return Axis(-0.6, count - 0.4, box.top, box.bottom)


def _write(sketch: Sketch, box: Box, names: Sequence[str]) -> None:
    for name, y in zip(names, _rows(box, len(names))(np.arange(len(names))), strict=True):
        sketch.text(box.left - 6, y + 4, name, "end")
