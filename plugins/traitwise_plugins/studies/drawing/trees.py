"""A phylogeny, rectangular or as a fan, with coloured branches and values beside its tips."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import LogNorm, Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Affine2D

from traitwise import Floats, Ints, Tree
from traitwise.report import COLOURS, GREY, INK, log_axis, panels

#: Larger trees are drawn as a fan, then lose their names, then become an image within the figure.
_MOST_ROWS, _MOST_NAMES, _MOST_VECTOR_TIPS = 60, 300, 1000
_SWEEP = np.radians(350)
#: The widths of a column of dots and one of bars, in heights of the tree.
_DOTS, _BARS = 0.04, 0.25
_LONGEST_NAME = 36


@attrs.frozen(eq=False)
class TreeLayout:
    """Where a tree was drawn.

    Attributes:
        rows: Each node's place across the tree, the tips counting from 0.
        spacing: The room between neighbouring tips, in points.
    """

    axes: Axes
    tree: Tree
    fan: bool
    rows: Floats
    spacing: float

    @property
    def nodes(self) -> Floats:
        """Each node's x and y in the axes."""
        return self.place(self.tree.depths, self.rows)

    def place(self, depths: Floats, rows: Floats) -> Floats:
        """The x and y, in a last axis, of some distances from the root at some rows."""
        depths, rows = np.broadcast_arrays(depths, rows)
        if not self.fan:
            return np.stack([depths, rows], axis=-1)
        angles = _SWEEP * rows / self.tree.n_tips
        return np.stack([depths * np.cos(angles), depths * np.sin(angles)], axis=-1)

    def lines(self, depths: Floats, rows: Floats, colours: Any, width: float) -> None:
        """Draw a line through each row of some depths and rows."""
        segments = list(self.place(depths, rows))
        many = self.tree.n_tips > _MOST_VECTOR_TIPS
        lines = LineCollection(segments, colors=colours, lw=width, rasterized=many, clip_on=False)
        self.axes.add_collection(lines, autolim=False)

    def pies(self, nodes: Ints, shares: Floats, colours: Sequence[Any]) -> None:
        """Draw a pie at each of some nodes; ``shares`` is nodes × colours."""
        ends = 360 * shares.cumsum(axis=1)
        slices, states = np.nonzero(shares > 0.005)
        wedges = [
            Path.unit_circle() if share > 0.995 else Path.wedge(end - 360 * share, end)
            for share, end in zip(shares[slices, states], ends[slices, states], strict=True)
        ]
        pies = PathCollection(
            wedges,
            sizes=[np.clip(0.5 * self.spacing, 2.6, 5) ** 2],
            offsets=self.nodes[nodes[slices]],
            offset_transform=self.axes.transData,
            facecolors=to_rgba_array(list(colours))[states],
            linewidths=0,
            zorder=3,
            clip_on=False,
            rasterized=self.tree.n_tips > _MOST_NAMES,
        )
        pies.set_transform(Affine2D())
        self.axes.add_collection(pies, autolim=False)


def tree_panel(tree: Tree) -> tuple[Figure, Axes]:
    """A figure of the right height for `draw_tree`."""
    height = 8.4 if tree.n_tips > _MOST_ROWS else 1.4 + 0.13 * tree.n_tips
    figure, [axes] = panels(height=height)
    return figure, axes


def draw_tree(
    axes: Axes,
    tree: Tree,
    colours: Any = None,
    *,
    fan: bool | None = None,
    names: bool = True,
    blend: bool = False,
    dots: Any = None,
    bars: Floats | None = None,
) -> TreeLayout:
    """Draw a tree, its first tip at the top, as a fan if it is large or if asked.

    Args:
        colours: One colour, or one for each node, which colours the branch above it.
        names: Whether to name the tips, if there is room.
        blend: Whether each branch passes from its parent's colour to its own.
        dots: A colour for each tip, drawn beside it; ``"none"`` leaves one out.
        bars: A value for each tip, drawn as a bar from zero; NaN leaves one out.
    """
    fan = tree.n_tips > _MOST_ROWS if fan is None else fan
    width, height = np.array(axes.bbox.size) * 72 / axes.figure.dpi
    side = min(width, height)
    spacing = (2.2 * side if fan else height) / tree.n_tips
    layout = TreeLayout(axes, tree, fan, _rows(tree), spacing)
    _branches(layout, to_rgba_array(GREY if colours is None else colours), blend)

    edge, rows = tree.height, np.arange(tree.n_tips, dtype=np.float64)
    if dots is not None:
        points = layout.place(np.array(edge + 0.6 * _DOTS * tree.height), rows)
        size = np.clip(0.8 * spacing, 1.5, 6) ** 2
        many = tree.n_tips > _MOST_VECTOR_TIPS
        axes.scatter(points[:, 0], points[:, 1], size, dots, lw=0, rasterized=many)
        edge += _DOTS * tree.height
    if bars is not None:
        _bars(layout, np.nan_to_num(bars), edge + 0.02 * tree.height)
        edge += (0.02 + _BARS) * tree.height

    # Names keep their size in points, so they take a share of the axes and the tree the rest.
    size, share = min(8, 0.95 * spacing), 0.0
    if names and size >= 3.5 and tree.n_tips <= _MOST_NAMES:
        letters = min(max(map(len, tree.tip_names)), _LONGEST_NAME)
        share = min(0.48 * size * letters / (side / 2 if fan else width), 0.45)
        starts = np.full(tree.n_tips, edge) if edge > tree.height else tree.depths[tree.tips]
        _names(layout, starts + 0.02 * tree.height, size)
    reach = 1.03 * edge / (1 - share)
    if fan:
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    else:
        axes.set(xlim=(-0.02 * reach, reach), ylim=(tree.n_tips - 0.3, -0.7))
    axes.set_axis_off()
    return layout


