"""A phylogeny, rectangular or as a fan, with coloured branches and values beside its tips."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, Ints, Tree
from traitwise.report import COLOURS, GREY, INK
from traitwise_plugins.studies.drawing.colours import ColourScale
from traitwise_plugins.studies.drawing.sketch import WIDTH, Axis, Box, Colours, Sketch, shortened

#: Larger trees are drawn as a fan, and then lose their names.
_MOST_ROWS, _MOST_NAMES = 60, 300
_SWEEP = np.radians(350)
#: The room that a column of dots and one of bars take beside the tips, in heights of the tree.
DOTS, BARS = 0.04, 0.27
_LONGEST_NAME, _SMALLEST_TYPE = 36, 4.8


@attrs.frozen(eq=False, slots=False)
class TreeDrawing:
    """A tree's place in a sketch, with its first tip at the top. Its methods draw there.

    Attributes:
        beside: The room kept between the tips and their names, in heights of the tree.
        named: Whether to name the tips, if there is room.
    """

    sketch: Sketch
    box: Box
    tree: Tree
    fan: bool
    beside: float = 0
    named: bool = True

    @classmethod
    def alone(cls, tree: Tree, beside: float = 0) -> "TreeDrawing":
        """A tree with a sketch to itself, as a fan if it is large."""
        fan = tree.n_tips > _MOST_ROWS
        height = WIDTH if fan else 100 + 13 * tree.n_tips
        return cls(Sketch(height), Box(8, 8, WIDTH - 8, height - 8), tree, fan, beside)

    @cached_property
    def rows(self) -> Floats:
        """Tips in order from 0, and every other node midway between its outer children."""
        tree = self.tree
        low, high = np.full(tree.n_nodes, np.inf), np.full(tree.n_nodes, -np.inf)
        low[tree.tips] = high[tree.tips] = np.arange(tree.n_tips)
        for node, parent in reversed(list(enumerate(tree.parents.tolist()))[1:]):
            row = (low[node] + high[node]) / 2
            low[parent], high[parent] = min(low[parent], row), max(high[parent], row)
        return np.asarray((low + high) / 2)

    @property
    def spacing(self) -> float:
        """The room between neighbouring tips, in pixels."""
        return (4.4 * self._span if self.fan else self.box.bottom - self.box.top) / self.tree.n_tips

    @cached_property
    def depths(self) -> Axis:
        """Pixels by distance from the root. Names keep their size, and the tree takes the rest."""
        names = 0.5 * self._type * self._letters
        start, reach = 0 if self.fan else self.box.left, (1.03 + self.beside) * self.tree.height
        return Axis(0, reach or 1, start, start + self._span - names)

    def pixels(self, depths: ArrayLike, rows: ArrayLike) -> Floats:
        """The x and y, in a last axis, of some distances from the root at some rows."""
        depths, rows = np.broadcast_arrays(depths, rows)
        along, box = self.depths(depths).reshape(depths.shape), self.box
        if not self.fan:
            return np.stack([along, box.top + (rows + 0.5) * self.spacing], axis=-1)
        angles = _SWEEP * rows / self.tree.n_tips
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        return np.stack([x + along * np.cos(angles), y - along * np.sin(angles)], axis=-1)

    def lines(self, depths: ArrayLike, rows: ArrayLike, colour: Colours, width: float) -> None:
        """A line through each row of some depths and rows."""
        self.sketch.curves(self.pixels(depths, rows), colour, width)

    def branches(self, colour: Colours = GREY, widest: float = 1.8) -> None:
        """The tree and its names, in one colour or one for the branch above each node."""
        colours, tree = np.broadcast_to(colour, self.tree.n_nodes)[1:], self.tree
        self._forks(colours, widest)
        ends = np.column_stack([tree.depths[tree.parents[1:]], tree.depths[1:]])
        self.lines(ends, self.rows[1:, None], colours, self._width(widest))
        self._names()

    def blend(self, values: Floats, scale: ColourScale, widest: float = 3.3) -> None:
        """The tree and its names, each branch passing from its parent's value to its own."""
        tree, above = self.tree, values[self.tree.parents[1:]]
        self._forks(scale(above), widest)
        pieces = 6 if tree.n_tips <= _MOST_NAMES else 1
        for piece in range(pieces):
            # Each piece runs on to the end, under the next, so that no seams show.
            depths = tree.depths[1:, None] - tree.lengths[1:, None] * [1 - piece / pieces, 0]
            colours = scale(above + (values[1:] - above) * (piece + 1) / pieces)
            self.lines(depths, self.rows[1:, None], colours, self._width(widest))
        self._names()

    def dots(self, colours: Colours) -> None:
        """A dot beside each tip, which takes `DOTS` of room; ``"none"`` leaves one out."""
        depth, rows = (1 + 0.6 * DOTS) * self.tree.height, np.arange(self.tree.n_tips)
        if self.spacing > 2.5:
            x, y = self.pixels(depth, rows).T
            self.sketch.dots(x, y, colours, min(0.8 * self.spacing, 8))
        else:  # Dots would hide their neighbours, so each tip has a stripe of its own width.
            ends = depth + DOTS * self.tree.height * np.array([-0.3, 0.3])
            self.lines(ends, rows[:, None], colours, 1.5 * self.spacing)

    def bars(self, values: Floats) -> None:
        """A bar from zero beside each tip, which takes `BARS` of room; NaN leaves one out."""
        values, height, count = np.nan_to_num(values), self.tree.height, self.tree.n_tips
        low, high = min(values.min(), 0), max(values.max(), 0)
        unit = (BARS - 0.02) * height / (high - low or 1)
        zero, colours = 1.02 * height - low * unit, np.where(values < 0, COLOURS[1], COLOURS[0])
        width = float(np.clip(0.7 * self.spacing, 0.4, 10))
        self.lines(
            zero + unit * values[:, None] * [0, 1], np.arange(count)[:, None], colours, width
        )
        self.lines(zero, np.linspace(-0.5, count - 0.5, 180 if self.fan else 2)[None], INK, 0.6)

    def pies(self, nodes: Ints, shares: Floats, colours: Sequence[str]) -> None:
        """A pie at each of some nodes; ``shares`` is nodes × colours."""
        radius = float(np.clip(0.5 * self.spacing, 3, 7))
        centres = self.pixels(self.tree.depths[nodes], self.rows[nodes])
        largest = shares.argmax(axis=1)
        self.sketch.dots(centres[:, 0], centres[:, 1], np.take(colours, largest), 2 * radius)
        # The other states' slices lie on the dot of the likeliest.
        pies, states = np.nonzero((shares > 0.005) & (np.arange(len(colours)) != largest[:, None]))
        turns = shares.cumsum(axis=1)[pies, states] - np.outer(
            np.linspace(0, 1, 8), shares[pies, states]
        )
        rims = radius * np.stack(
            [np.cos(2 * np.pi * turns.T), -np.sin(2 * np.pi * turns.T)], axis=-1
        )
        outlines = centres[pies, None] + np.pad(rims, [(0, 0), (1, 0), (0, 0)])
        self.sketch.areas(outlines, np.take(colours, states))

    @property
    def _span(self) -> float:
        """The pixels from the root to the edge of the panel."""
        width, height = self.box.right - self.box.left, self.box.bottom - self.box.top
        return min(width, height) / 2 if self.fan else width

    @property
    def _type(self) -> float:
        """The size of the names; 0 if there are none."""
        size = round(min(11, 0.95 * self.spacing), 1)
        return size * (self.named and size >= _SMALLEST_TYPE and self.tree.n_tips <= _MOST_NAMES)

    @cached_property
    def _letters(self) -> int:
        """The length of the longest name as written. Names take at most half of the room."""
        longest = min(max(map(len, self.tree.tip_names)), _LONGEST_NAME)
        return min(longest, int(self._span / (self._type or 1)))

    def _width(self, widest: float) -> float:
        return float(np.clip(0.14 * widest * self.spacing, 0.4, widest))

    def _forks(self, colours: Colours, widest: float) -> None:
        """The lines across the tree, from each node to the rows of its children."""
        parents = self.tree.parents[1:]
        depths, first, last = self.tree.depths[parents, None], self.rows[parents], self.rows[1:]
        is_arc = self.fan & (np.abs(last - first) > self.tree.n_tips / 100)
        for own, points in ((is_arc, 24), (~is_arc, 2)):
            rows = np.linspace(first[own], last[own], points, axis=1)
            self.lines(depths[own], rows, np.asarray(colours)[own], self._width(widest))

    def _names(self) -> None:
        tree, rows = self.tree, np.arange(self.tree.n_tips)
        starts = (1 + self.beside) * tree.height if self.beside else tree.depths[tree.tips]
        places = self.pixels(starts + 0.02 * tree.height, rows)
        angles = np.degrees(_SWEEP) * rows / tree.n_tips * self.fan
        for name, (x, y), angle in (
            zip(tree.tip_names, places, angles, strict=True) if self._type else ()
        ):
            is_left = 90 < angle < 270
            self.sketch.text(
                x, y + 0.35 * self._type, shortened(name.replace("_", " "), self._letters),
                "end" if is_left else "start", self._type, font_style="italic",
                transform=f"rotate({180 * is_left - angle:z.1f} {x:.1f} {y:.1f})",
            )  # fmt: skip


def tree_through(tree: Tree, nodes: Floats) -> Floats:
    """The two ends of each branch, given a point for each node."""
    return np.stack([nodes[1:], nodes[tree.parents[1:]]], axis=1)
