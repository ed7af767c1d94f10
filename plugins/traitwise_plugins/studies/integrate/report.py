"""The report of an integrate study."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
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
from traitwise_plugins.studies.drawing.labels import name_points, shortened
from traitwise_plugins.studies.drawing.trees import draw_tree
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.wording import ALPHA, TESTS, methods

Pair = tuple[str, str]

_MOST_PAIRS = 6
_MOST_VECTOR_POINTS = 1000
_MOST_BARS = 20
_MOST_NAMED_TIPS = 80


def build_report(analysis: IntegrationAnalysis, tables: Mapping[str, pd.DataFrame]) -> Report:
    """Scores, the test, and what changes along each block's first axis."""
    pairs = sorted(analysis.axes, key=lambda pair: -analysis.found.pairs[pair].statistic)
    with themed():
        tests: list[Block] = [_null(analysis)]
        if len(pairs) > 1:
            tests.append(Table(tables["pairs"], "Each pair; p_adjusted allows for their number."))
        axes = Table(tables["axes"], "Each axis's share of the squared covariance.", most_rows=12)
        sections = [
            Section("Block against block", [*_scores(analysis, pairs[:_MOST_PAIRS]), axes]),
            Section("The test", tests),
            Section("Along the first axis", _changes(analysis, pairs)),
        ]
        if analysis.by_tree is not None:
            sections.append(Section("Over the trees", [_spread(analysis.symbol, analysis.by_tree)]))
    title = "Modularity" if analysis.tests_modularity else "Integration"
    return Report(title, sections, methods(analysis))


def _scores(analysis: IntegrationAnalysis, pairs: list[Pair]) -> list[Block]:
    """The closest pair, beside the tree if there is one; then the other pairs."""
    tree, [first, *others] = analysis.found.tree, pairs
    figure, [*beside, panel] = panels(1 + (tree is not None), height=4.6)
    colours: Any = COLOURS[0]
    caption = "Scores on the first partial least squares axes."
    if tree is not None:
        scores = analysis.axes[first].scores[0][:, 0]
        colours = colormaps["viridis"](0.95 * (scores - scores.min()) / (np.ptp(scores) or 1))
        named = tree.n_tips <= _MOST_NAMED_TIPS
        draw_tree(beside[0], analysis.found.given or tree, dots=colours, fan=not named, names=named)
        caption += (
            " Each species has the same colour on the tree. Lines join the estimated ancestors, "
            "and r is that of the contrasts."
        )
    points = _scatter(panel, analysis, first, colours, 26)
    if len(points) <= _MOST_VECTOR_POINTS:
        name_points(panel, points, analysis.data.names)
    plots: list[Block] = [Plot("scores", figure, caption)]
    if others:
        figure, axes = panels(len(others), columns=2, height=3)
        for panel, pair in zip(axes, others, strict=True):
            _scatter(panel, analysis, pair, colours, 12)
        plots.append(Plot("other-scores", figure, "The other pairs, in the same colours."))
    return plots


def _scatter(
    panel: Axes, analysis: IntegrationAnalysis, pair: Pair, colours: Any, size: float
) -> Floats:
    found, tree = analysis.axes[pair], analysis.found.tree
    points = np.column_stack([scores[:, 0] for scores in found.scores])
    many = len(points) > _MOST_VECTOR_POINTS
    if tree is not None:
        nodes = phylo.sum_down(tree, tree.lengths[:, None] * branch_scores(tree, points)[0])
        branches = list(np.stack([nodes[1:], nodes[tree.parents[1:]]], axis=1))
        width = 0.2 if many else 0.6
        panel.add_collection(LineCollection(branches, colors=GREY, lw=width, rasterized=many))
    x, y = points.T
    panel.scatter(x, y, s=3 if many else size, c=colours, lw=0, zorder=3, rasterized=many)
    panel.locator_params(nbins=5)
    panel.set(xlabel=f"{pair[0]}, axis 1", ylabel=f"{pair[1]}, axis 1")
    share = f"{found.shares[0]:.0%} of the squared covariance"
    panel.set_title(f"r = {found.correlations[0]:.3f}; {share}")
    return points


def _null(analysis: IntegrationAnalysis) -> Plot:
    outcome = analysis.found.overall
    measures = outputs.measures(analysis)
    figure, axes = panels(len(measures), height=2.4)
    for panel, (name, values) in zip(axes, measures.items(), strict=True):
        _histogram(panel, values[1:], values[0])
        panel.locator_params(nbins=4)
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
    return Plot("trees", figure, "The result on every tree; the line marks the reference tree.")


def _histogram(panel: Axes, values: Floats, marked: float, shown: tuple[float, ...] = ()) -> None:
    low, high = min(values.min(), marked, *shown), max(values.max(), marked, *shown)
    margin = 1e-3 * max(high - low, abs(high), 1e-6)
    bins = np.linspace(low - margin, high + margin, 51 if len(values) > 200 else 16)
    panel.stairs(np.histogram(values, bins)[0], bins, fill=True, color=GREY)
    panel.axvline(marked, color=COLOURS[1])


def _changes(analysis: IntegrationAnalysis, pairs: list[Pair]) -> list[Block]:
    """For every block, its first axis with the block that it is closest to."""
    data, plots, tabular = analysis.data, list[Block](), {}
    landmarks = {n: np.array(data.members[n], int) for n, b in data.blocks.items() if b.ndim == 3}
    if analysis.sketch is not None:
        used = np.sort(np.concatenate(list(landmarks.values())))
        sketch = analysis.sketch(data.whole.mean(axis=0).reshape(len(used), -1))
    for place, (name, block) in enumerate(data.blocks.items()):
        pair = next(pair for pair in pairs if name in pair)
        found, side = analysis.axes[pair], pair.index(name)
        scores, loadings = found.scores[side][:, 0], found.loadings[side][:, 0]
        if name not in landmarks:
            tabular[name] = pair[1 - side], loadings
            continue
        low, high = np.array([scores.min(), scores.max()]) - scores.mean()
        ends = {f"{name}, low end": low * loadings, f"{name}, high end": high * loadings}
        caption = f"The mean of {name}, at the ends of its first axis with {pair[1 - side]}."
        own, colour = sketch.within(used.searchsorted(landmarks[name])), place % len(COLOURS)
        plots.append(own.changes(f"grids-{place + 1}", block.mean(axis=0), ends, caption, colour))
    return [*plots, _loadings(analysis, tabular)] if tabular else plots


def _loadings(analysis: IntegrationAnalysis, blocks: Mapping[str, tuple[str, Floats]]) -> Plot:
    bars = min(_MOST_BARS, max(len(loadings) for _, loadings in blocks.values()))
    figure, axes = panels(len(blocks), columns=2, height=1 + 0.18 * bars)
    for panel, colour, (name, (other, loadings)) in zip(axes, cycle(COLOURS), blocks.items()):
        shown = np.argsort(-np.abs(loadings))[:bars]
        panel.barh(range(len(shown)), loadings[shown], color=colour)
        panel.set_yticks(
            range(len(shown)), [shortened(analysis.data.members[name][at]) for at in shown]
        )
        panel.axvline(0, color=INK, linewidth=0.6)
        panel.set(title=f"{name}, with {other}", xlabel="Loading", ylim=(bars - 0.4, -0.6))
    return Plot("loadings", figure, "The traits that weigh most on each block's first axis.")
