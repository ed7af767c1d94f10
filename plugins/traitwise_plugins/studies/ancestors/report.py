"""The report of an ancestors study."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from traitwise.report import (
    COLOURS,
    INK,
    Block,
    Plot,
    Report,
    Section,
    Table,
)
from traitwise_methods.markov import AncestralStates
from traitwise_plugins.studies.ancestors.histories import NumericHistory
from traitwise_plugins.studies.drawing.charts import panel
from traitwise_plugins.studies.drawing.colours import ColourScale, state_colours
from traitwise_plugins.studies.drawing.sketch import (
    Axis,
    shortened,
)
from traitwise_plugins.studies.drawing.trees import DOTS, TreeDrawing, tree_through

_MOST_DRAWN = 8
#: In pixels: the room for a phenogram's names, and for each.
_NAMES, _LINE = 170, 13


def make_report(
    numeric: Sequence[NumericHistory],
    categorical: Sequence[AncestralStates],
    tables: Mapping[str, pd.DataFrame],
    methods: str,
) -> Report:
    """Signal, then each trait on the tree."""
    sections = []
    if numeric:
        caption = "Brownian motion gives λ and K of 1; each P is against no signal at all."
        sections.append(Section("Phylogenetic signal", [Table(tables["signal"], caption)]))
    for number, trait in enumerate(numeric[:_MOST_DRAWN], 1):
        plots = [_coloured_tree(trait, number), _phenogram(trait, number)]
        sections.append(Section(trait.trait, plots))
    for number, history in enumerate(categorical[:_MOST_DRAWN], 1):
        changes, models = (
            table[table["trait"] == history.fit.name].drop(columns="trait")
            for table in (tables["changes"], tables["models"])
        )
        counts = Table(changes, "Changes in each direction, with 95% limits over the maps.")
        blocks: list[Block] = [
            _pies(history, number),
            counts,
            Table(models, "The models compared."),
        ]
        sections.append(Section(history.fit.name, blocks))
    if rest := len(numeric[_MOST_DRAWN:]) + len(categorical[_MOST_DRAWN:]):
        note = f"{rest} more are in the tables; name them in --traits to have them drawn."
        sections.append(Section("Other traits", [note]))
    return Report("Ancestors", sections, methods)


def _coloured_tree(history: NumericHistory, number: int) -> Plot:
    tree, measured = history.ancestors.tree, history.ancestors.measured
    values, drawing = history.nodes["estimate"].to_numpy(), TreeDrawing.alone(tree, DOTS)
    scale = ColourScale.around(values, history.is_logged)
    drawing.blend(values, scale)
    drawing.dots(np.where(measured, scale(values[tree.tips]), "none"))
    scale.key(drawing.sketch, history.trait)
    unmeasured = " A tip without a dot was not measured." * (not measured.all())
    caption = f"Estimated {history.trait} along the tree.{unmeasured}"
    return Plot(f"tree-{number}", drawing.sketch.svg(), caption)


def _phenogram(history: NumericHistory, number: int) -> Plot:
    tree, (values, lower, upper) = history.ancestors.tree, history.nodes.to_numpy().T
    sketch, box = panel(480)
    ages, inner = tree.height - tree.depths, ~tree.is_tip
    x = Axis(0, 1.02 * tree.height, box.right - _NAMES, box.left)
    y = Axis.around([*values, *lower[inner], *upper[inner]], box.bottom, box.top, history.is_logged)
    points = np.column_stack([x(ages), y(values)])
    width, at = float(np.clip(56 / tree.n_tips, 0.35, 1.25)), points[inner, 0]
    sketch.lines(at, y(lower[inner]), at, y(upper[inner]), COLOURS[5], 3 * width, opacity=0.4)
    sketch.curves(tree_through(tree, points), INK, width)
    sketch.x_axis(x, box.bottom, "Time before the youngest tip")
    sketch.y_axis(y, box.left, history.trait)

    # Names go beside the tips, from the top down, wherever a line of text still fits.
    tips, free = points[tree.tips], -np.inf
    for tip in np.argsort(tips[:, 1]):
        if tips[tip, 1] >= free and history.ancestors.measured[tip]:
            name, free = shortened(tree.tip_names[tip].replace("_", " "), 36), tips[tip, 1] + _LINE
            sketch.text(tips[tip, 0] + 4, tips[tip, 1] + 3, name, size=9.5, font_style="italic")
    caption = "A phenogram: each lineage's value through time, with the ancestors' 95% intervals."
    return Plot(f"phenogram-{number}", sketch.svg(), caption)


def _pies(history: AncestralStates, number: int) -> Plot:
    tree, states = history.fit.tree, history.fit.states
    drawing, colours = TreeDrawing.alone(tree, DOTS), state_colours(len(states))
    likeliest = np.take(colours, history.probabilities[tree.tips].argmax(axis=1))
    drawing.branches()
    drawing.dots(np.where(history.scored, likeliest, "none"))
    inner = np.flatnonzero(~tree.is_tip)
    drawing.pies(inner, history.probabilities[inner], colours)
    drawing.sketch.legend({shortened(s, 30): c for s, c in zip(states, colours, strict=True)})
    caption = (
        f"The probability of each state of {history.fit.name} at the nodes; dots are the tips."
    )
    return Plot(f"states-{number}", drawing.sketch.svg(), caption)
