"""The charts of a shape study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from traitwise import Floats, Tree, phylo
from traitwise.report import COLOURS, GREY, INK, log_axis, panels
from traitwise_methods import comparative
from traitwise_methods.morphometrics import Morphospace
from traitwise_methods.morphometrics.shape_rows import ShapeRows
from traitwise_plugins.studies.drawing.labels import name_points

_MARKERS = "os^Dv"
_MOST_VECTOR_POINTS = 1000
_MOST_COMPONENTS = 15


class Palette:
    """One colour and marker for each group, the same in every figure."""

    def __init__(self, groups: pd.Series | None) -> None:
        names = [] if groups is None else sorted(groups.dropna().unique())
        self.places = {name: at for at, name in enumerate(names)}

    def colour(self, group: object) -> str:
        if group not in self.places:
            return GREY if self.places else COLOURS[0]
        return COLOURS[self.places[group] % len(COLOURS)]

    def scatter(self, panel: Axes, points: Floats, groups: pd.Series | None) -> None:
        """Points by group, with a key beside the panel."""
        many = len(points) > _MOST_VECTOR_POINTS
        labels = np.full(len(points), "") if groups is None else groups.fillna("").to_numpy()
        drawn = {}
        for group in sorted(set(labels)):
            marker = _MARKERS[self.places.get(group, 0) // len(COLOURS) % len(_MARKERS)]
            x, y = points[labels == group].T
            drawn[group or "not given"] = panel.scatter(
                x, y, s=5 if many else 26, color=self.colour(group),
                marker=marker, edgecolors="white", linewidths=0.4 * (not many), zorder=3,
                rasterized=many,
            )  # fmt: skip
        if groups is not None and len(drawn) <= len(COLOURS) * len(_MARKERS):
            panel.legend(
                drawn.values(), drawn, title=groups.name, loc="upper left", bbox_to_anchor=(1, 1),
                fontsize=8, alignment="left", ncols=1 + len(drawn) // 21,
            )  # fmt: skip


def morphospace(
    space: Morphospace, first: int, groups: pd.Series | None, tree: Tree | None, palette: Palette
) -> Figure:
    """Two components from the ``first``, at one scale, with any tree through its ancestors."""
    scores = space.scores.iloc[:, first : first + 2]
    points = scores.to_numpy()
    figure, [panel] = panels(height=5.2)
    if tree is not None:
        rows = ShapeRows.of(scores, tree)
        assert rows.tree is not None
        changes = rows.tree.lengths[:, None] * comparative.branch_scores(rows.tree, rows.values)[0]
        nodes = phylo.sum_down(rows.tree, changes) + phylo.contrasts(rows.tree, rows.values).root
        branches = list(np.stack([nodes[1:], nodes[rows.tree.parents[1:]]], axis=1))
        many = len(points) > _MOST_VECTOR_POINTS
        width = 0.2 if many else 0.7
        panel.add_collection(LineCollection(branches, colors=GREY, lw=width, rasterized=many))
    elif groups is not None:
        for group, rows_in in groups.groupby(groups).indices.items():
            panel.fill(*_hull(points[rows_in]).T, color=palette.colour(group), alpha=0.12, lw=0)
    palette.scatter(panel, points, groups)
    x, y = (f"PC{at + 1} ({space.shares[at]:.1%})" for at in (first, first + 1))
    panel.set(xlabel=x, ylabel=y)
    panel.margins(0.08)
    panel.set_aspect("equal", adjustable="datalim")
    if tree is not None or groups is None:
        figure.draw_without_rendering()
        name_points(panel, points, list(scores.index))
    return figure


def scree(space: Morphospace) -> Figure:
    """The first components' shares."""
    shares = 100 * space.shares[:_MOST_COMPONENTS]
    figure, [panel] = panels(height=2)
    bars = panel.bar(space.scores.columns[: len(shares)], shares, color=COLOURS[0])
    panel.bar_label(bars, fmt="%.1f", fontsize=7)
    panel.set(ylabel="Share (%)", xlim=(-0.6, _MOST_COMPONENTS - 0.4))
    return figure


def regression(
    values: pd.Series,
    scores: Floats,
    lines: Mapping[object, Floats],
    groups: pd.Series | None,
    palette: Palette,
    logarithmic: bool,
) -> Figure:
    """Regression scores against a predictor, with the fitted line of each group."""
    figure, [panel] = panels(height=3.8)
    palette.scatter(panel, np.column_stack([values, scores]), groups)
    for group, line in lines.items():
        panel.plot(*line.T, color=INK if group is None else palette.colour(group), lw=1.2)
    if logarithmic:
        log_axis(panel, "x")
    panel.set(xlabel=values.name, ylabel="Shape (regression score)")
    return figure


def bars(table: pd.DataFrame, column: str, label: str, palette: Palette) -> Figure:
    """A value for each group or block, with a mark for any that is expected."""
    names, rows = table.iloc[:, 0], np.arange(len(table))
    figure, [panel] = panels(height=0.8 + 0.26 * len(table))
    panel.barh(rows, table[column], height=0.7, color=list(map(palette.colour, names)))
    if "expected" in table:
        panel.vlines(table["expected"], rows - 0.45, rows + 0.45, color=INK, lw=1.5)
    counts = table["n"].map(" ({:,})".format) if "n" in table else ""
    panel.set_yticks(rows, names + counts)
    panel.invert_yaxis()
    panel.set_xlabel(label)
    return figure


def landmark_errors(table: pd.DataFrame) -> Figure:
    """How far replicates scatter at each landmark."""
    figure, [panel] = panels(height=2.2)
    panel.bar(table["landmark"], table["error"], color=COLOURS[0])
    panel.locator_params(axis="x", integer=True, nbins=30)
    panel.set(xlabel="Landmark", ylabel="Error / centroid size", xlim=(0.4, len(table) + 0.6))
    return figure


def _hull(points: Floats) -> Floats:
    """The outermost point in each of many directions, in order around them."""
    angles = np.linspace(0, 2 * np.pi, 720)
    outermost = (points @ [np.cos(angles), np.sin(angles)]).argmax(axis=0)
    return points[list(dict.fromkeys(outermost.tolist()))]
