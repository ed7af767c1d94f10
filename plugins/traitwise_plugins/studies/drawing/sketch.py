"""Dots, lines and text, placed in pixels and written straight to SVG.

matplotlib takes longer to import than a small study takes to run, and a tenth of a second for each
panel. The built-in studies use this instead.
"""

import html
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from traitwise import Floats, Ints
from traitwise.report import GREY, INK

WIDTH = 840
#: The colour of grids and frames.
FAINT = "#ccd2d7"
#: A letter's mean width, in sizes of its type. The browser sets the text, so widths are estimates.
LETTER = 0.55
#: The markers with corners: how many, the angle of the first, and how far every other one reaches.
_POLYGONS = {
    "triangle": (3, -90, 1),
    "square": (4, 45, 1),
    "wedge": (3, 90, 1),
    "star": (10, -90, 0.5),
    "left": (3, 180, 1),
    "right": (3, 0, 1),
    "diamond": (4, 0, 1),
    "cross": (8, 45, 0.42),
}
MARKERS = ("circle", *_POLYGONS)
#: One colour, or one for each thing drawn.
Colours = str | Sequence[str] | NDArray[np.str_]
#: A colour, and one of the `MARKERS`.
Look = tuple[str, str]
#: Places along an axis, and what is written at each.
Marks = Sequence[tuple[float, str]]


