"""The figures that run along time: rates on the tree and by lineage, and a character's history."""

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import Floats, Histories, Ints, Tree
from traitwise.contracts import Timeline
from traitwise.report import COLOURS, GREY, INK
from traitwise_methods import markov
from traitwise_plugins.studies.drawing.charts import MARGIN, Chart, panel
from traitwise_plugins.studies.drawing.colours import state_colours
from traitwise_plugins.studies.drawing.sketch import (
    Axis,
    Box,
    Colours,
    Sketch,
    shortened,
    uncovered,
)
from traitwise_plugins.studies.drawing.trees import TreeDrawing
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.colours import rate_colours
from traitwise_plugins.studies.phenome.rates import RegionRates

_MOST_NAMES = 130
#: Epochs are drawn in place of periods on a tree that spans fewer million years than this.
_SHORT = 100
#: A lineage's curve has a point every so many pixels.
_STEP = 5


def rates_on_tree(timeline: Timeline, ages: Ages, rates: Floats) -> str:
    """The tree coloured by rate."""
    sketch, box = panel(_height(timeline.tree, 10))
    _draw_rates(sketch, attrs.evolve(box, left=16), timeline, ages, rates)
    rate_colours(rates).key(sketch, f"Changes per {ages.unit}")
    return sketch.svg()


def region(timeline: Timeline, ages: Ages, found: RegionRates) -> str:
    """A region's tree beside its lineages."""
    sketch = Sketch()
    left, right = sketch.panels([found.region.name, ""], _height(timeline.tree, 7.5), MARGIN)
    _draw_rates(sketch, attrs.evolve(left, left=16), timeline, ages, found.rates.pieces)
    right = attrs.evolve(right, top=max(right.top, right.bottom - 280))
    _draw_lineages(sketch, right, timeline, ages, found.rates)
    return sketch.svg()


def lineages(timeline: Timeline, ages: Ages, rates: markov.RateTables) -> str:
    """Every lineage's rate through time, and their mean."""
    sketch, box = panel(320)
    _draw_lineages(sketch, box, timeline, ages, rates)
    return sketch.svg()


def by_bin(ages: Ages, bins: pd.DataFrame) -> str:
    """The mean rate in each bin of time, in its interval."""
    # Other trees of a sample may reach bins that are older than the reference's root.
    if (oldest := bins.age_end.max()) >= ages.root:
        ages = attrs.evolve(ages, root=oldest + (oldest - ages.youngest) / 10)
    chart = _rate_chart(*panel(320), ages, bins.upper.max())
    spans = ages.flip(bins[["age_start", "age_end"]])
    for span, rate, lower, upper in zip(spans, bins.rate, bins.lower, bins.upper, strict=True):
        chart.band(span, lower, upper, COLOURS[0], 0.25)
        chart.lines([(time, rate) for time in span], COLOURS[0], 2.8)
    return chart.sketch.svg()


def history(histories: Histories, probabilities: Floats | None, ages: Ages) -> str:
    """One character's first map, with each ancestor's state probabilities as a pie."""
    tree, changes, [states] = histories.tree, histories.amalgamate(0), histories.states
    at_nodes = changes.phenotypes(np.zeros(0, dtype=np.int64))[0][:, 0]
    sketch, colours = Sketch(18), state_colours(len(states))
    sketch.text(8, 16, shortened(histories.names[0], 80), size=13)
    sketch.legend({shortened(s, 30): colour for s, colour in zip(states, colours, strict=True)})
    [box] = sketch.panels([""], _height(tree, 11), margin=16, columns=1)
    drawing = _tree(sketch, box, tree, ages, np.take(colours, at_nodes[tree.parents]))
    nodes = np.append(np.arange(1, tree.n_nodes), changes.nodes)
    starts = np.append(tree.depths[tree.parents[1:]], changes.times)
    shown = np.take(colours, np.append(at_nodes[tree.parents[1:]], changes.states))
    order = np.lexsort([starts, nodes])
    _paint(drawing, nodes[order], starts[order], shown[order])
    if probabilities is not None and tree.n_tips <= _MOST_NAMES:
        inner = np.flatnonzero(~tree.is_tip)
        drawing.pies(inner, probabilities[inner], colours)
    return sketch.svg()


def _height(tree: Tree, per_tip: float) -> float:
    return max(320, per_tip * tree.n_tips + 80) if tree.n_tips <= _MOST_NAMES else 700