def colour_scale(
    axes: Axes, values: Floats, label: str, log: bool = False, palette: str = "viridis"
) -> Floats:
    """A colour for each value, grey for NaN, with their key drawn under the axes."""
    norm = (LogNorm if log else Normalize)(np.nanmin(values), np.nanmax(values))
    scale = ScalarMappable(norm, palette)
    key = axes.figure.colorbar(scale, ax=axes, location="bottom", shrink=0.4, aspect=30, pad=0.01)
    key.set_label(label)
    key.ax.xaxis.set(major_locator=MaxNLocator(5), major_formatter=FuncFormatter(_plain))
    if log:
        log_axis(key.ax, "x")
    return np.where(np.isnan(values)[:, None], to_rgba_array(GREY), scale.to_rgba(values))


def _plain(value: float, _: int) -> str:
    return f"{value:g}"


def _rows(tree: Tree) -> Floats:
    """Tips in order, and every other node midway between its outer children."""
    low, high = np.full(tree.n_nodes, np.inf), np.full(tree.n_nodes, -np.inf)
    low[tree.tips] = high[tree.tips] = np.arange(tree.n_tips)
    for node, parent in reversed(list(enumerate(tree.parents.tolist()))[1:]):
        row = (low[node] + high[node]) / 2
        low[parent], high[parent] = min(low[parent], row), max(high[parent], row)
    return np.asarray((low + high) / 2)


def _branches(layout: TreeLayout, colours: Floats, blend: bool) -> None:
    tree, parents = layout.tree, layout.tree.parents[1:]
    colours = np.broadcast_to(colours, (tree.n_nodes, 4))
    width = float(np.clip(0.25 * layout.spacing, 0.3, 2.4 if blend else 1.3))
    own, above = colours[1:], colours[parents] if blend else colours[1:]
    starts, rows = tree.depths[parents, None], layout.rows[1:, None]
    across = np.linspace(layout.rows[parents], layout.rows[1:], 16 if layout.fan else 2, axis=1)
    layout.lines(starts, across, above, width)
    pieces = 6 if blend and tree.n_tips <= _MOST_NAMES else 1
    for piece in range(pieces):
        # Each piece runs on to the end, under the next, so that no seams show.
        depths = starts + tree.lengths[1:, None] * [piece / pieces, 1]
        layout.lines(depths, rows, above + (own - above) * (piece + 1) / pieces, width)


def _bars(layout: TreeLayout, values: Floats, start: float) -> None:
    low, high, count = min(values.min(), 0), max(values.max(), 0), len(values)
    unit = _BARS * layout.tree.height / (high - low or 1)
    zero, rows = start - low * unit, np.arange(count, dtype=np.float64)[:, None]
    colours = np.where(values < 0, COLOURS[1], COLOURS[0]).tolist()
    width = float(np.clip(0.7 * layout.spacing, 0.3, 7))
    layout.lines(zero + unit * values[:, None] * [0, 1], rows, colours, width)
    layout.lines(np.array(zero), np.linspace(-0.5, count - 0.5, 180)[None], INK, 0.4)


def _names(layout: TreeLayout, starts: Floats, size: float) -> None:
    points = layout.place(starts, np.arange(len(starts), dtype=np.float64))
    for name, (x, y) in zip(layout.tree.tip_names, points, strict=True):
        angle = float(np.degrees(np.arctan2(y, x))) if layout.fan else 0
        is_left = abs(angle) > 90
        layout.axes.text(
            x, y, name.replace("_", " ")[:_LONGEST_NAME], fontsize=size, style="italic",
            rotation=angle + 180 * is_left, rotation_mode="anchor", va="center",
            ha="right" if is_left else "left", in_layout=False,
        )  # fmt: skip