@attrs.frozen
class Axis:
    """Maps values from ``low`` to ``high`` onto pixels from ``start`` to ``stop``."""

    low: float
    high: float
    start: float
    stop: float
    log: bool = False

    @classmethod
    def around(cls, values: ArrayLike, start: float, stop: float, log: bool = False) -> Self:
        """An axis with a little room around some values."""
        known = np.asarray(values, dtype=float)
        known = known[np.isfinite(known) & ((known > 0) | (not log))]
        ends = np.array([known.min(), known.max()] if known.size else [1.0, 1.0])
        ends = np.log(ends) if log else ends
        ends += np.array([-0.04, 0.04]) * (np.ptp(ends) or abs(ends[0]) or 1)
        low, high = np.exp(ends) if log else ends
        return cls(float(low), float(high), start, stop, log)

    def __call__(self, values: ArrayLike) -> Floats:
        scaled = np.clip(np.append([self.low, self.high], values), self.low, self.high)
        scaled = np.log(scaled) if self.log else scaled
        shares: Floats = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])
        return self.start + (self.stop - self.start) * shares

    def ticks(self) -> Floats:
        """A few round values, as many as there is room for."""
        length = abs(self.stop - self.start)
        most = min(max(2, length // 42), 6 if length < 400 else 9)
        options: list[Floats]
        if self.log and self.high > 8 * self.low:
            powers = 10.0 ** np.arange(math.floor(math.log10(self.low)), math.log10(self.high))
            options = [np.outer(powers, by).ravel().astype(float) for by in ([1, 2, 5], [1, 3])]
            options += [powers[1::every] for every in range(1, len(powers) + 1)]
        else:
            unit = 10.0 ** math.floor(math.log10((self.high - self.low) / most))
            steps = unit * np.array([1, 2, 5, 10, 20])
            options = [step * (math.ceil(self.low / step) + np.arange(most + 1)) for step in steps]
        finer = options[0][:0]
        for option in options:
            ticks = option[(self.low <= option) & (option <= self.high)]
            if len(ticks) <= most:
                break
            finer = ticks
        # One tick alone gives no scale.
        return finer[[0, -1]] if len(ticks) < 2 <= len(finer) else ticks

    def marks(self, unit: str = "", whole: bool = False) -> Marks:
        """The ticks, or those that are whole numbers, with their text."""
        return [(tick, _number(tick) + unit) for tick in self.ticks() if not (whole and tick % 1)]


@attrs.frozen
class Box:
    """A panel's edges, in pixels from the top left."""

    left: float
    top: float
    right: float
    bottom: float


class Sketch:
    """A drawing as wide as the report's figures, which grows downwards as panels are added."""

    def __init__(self, height: float = 0) -> None:
        self.height = height
        self._parts: list[str] = []

    def panels(
        self,
        titles: Sequence[str],
        height: float,
        margin: float = 52,
        columns: int | None = None,
        foot: float = 38,
    ) -> list[Box]:
        """A grid of titled panels, each with room for labels on its left and at its foot."""
        columns = columns or min(max(len(titles), 2), 3)
        width, boxes = WIDTH / columns, []
        for place, title in enumerate(titles):
            left, top = place % columns * width, self.height + place // columns * height
            head = 26 if any(titles) else 10
            boxes.append(Box(left + margin, top + head, left + width - 14, top + height - foot))
            self.text(left + margin, top + 16, shortened(title, int(width - margin) // 6), size=13)
        self.height += math.ceil(len(titles) / columns) * height
        return boxes

    def legend(self, entries: Mapping[str, str | Look]) -> None:
        """Lines of labels, each after a dot of its colour or after its marker."""
        x, self.height = 12.0, self.height + 24
        for label, look in entries.items():
            if x + 9 + 6.2 * len(label) > WIDTH:
                x, self.height = 12.0, self.height + 18
            self._entry(x, self.height - 12, label, look)
            x += 34 + 6.2 * len(label)

    def key(self, box: Box, entries: Mapping[str, str | Look], title: str = "") -> Box:
        """As `legend`, but down the right of a panel; returns the rest of the panel."""
        if not entries:
            return box
        rows = int(box.bottom - box.top) // 16 - 1
        width = 24 + 11 * LETTER * max(len(shortened(label, 32)) for label in [title, *entries])
        left = box.right - width * math.ceil(len(entries) / rows)
        self.text(left, box.top + 8, shortened(title, 32))
        for place, (label, look) in enumerate(entries.items()):
            x, y = left + 5 + place // rows * width, box.top + 4 + 16 * (place % rows + bool(title))
            self._entry(x, y, shortened(label, 32), look)
        return attrs.evolve(box, right=left - 14)

    def frame(self, box: Box) -> None:
        """A faint line around a panel."""
        x, y = [box.left, box.right, box.right, box.left], [box.top] * 2 + [box.bottom] * 2
        self.lines(x, y, np.roll(x, 1), np.roll(y, 1), FAINT, 0.7)

    def x_axis(
        self, axis: Axis, y: float, label: str = "", unit: str = "", marks: Marks | None = None
    ) -> None:
        marks = axis.marks(unit) if marks is None else marks
        places = axis([value for value, _ in marks])
        self.lines(axis.start, y, axis.stop, y)
        self.lines(places, y, places, y + 4)
        for x, (_, text) in zip(places, marks, strict=True):
            self.text(x, y + 16, text, "middle")
        self.text((axis.start + axis.stop) / 2, y + 31, label, "middle")

    def y_axis(self, axis: Axis, x: float, label: str = "", unit: str = "") -> None:
        marks, places = axis.marks(unit), axis(axis.ticks())
        self.lines(x, axis.start, x, axis.stop)
        self.lines(x - 4, places, x, places)
        for y, (_, text) in zip(places, marks, strict=True):
            self.text(x - 6, y + 4, text, "end")
        left = max(x - 16 - 6 * max([4, *(len(text) for _, text in marks)]), 10)
        middle = (axis.start + axis.stop) / 2
        self.text(left, middle, label, "middle", transform=f"rotate(-90 {left:g} {middle:g})")

    def lines(
        self,
        x: ArrayLike,
        y: ArrayLike,
        to_x: ArrayLike,
        to_y: ArrayLike,
        colour: Colours = GREY,
        width: float = 1,
        **style: object,
    ) -> None:
        """Straight lines; the coordinates are broadcast, and a line with a NaN is left out."""
        self.curves(_columns(x, y, to_x, to_y).reshape(-1, 2, 2), colour, width, **style)

    def curves(
        self, points: Floats, colour: Colours = GREY, width: float = 1, **style: object
    ) -> None:
        """A line through each row of curves × points × 2; one with a NaN is left out."""
        step = "M%g %g" + "L%g %g" * (points.shape[1] - 1)
        style = {"fill": "none", "stroke_width": round(width, 2)} | style
        for own, path in _paths(step, points, colour):
            self._add("path", "", d=path, stroke=own, **style)

    def areas(self, outlines: Floats, colour: Colours, **style: object) -> None:
        """Fill each row of areas × corners × 2."""
        for own, path in _paths(
            "M%g %g" + "L%g %g" * (outlines.shape[1] - 1) + "z", outlines, colour
        ):
            self._add("path", "", d=path, fill=own, **style)

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: Colours, size: float, opacity: float = 1
    ) -> None:
        for own, path in _paths("M%g %gh0", _columns(x, y), colour):
            style = {"stroke_width": round(size, 2), "stroke_linecap": "round", "opacity": opacity}
            self._add("path", "", d=path, stroke=own, **style)

    def markers(
        self, x: ArrayLike, y: ArrayLike, colour: Colours, size: float, marker: str, **style: object
    ) -> None:
        """One of the `MARKERS` at each point; unlike a dot, it can have an outline."""
        for own, path in _paths("M%g %g" + _outline(marker, size / 2), _columns(x, y), colour):
            self._add("path", "", d=path, fill=own, **style)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        size: float = 11,
        **style: object,
    ) -> None:
        if text:
            shown = html.escape("".join(filter(str.isprintable, text)))
            self._add(
                "text",
                shown,
                x=f"{x:.1f}",
                y=f"{y:.1f}",
                text_anchor=anchor,
                font_size=size,
                **style,
            )

    def svg(self) -> str:
        size = f'width="{WIDTH}" height="{self.height:g}" viewBox="0 0 {WIDTH} {self.height:g}"'
        font = f'font-family="Helvetica, Arial, sans-serif" fill="{INK}"'
        paper = '<rect width="100%" height="100%" fill="white"/>'
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>',
                paper,
                *self._parts,
                "</svg>\n",
            ]
        )

    def _entry(self, x: float, y: float, label: str, look: str | Look) -> None:
        colour, marker = (look, "circle") if isinstance(look, str) else look
        self.markers(x, y, colour, 8, marker, stroke=INK if colour == "white" else "none")
        self.text(x + 10, y + 4, label)

    def _add(self, tag: str, content: str, **attributes: object) -> None:
        pairs = " ".join(
            f'{name.replace("_", "-")}="{value}"' for name, value in attributes.items()
        )
        self._parts.append(f"<{tag} {pairs}>{content}</{tag}>")


