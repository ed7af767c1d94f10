"""The report of an integrate study."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from traitwise import Floats, phylo
from traitwise.report import (
    COLOURS,
    GREY,
    Block,
    Plot,
    Report,
    Section,
    Table,
)
from traitwise_methods.comparative.branch_rates import branch_scores
from traitwise_plugins.studies.drawing.charts import MARGIN, Chart
from traitwise_plugins.studies.drawing.colours import ColourScale
from traitwise_plugins.studies.drawing.rows import BAR, bars, named_rows
from traitwise_plugins.studies.drawing.sketch import (
    Axis,
    Box,
    Colours,
    Sketch,
)
from traitwise_plugins.studies.drawing.trees import DOTS, TreeDrawing, tree_through
from traitwise_plugins.studies.integrate import outputs
from traitwise_plugins.studies.integrate.analysis import IntegrationAnalysis
from traitwise_plugins.studies.integrate.wording import ALPHA, TESTS, methods

Pair = tuple[str, str]

_MOST_PAIRS = 6
_CROWD = 1000
_MOST_BARS = 20
_MOST_NAMED_TIPS = 80


def build_report(analysis: IntegrationAnalysis, tables: Mapping[str, pd.DataFrame]) -> Report:
    """Scores, the test, and what changes along each block's first axis."""
    pairs = sorted(analysis.axes, key=lambda pair: -analysis.found.pairs[pair].statistic)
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
    sketch = Sketch()
    *beside, box = sketch.panels(
        [""] * (tree is not None) + [_title(analysis, first)], 460, MARGIN, 1 + (tree is not None)
    )
    colours: Colours = COLOURS[0]
    caption = "Scores on the first partial least squares axes."
    if tree is not None:
        scores = analysis.axes[first].scores[0][:, 0]
        colours, named = ColourScale.around(scores)(scores), tree.n_tips <= _MOST_NAMED_TIPS
        whole = Box(8, 8, beside[0].right, sketch.height - 8)
        drawing = TreeDrawing(sketch, whole, analysis.found.given or tree, not named, DOTS, named)
        drawing.branches()
        drawing.dots(colours)
        caption += (
            " Each species has the same colour on the tree. Lines join the estimated ancestors, "
            "and r is that of the contrasts."
        )
    chart, points = _scatter(sketch, box, analysis, first, colours, 7)
    if len(points) <= _CROWD:
        chart.name(points, analysis.data.names)
    plots: list[Block] = [Plot("scores", sketch.svg(), caption)]
    if others:
        sketch = Sketch()
        boxes = sketch.panels([_title(analysis, pair) for pair in others], 300, MARGIN, columns=2)
        for box, pair in zip(boxes, others, strict=True):
            _scatter(sketch, box, analysis, pair, colours, 5)
        plots.append(Plot("other-scores", sketch.svg(), "The other pairs, in the same colours."))
    return plots


def _title(analysis: IntegrationAnalysis, pair: Pair) -> str:
    found = analysis.axes[pair]
    return f"r = {found.correlations[0]:.3f}; {found.shares[0]:.0%} of the squared covariance"


def _scatter(
    sketch: Sketch,
    box: Box,
    analysis: IntegrationAnalysis,
    pair: Pair,
    colours: Colours,
    size: float,
) -> tuple[Chart, Floats]:
    points = np.column_stack([scores[:, 0] for scores in analysis.axes[pair].scores])
    chart, many = Chart.around(sketch, box, points), len(points) > _CROWD
    if (tree := analysis.found.tree) is not None:
        nodes = phylo.sum_down(tree, tree.lengths[:, None] * branch_scores(tree, points)[0])
        chart.lines(tree_through(tree, nodes), GREY, 0.3 if many else 0.8)
    chart.dots(points, colours, 2.4 if many else size)
    chart.axes(f"{pair[0]}, axis 1", f"{pair[1]}, axis 1")
    return chart, points


def _null(analysis: IntegrationAnalysis) -> Plot:
    outcome = analysis.found.overall
    measures = outputs.measures(analysis)
    sketch, titles = Sketch(), [f"Observed {values[0]:.3f}" for values in measures.values()]
    boxes = sketch.panels(titles, 240, columns=len(titles))
    for box, (name, values) in zip(boxes, measures.items(), strict=True):
        _histogram(sketch, box, values[1:], values[0]).axes(name.replace("_", " "), "Resamples")
    both = ", for whichever of the two is the more extreme" if len(measures) > 1 else ""
    caption = (
        f"The observed value (line) among {analysis.permutations:,} {TESTS[analysis.test]}: "
        f"P = {outcome.p_value:.3g}{both}."
    )
    return Plot("null", sketch.svg(), caption)


def _spread(symbol: str, by_tree: pd.DataFrame) -> Plot:
    sketch, share = Sketch(), f"{(by_tree['p_value'] <= ALPHA).mean():.0%} at or below {ALPHA}"
    labels = {"statistic": symbol, "effect_size": "Effect size Z", "p_value": "P"}
    for box, (column, label) in zip(
        sketch.panels(["", "", share], 240), labels.items(), strict=True
    ):
        values, shown = by_tree[column].to_numpy(), (0, ALPHA) if column == "p_value" else ()
        _histogram(sketch, box, values, values[0], shown).axes(label, "Trees")
    caption = "The result on every tree; the line marks the reference tree."
    return Plot("trees", sketch.svg(), caption)


def _histogram(
    sketch: Sketch, box: Box, values: Floats, marked: float, shown: tuple[float, ...] = ()
) -> Chart:
    low, high = min(values.min(), marked, *shown), max(values.max(), marked, *shown)
    margin = 1e-3 * max(high - low, abs(high), 1e-6)
    bins = np.linspace(low - margin, high + margin, 51 if len(values) > 200 else 16)
    counts = np.histogram(values, bins)[0]
    y = Axis(0, 1.05 * counts.max() or 1, box.bottom, box.top)
    chart = Chart(sketch, Axis.around(bins, box.left, box.right), y)
    chart.band(bins.repeat(2)[1:-1], 0, counts.repeat(2), GREY, 1)
    chart.lines([(marked, 0), (marked, y.high)], COLOURS[1], 2)
    return chart


def _changes(analysis: IntegrationAnalysis, pairs: list[Pair]) -> list[Block]:
    """For every block, its first axis with the block that it is closest to."""
    data, plots, tabular = analysis.data, list[Block](), {}
    landmarks = {n: np.array(data.members[n], int) for n, b in data.blocks.items() if b.ndim == 3}
    if analysis.design.sketch is not None:
        used = np.sort(np.concatenate(list(landmarks.values())))
        sketch = analysis.design.sketch(data.whole.mean(axis=0).reshape(len(used), -1))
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
    most = min(_MOST_BARS, max(len(loadings) for _, loadings in blocks.values()))
    sketch, titles = Sketch(), [f"{name}, with {other}" for name, (other, _) in blocks.items()]
    boxes = sketch.panels(titles, 70 + BAR * most, MARGIN, min(len(blocks), 2))
    for box, colour, (name, (_, loadings)) in zip(boxes, cycle(COLOURS), blocks.items()):
        shown = np.argsort(-np.abs(loadings))[:most]
        names = [analysis.data.members[name][at] for at in shown] + [""] * (most - len(shown))
        bars(named_rows(sketch, box, names, [0, *loadings], "Loading"), loadings[shown], colour)
    return Plot("loadings", sketch.svg(), "The traits that weigh most on each block's first axis.")