def _tree(sketch: Sketch, box: Box, tree: Tree, ages: Ages, colours: Colours) -> TreeDrawing:
    below_periods = attrs.evolve(box, top=box.top + 14 * ages.dated)
    drawing = TreeDrawing(sketch, below_periods, tree, False, named=tree.n_tips <= _MOST_NAMES)
    _age_axis(sketch, attrs.evolve(box, right=drawing.depths(tree.height)[0]), ages)
    drawing.branches(colours)
    return drawing


def _paint(drawing: TreeDrawing, nodes: Ints, starts: Floats, colours: NDArray[np.str_]) -> None:
    """Stretches of branches, in order along each; one lasts until the next colour starts."""
    is_new = np.append(True, (nodes[1:] != nodes[:-1]) | (colours[1:] != colours[:-1]))
    nodes, starts, colours = nodes[is_new], starts[is_new], colours[is_new]
    ends = np.where(np.diff(nodes, append=-1), drawing.tree.depths[nodes], np.roll(starts, -1))
    width = float(np.clip(0.45 * drawing.spacing, 0.4, 3))
    drawing.lines(np.column_stack([starts, ends]), drawing.rows[nodes, None], colours, width)


def _age_axis(sketch: Sketch, box: Box, ages: Ages) -> None:
    """Mark round ages under a panel that runs from the root, and shade every other period."""
    axis = Axis(ages.youngest, ages.root, box.right, box.left)
    sketch.x_axis(axis, box.bottom, ages.label)
    if not ages.dated:
        return
    spans = markov.time_bins("epochs" if ages.root - ages.youngest < _SHORT else "periods")
    starts, ends = axis(spans["age_start"]), axis(spans["age_end"])
    for at in np.flatnonzero(ends > starts):
        middle, width = (starts[at] + ends[at]) / 2, ends[at] - starts[at]
        sketch.lines(middle, box.top, middle, box.bottom, GREY, width, opacity=(0.06, 0.16)[at % 2])
        if (letters := int(width / 5.5)) >= 4:
            name = spans["bin"][at]
            label = name if len(name) <= letters else f"{name[: letters - 1].rstrip()}."
            sketch.text(middle, box.top + 10, label, "middle", 9)


def _rate_chart(sketch: Sketch, box: Box, ages: Ages, most: float) -> Chart:
    """Rates against time from the root."""
    y = Axis(0, 1.12 * most or 1, box.bottom, box.top)
    _age_axis(sketch, box, ages)
    sketch.y_axis(y, box.left, f"Changes per {ages.unit}")
    return Chart(sketch, Axis(0, ages.root - ages.youngest, box.left, box.right), y)


def _draw_rates(sketch: Sketch, box: Box, timeline: Timeline, ages: Ages, rates: Floats) -> None:
    colours = rate_colours(rates)(rates)
    drawing = _tree(sketch, box, timeline.tree, ages, colours[timeline.firsts[:-1]])
    _paint(drawing, timeline.nodes, timeline.starts, colours)


def _draw_lineages(
    sketch: Sketch, box: Box, timeline: Timeline, ages: Ages, found: markov.RateTables
) -> None:
    rates, tree, mean = found.pieces, timeline.tree, found.by_time
    chart = _rate_chart(sketch, box, ages, max(rates.max(), min(mean.upper.max(), 2 * rates.max())))
    times = (mean.start + mean.end) / 2
    chart.band(times, mean.lower, mean.upper, GREY, 0.3)

    points = chart.pixels(np.column_stack([timeline.starts + timeline.lengths / 2, rates]))
    is_last = np.diff(timeline.nodes, append=-1) != 0
    kept = np.flatnonzero(is_last | (np.diff(points[:, 0] // _STEP, prepend=-1) != 0))
    nodes, before = timeline.nodes[kept], np.roll(kept, 1)
    is_first = timeline.nodes[before] != nodes
    before[is_first] = timeline.firsts[tree.parents[nodes[is_first]] + 1] - 1
    steps = np.stack([points[before], points[kept]], axis=1)[before >= 0]
    shown = uncovered(steps)
    colours = rate_colours(rates)(rates[kept[before >= 0][shown]])
    sketch.curves(steps[shown], colours, 1.1, stroke_linecap="round")
    chart.lines(np.column_stack([times, mean.rate]), INK, 2, stroke_dasharray="7 3")
