"""The charts of a shape study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from traitwise import Floats, Tree, phylo
from traitwise.report import COLOURS, GREY, INK
from traitwise_methods import comparative
from traitwise_methods.morphometrics import Morphospace
from traitwise_methods.morphometrics.shape_rows import ShapeRows
from traitwise_plugins.studies.drawing.charts import Chart, panel
from traitwise_plugins.studies.drawing.colours import LOOKS, look
from traitwise_plugins.studies.drawing.rows import BAR, bars, named_rows
from traitwise_plugins.studies.drawing.sketch import Axis, Box, Look, Sketch
from traitwise_plugins.studies.drawing.trees import tree_through

_CROWD = 1000
_MOST_COMPONENTS = 15


class Palette:
    """One colour and marker for each group, the same in every figure."""

    def __init__(self, groups: pd.Series | None) -> None:
        names = [] if groups is None else sorted(groups.dropna().unique())
        self.column = None if groups is None else groups.name
        self.places = {name: at for at, name in enumerate(names)}

    def look(self, group: object) -> Look:
        if group not in self.places:
            return GREY if self.places else COLOURS[0], "circle"
        return look(self.places[group])

    def colour(self, group: object) -> str:
        return self.look(group)[0]

    def key(self, sketch: Sketch, box: Box, groups: pd.Series | None) -> Box:
        """Draw the key beside a panel, and return the rest of it."""
        if groups is None or groups.nunique(dropna=False) > LOOKS:
            return box
        names = sorted(set(groups.fillna("")))
        entries = {name or "not given": self.look(name) for name in names}
        return sketch.key(box, entries, str(groups.name))

    def scatter(self, chart: Chart, points: Floats, groups: pd.Series | None) -> None:
        """Points by group."""
        labels = np.full(len(points), "") if groups is None else groups.fillna("").to_numpy()
        size, edge = (3, 0) if len(points) > _CROWD else (7, 0.5)
        for group in sorted(set(labels)):
            colour, marker = self.look(group)
            chart.dots(
                points[labels == group], colour, size, marker, stroke="white", stroke_width=edge
            )


def morphospace(
    space: Morphospace, first: int, groups: pd.Series | None, tree: Tree | None, palette: Palette
) -> str:
    """Two components from the ``first``, at one scale, with any tree through its ancestors."""
    scores = space.scores.iloc[:, first : first + 2]
    points = scores.to_numpy()
    sketch, box = panel(520)
    chart = Chart.to_scale(sketch, palette.key(sketch, box, groups), points)
    if tree is not None:
        rows = ShapeRows.of(scores, tree)
        assert rows.tree is not None
        changes = rows.tree.lengths[:, None] * comparative.branch_scores(rows.tree, rows.values)[0]
        nodes = phylo.sum_down(rows.tree, changes) + phylo.contrasts(rows.tree, rows.values).root
        chart.lines(tree_through(rows.tree, nodes), GREY, 0.3 if len(points) > _CROWD else 1)
    elif groups is not None:
        for group, rows_in in groups.groupby(groups).indices.items():
            chart.area(_hull(points[rows_in]), palette.colour(group), 0.12)
    palette.scatter(chart, points, groups)
    chart.axes(*(f"PC{at + 1} ({space.shares[at]:.1%})" for at in (first, first + 1)))
    if tree is not None or groups is None:
        chart.name(points, list(scores.index))
    return sketch.svg()


def scree(space: Morphospace) -> str:
    """The first components' shares."""
    shares = 100 * space.shares[:_MOST_COMPONENTS]
    chart, places = _columns(shares, _MOST_COMPONENTS, "Share (%)"), 1 + np.arange(len(shares))
    for x, y, share in zip(chart.x(places), chart.y(shares), shares, strict=True):
        chart.sketch.text(x, y - 4, f"{share:.1f}", "middle", 10)
    chart.sketch.x_axis(chart.x, chart.y.start, marks=[(at, f"PC{at}") for at in places.tolist()])
    return chart.sketch.svg()


def regression(
    values: pd.Series,
    scores: Floats,
    lines: Mapping[object, Floats],
    groups: pd.Series | None,
    palette: Palette,
    logarithmic: bool,
) -> str:
    """Regression scores against a predictor, with the fitted line of each group."""
    sketch, box = panel(380)
    points = np.column_stack([values, scores])
    everything = np.vstack([points, *lines.values()])
    chart = Chart.around(sketch, palette.key(sketch, box, groups), everything, log_x=logarithmic)
    palette.scatter(chart, points, groups)
    for group, line in lines.items():
        chart.lines(line, INK if group is None else palette.colour(group), 1.7)
    chart.axes(str(values.name), "Shape (regression score)")
    return sketch.svg()


def by_group(table: pd.DataFrame, column: str, label: str, palette: Palette) -> str:
    """A value for each group or block, with a mark for any that is expected."""
    names, expected = table.iloc[:, 0], np.asarray(table.get("expected", []))
    counts = table["n"].map(" ({:,})".format) if "n" in table else ""
    sketch, box = panel(56 + BAR * len(table))
    chart = named_rows(sketch, box, list(names + counts), [0, *table[column], *expected], label)
    bars(chart, table[column], list(map(palette.colour, names)))
    x, y = chart.x(expected), chart.y(np.arange(len(expected)))
    # A white edge keeps the mark in sight on a dark bar.
    for colour, width in (("white", 4), (INK, 2)):
        sketch.lines(x, y - 0.45 * BAR, x, y + 0.45 * BAR, colour, width)
    return sketch.svg()


def landmark_errors(table: pd.DataFrame) -> str:
    """How far replicates scatter at each landmark."""
    chart = _columns(table["error"].to_numpy(), len(table), "Error / centroid size")
    marks = list(enumerate(table["landmark"].map(str), 1))[:: -(-len(table) // 30)]
    chart.sketch.x_axis(chart.x, chart.y.start, "Landmark", marks=marks)
    return chart.sketch.svg()


def _columns(heights: Floats, places: int, label: str) -> Chart:
    """Bars at the first of some places, counted from 1; the x axis is yet to be drawn."""
    sketch, box = panel(220)
    y = Axis(0, 1.1 * heights.max() or 1, box.bottom, box.top)
    chart = Chart(sketch, Axis(0.4, places + 0.6, box.left, box.right), y)
    chart.columns(1 + np.arange(len(heights)), heights, COLOURS[0])
    sketch.y_axis(y, box.left, label)
    return chart


def _hull(points: Floats) -> Floats:
    """The outermost point in each of many directions, in order around them."""
    angles = np.linspace(0, 2 * np.pi, 720)
    outermost = (points @ [np.cos(angles), np.sin(angles)]).argmax(axis=0)
    return points[list(dict.fromkeys(outermost.tolist()))]
