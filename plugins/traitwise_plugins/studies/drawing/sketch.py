"""Small multiples of dots and lines, written straight to SVG.

matplotlib takes longer to import than a small study takes to run, and a tenth of a second for each
panel. A report with a panel for every trait uses this instead.
"""

import html
import math
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats
from traitwise.report import GREY, INK

WIDTH = 840
_MOST_TICKS = 5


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
        return self.start + (self.stop - self.start) * (scaled[2:] - scaled[0]) / (
            scaled[1] - scaled[0]
        )

    def ticks(self) -> Floats:
        """A few round values, as many as there is room for."""
        most = min(_MOST_TICKS, max(2, abs(self.stop - self.start) // 42))
        if self.log and self.high > 4 * self.low:
            powers = 10.0 ** np.arange(math.floor(math.log10(self.low)), math.log10(self.high))
            options = [np.outer(powers, steps).ravel() for steps in ([1, 2, 5], [1, 3])]
            options += [powers[1::every] for every in range(1, len(powers) + 1)]
        else:
            unit = 10.0 ** math.floor(math.log10((self.high - self.low) / most))
            steps = unit * np.array([1, 2, 5, 10, 20])
            options = [step * (math.ceil(self.low / step) + np.arange(most + 1)) for step in steps]
        within = (ticks[(self.low <= ticks) & (ticks <= self.high)] for ticks in options)
        return next(ticks for ticks in within if len(ticks) <= most)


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

    def panels(self, titles: Sequence[str], height: float, margin: float = 52) -> list[Box]:
        """A grid of titled panels, three to a row, each with a margin for labels on its left."""
        width, boxes = WIDTH / min(max(len(titles), 2), 3), []
        for place, title in enumerate(titles):
            left, top = place % 3 * width, self.height + place // 3 * height
            boxes.append(Box(left + margin, top + 26, left + width - 14, top + height - 38))
            self.text(left + margin, top + 16, shortened(title, int(width - margin) // 7), size=13)
        self.height += math.ceil(len(titles) / 3) * height
        return boxes

    def legend(self, colours: dict[str, str]) -> None:
        """A line of dots and what they stand for."""
        x, self.height = 12.0, self.height + 24
        for label, colour in colours.items():
            self.dots(x, self.height - 12, colour, 8)
            self.text(x + 9, self.height - 8, label)
            x += 34 + 6.2 * len(label)

    def x_axis(self, axis: Axis, y: float, label: str = "", unit: str = "") -> None:
        ticks = axis.ticks()
        self.lines(axis.start, y, axis.stop, y)
        self.lines(axis(ticks), y, axis(ticks), y + 4)
        for tick, x in zip(ticks, axis(ticks), strict=True):
            self.text(x, y + 16, _number(tick) + unit, "middle")
        self.text((axis.start + axis.stop) / 2, y + 30, label, "middle")

    def y_axis(self, axis: Axis, x: float, label: str = "") -> None:
        ticks = axis.ticks()
        self.lines(x, axis.start, x, axis.stop)
        self.lines(x - 4, axis(ticks), x, axis(ticks))
        for tick, y in zip(ticks, axis(ticks), strict=True):
            self.text(x - 6, y + 4, _number(tick), "end")
        middle = (axis.start + axis.stop) / 2
        self.text(x - 42, middle, label, "middle", transform=f"rotate(-90 {x - 42} {middle})")

    def lines(
        self,
        x: ArrayLike,
        y: ArrayLike,
        to_x: ArrayLike,
        to_y: ArrayLike,
        colour: str = GREY,
        width: float = 1,
        **style: object,
    ) -> None:
        """Straight lines; the coordinates are broadcast, and a line with a NaN is left out."""
        ends = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, (x, y, to_x, to_y))))
        ends = ends[np.isfinite(ends).all(axis=1)].round(1)
        path = "M%g %gL%g %g" * len(ends) % tuple(ends.ravel().tolist())
        self._add("path", "", d=path, stroke=colour, stroke_width=round(width, 2), **style)

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str, size: float, opacity: float = 1
    ) -> None:
        self.lines(x, y, x, y, colour, size, stroke_linecap="round", opacity=opacity)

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

    def _add(self, tag: str, content: str, **attributes: object) -> None:
        pairs = " ".join(
            f'{name.replace("_", "-")}="{value}"' for name, value in attributes.items()
        )
        self._parts.append(f"<{tag} {pairs}>{content}</{tag}>")


def shortened(text: str, most: int = 26) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _number(value: float) -> str:
    return f"{value:z.6g}".replace("e+0", "e").replace("e-0", "e-").replace("-", "−")
