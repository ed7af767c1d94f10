"""The report of an integrate study."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from traitwise import Floats, phylo
from traitwise.report import (
    COLOURS,
    GREY,
    INK,
    Block,
    Plot,
    Report,
    Section,
    Table,
    panels,
    themed,
)
from traitwise_methods.comparative.branch_rates import branch_scores
from traitwise_plugins.studies.drawing.labels import name_points
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.grids import grid_figure, magnification
from traitwise_plugins.studies.integrate.wording import ALPHA, TESTS, methods

Pair = tuple[str, str]

_MOST_PAIRS = 6
_MOST_VECTOR_POINTS = 1000
_MOST_BARS = 20


def build_report(analysis: IntegrationAnalysis, tables: Mapping[str, pd.DataFrame]) -> Report:
    """Scores, the test, and what changes along the first axis of the closest pair of blocks."""
    pairs = sorted(analysis.axes, key=lambda pair: -analysis.found.pairs[pair].statistic)
    with themed():
        tests: list[Block] = [_null(analysis)]
        if len(pairs) > 1:
            tests.append(Table(tables["pairs"], "Each pair; P is not adjusted for their number."))
        changes = _grids if analysis.align else _loadings
        axes = Table(tables["axes"], "Each axis's share of the squared covariance.", most_rows=12)
        sections = [
            Section("Block against block", [_scores(analysis, pairs[:_MOST_PAIRS]), axes]),
            Section("The test", tests),
            Section("Along the first axis", changes(analysis, pairs[0])),
        ]
        if analysis.by_tree is not None:
            sections.append(Section("Over the trees", [_spread(analysis.symbol, analysis.by_tree)]))
    title = "Modularity" if analysis.tests_modularity else "Integration"
    return Report(title, sections, methods(analysis))


def _scores(analysis: IntegrationAnalysis, pairs: list[Pair]) -> Plot:
    tree, alone = analysis.found.tree, len(pairs) == 1
    figure, axes = panels(len(pairs), height=4.6 if alone else 2.8)
    for panel, pair in zip(axes, pairs, strict=True):
        found = analysis.axes[pair]
        points = np.column_stack([scores[:, 0] for scores in found.scores])
        many = len(points) > _MOST_VECTOR_POINTS
        if tree is not None:
            changes = tree.lengths[:, None] * branch_scores(tree, points)[0]
            nodes = phylo.sum_down(tree, changes)
            branches = list(np.stack([nodes[1:], nodes[tree.parents[1:]]], axis=1))
            width = 0.2 if many else 0.7
            panel.add_collection(LineCollection(branches, colors=GREY, lw=width, rasterized=many))
        size = 3 if many else 22 if alone else 10
        x, y = points.T
        panel.scatter(x, y, s=size, color=COLOURS[0], zorder=3, rasterized=many)
        if alone and not many:
            name_points(panel, points, analysis.data.names)
        panel.locator_params(nbins=5)
        panel.set(xlabel=f"{pair[0]}, axis 1", ylabel=f"{pair[1]}, axis 1")
        panel.set_title(f"r = {found.correlations[0]:.3f}, {found.shares[0]:.0%} of covariance")
    caption = "Scores on the first partial least squares axes."
    if tree is not None:
        caption += " The tree runs through its estimated ancestors; r is that of the contrasts."
    return Plot("scores", figure, caption)


def _null(analysis: IntegrationAnalysis) -> Plot:
    outcome = analysis.found.overall
    measures = outputs.measures(analysis)
    figure, axes = panels(len(measures), height=2.4)
    for panel, (name, values) in zip(axes, measures.items(), strict=True):
        _histogram(panel, values[1:], values[0])
        panel.set(xlabel=name.replace("_", " "), title=f"Observed {values[0]:.3f}")
    axes[0].set_ylabel("Resamples")
    both = ", for whichever of the two is the more extreme" if len(measures) > 1 else ""
    caption = (
        f"The observed value (line) among {analysis.permutations:,} {TESTS[analysis.test]}: "
        f"P = {outcome.p_value:.3g}{both}."
    )
    return Plot("null", figure, caption)


def _spread(symbol: str, by_tree: pd.DataFrame) -> Plot:
    figure, axes = panels(3, height=2.4)
    labels = {"statistic": symbol, "effect_size": "Effect size Z", "p_value": "P"}
    for panel, (column, label) in zip(axes, labels.items(), strict=True):
        values = by_tree[column].to_numpy()
        _histogram(panel, values, values[0], (0, ALPHA) if column == "p_value" else ())
        panel.locator_params(nbins=4)
        panel.set_xlabel(label)
    axes[0].set_ylabel("Trees")
    axes[2].set_title(f"{(by_tree['p_value'] <= ALPHA).mean():.0%} at or below {ALPHA}")
    return Plot("trees", figure, "The result on every tree; the line marks the first.")


def _histogram(panel: Axes, values: Floats, marked: float, shown: tuple[float, ...] = ()) -> None:
    low, high = min(values.min(), marked, *shown), max(values.max(), marked, *shown)
    margin = 1e-3 * max(high - low, abs(high), 1e-6)
    bins = np.linspace(low - margin, high + margin, 51 if len(values) > 200 else 16)
    panel.stairs(np.histogram(values, bins)[0], bins, fill=True, color=GREY)
    panel.axvline(marked, color=COLOURS[1])


def _grids(analysis: IntegrationAnalysis, pair: Pair) -> list[Block]:
    found = analysis.axes[pair]
    plots: list[Block] = []
    for side, name in enumerate(pair):
        mean = analysis.data.blocks[name].mean(axis=0)
        scores, loadings = found.scores[side][:, 0], found.loadings[side][:, 0]
        reach = np.array([scores.min(), scores.max()]) - scores.mean()
        changes = reach[:, None, None] * loadings.reshape(mean.shape)
        factor = magnification(mean, changes)
        magnified = f", with the change magnified {factor} times" if factor > 1 else ""
        caption = f"The mean of {name}, bent to its lowest and its highest score{magnified}."
        figure = grid_figure(name, analysis.data.members[name], mean, mean + factor * changes, side)
        plots.append(Plot(f"grids-{side + 1}", figure, caption))
    return plots


def _loadings(analysis: IntegrationAnalysis, pair: Pair) -> list[Block]:
    bars = min(_MOST_BARS, max(len(analysis.data.members[name]) for name in pair))
    figure, axes = panels(2, height=1 + 0.18 * bars)
    for side, (panel, name) in enumerate(zip(axes, pair, strict=True)):
        loadings = analysis.axes[pair].loadings[side][:, 0]
        shown = np.argsort(-np.abs(loadings))[:bars]
        panel.barh(range(len(shown)), loadings[shown], color=COLOURS[side])
        panel.set_yticks(range(len(shown)), [analysis.data.members[name][at][:40] for at in shown])
        panel.axvline(0, color=INK, linewidth=0.6)
        panel.set(title=name, xlabel="Loading", ylim=(bars - 0.4, -0.6))
    return [Plot("loadings", figure, "The traits that weigh most on each block's first axis.")]
