"""The report of an ancestors study."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

from traitwise.report import (
    COLOURS,
    GREY,
    INK,
    Block,
    Plot,
    Report,
    Section,
    Table,
    log_axis,
    panels,
    themed,
)
from traitwise_plugins.studies.ancestors.reconstruction import NumericHistory, StateHistory
from traitwise_plugins.studies.drawing.trees import colour_scale, draw_tree, tree_panel

_MOST_DRAWN, _MOST_VECTOR_TIPS, _NAMED = 8, 1000, 28
_STATE_COLOURS = (*COLOURS, "#f0e442", "#8c510a", "#b2df8a", GREY)


def make_report(
    numeric: Sequence[NumericHistory],
    categorical: Sequence[StateHistory],
    tables: Mapping[str, pd.DataFrame],
    methods: str,
) -> Report:
    """Signal, then each trait on the tree."""
    sections = []
    if numeric:
        caption = "Brownian motion gives λ and K of 1; each P is against no signal at all."
        sections.append(Section("Phylogenetic signal", [Table(tables["signal"], caption)]))
    with themed():
        for number, trait in enumerate(numeric[:_MOST_DRAWN], 1):
            plots = [_coloured_tree(trait, number), _phenogram(trait, number)]
            sections.append(Section(trait.trait, plots))
        for number, history in enumerate(categorical[:_MOST_DRAWN], 1):
            changes, models = (
                table[table["trait"] == history.trait].drop(columns="trait")
                for table in (tables["changes"], tables["models"])
            )
            counts = Table(changes, "Changes in each direction, with 95% limits over the maps.")
            blocks: list[Block] = [
                _pies(history, number),
                counts,
                Table(models, "The models compared."),
            ]
            sections.append(Section(history.trait, blocks))
    if rest := len(numeric[_MOST_DRAWN:]) + len(categorical[_MOST_DRAWN:]):
        note = f"{rest} more are in the tables; name them in --traits to have them drawn."
        sections.append(Section("Other traits", [note]))
    return Report("Ancestors", sections, methods)


def _coloured_tree(history: NumericHistory, number: int) -> Plot:
    tree, measured = history.ancestors.tree, history.ancestors.measured
    figure, axes = tree_panel(tree)
    values = history.nodes["estimate"].to_numpy()
    colours = colour_scale(axes, values, history.trait, history.is_logged)
    dots = np.where(measured[:, None], colours[tree.tips], 0)
    draw_tree(axes, tree, colours, blend=True, dots=dots)
    unmeasured = " A tip without a dot was not measured." * (not measured.all())
    return Plot(f"tree-{number}", figure, f"Estimated {history.trait} along the tree.{unmeasured}")


def _phenogram(history: NumericHistory, number: int) -> Plot:
    tree, (values, lower, upper) = history.ancestors.tree, history.nodes.to_numpy().T
    figure, [axes] = panels(height=4.8)
    ages, inner, many = tree.height - tree.depths, ~tree.is_tip, tree.n_tips > _MOST_VECTOR_TIPS
    points, width = np.column_stack([ages, values]), float(np.clip(40 / tree.n_tips, 0.25, 0.9))
    limits = ages[inner], lower[inner], upper[inner]
    axes.vlines(*limits, color=COLOURS[5], alpha=0.35, lw=3 * width, rasterized=many)
    branches = list(np.stack([points[1:], points[tree.parents[1:]]], axis=1))
    axes.add_collection(LineCollection(branches, colors=INK, lw=width, rasterized=many))
    axes.autoscale()
    axes.set(xlabel="Time before the youngest tip", ylabel=history.trait)
    axes.set_xlim(1.02 * tree.height, 0)
    if history.is_logged:
        log_axis(axes, "y")

    # Names go beside the tips, from the top down, wherever a line of text still fits.
    heights = (axes.transScale + axes.transLimits).transform(points[tree.tips])[:, 1]
    ceiling = np.inf
    for tip in np.argsort(-heights):
        if heights[tip] <= ceiling and history.ancestors.measured[tip]:
            name, ceiling = tree.tip_names[tip].replace("_", " ")[:36], heights[tip] - 1 / _NAMED
            axes.annotate(
                name, tuple(points[tree.tips[tip]]), (3, 0), textcoords="offset points",
                va="center", fontsize=7, style="italic", annotation_clip=False,
            )  # fmt: skip
    caption = "A phenogram: each lineage's value through time, with the ancestors' 95% intervals."
    return Plot(f"phenogram-{number}", figure, caption)


def _pies(history: StateHistory, number: int) -> Plot:
    tree, states = history.fit.tree, history.fit.states
    figure, axes = tree_panel(tree)
    colours = _STATE_COLOURS[: len(states)]
    likeliest = np.take(colours, history.probabilities[tree.tips].argmax(axis=1))
    layout = draw_tree(axes, tree, dots=np.where(history.scored, likeliest, "none"))
    inner = np.flatnonzero(~tree.is_tip)
    layout.pies(inner, history.probabilities[inner], colours)
    keys, names = [Patch(color=colour) for colour in colours], [state[:30] for state in states]
    figure.legend(keys, names, loc="outside lower center", ncols=min(len(states), 5))
    caption = f"The probability of each state of {history.trait} at the nodes; dots are the tips."
    return Plot(f"states-{number}", figure, caption)