def shortened(text: str, most: int = 26) -> str:
    """A long name without its middle. Cut at the end, it could pass for another specimen's."""
    kept = max(most // 2, 1)
    return text if len(text) <= most else f"{text[: max(most - kept - 1, 1)]}…{text[-kept:]}"


def uncovered(pixels: Floats) -> Ints:
    """The first of the points or lines that fall on the same pixels; the rest would not show."""
    return np.sort(np.unique(pixels.round(), axis=0, return_index=True)[1])


def _columns(*values: ArrayLike) -> Floats:
    return np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, values))).astype(float)


def _paths(step: str, numbers: Floats, colours: Colours) -> Iterator[tuple[str, str]]:
    """Each colour, and one path that takes a step for each of its rows of numbers."""
    rows = numbers.reshape(-1, step.count("%")).round(1)
    each, known = np.broadcast_to(colours, len(rows)), np.isfinite(rows).all(axis=1)
    for colour in dict.fromkeys([colours] if isinstance(colours, str) else each.tolist()):
        if len(own := rows[known & (each == colour)]) and colour != "none":
            yield colour, step * len(own) % tuple(own.ravel().tolist())


def _outline(marker: str, radius: float) -> str:
    """A marker's path, from its centre."""
    if marker == "circle":
        arc = f"a{radius:g} {radius:g} 0 1 0 "
        return f"m{-radius:g} 0{arc}{2 * radius:g} 0{arc}{-2 * radius:g} 0"
    count, first, reach = _POLYGONS[marker]
    angles = np.radians(first + 360 * np.arange(count) / count)
    # As large as the circle, by the area of the triangles between the centre and the sides.
    size = radius * math.sqrt(2 * np.pi / (count * reach * math.sin(2 * np.pi / count)))
    corners = size * np.resize([1, reach], count) * np.exp(1j * angles)
    steps = np.diff(corners, prepend=0)
    return "m" + " ".join(f"{step.real:z.2f} {step.imag:z.2f}" for step in steps) + "z"


def _number(value: float) -> str:
    text = f"{value:.10f}".rstrip("0") if 1e-5 <= abs(value) < 1e-4 else f"{value:z.6g}"
    return text.replace("e+0", "e").replace("e-0", "e-").replace("-", "−")
