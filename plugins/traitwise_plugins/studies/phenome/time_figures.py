"""The figures that run along time: rates on the tree and by lineage, and a character's history."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from traitwise import Floats, Histories, Tree
from traitwise.contracts import Timeline
from traitwise.report import COLOURS, GREY, INK, panels
from traitwise_methods import markov
from traitwise_plugins.studies.drawing.trees import TreeLayout, draw_tree
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.colours import RATES, rate_scale, state_colours
from traitwise_plugins.studies.phenome.figures import broken
from traitwise_plugins.studies.phenome.rates import RegionRates

_MOST_NAMES, _SHADES = 130, 64
#: Epochs are drawn in place of periods on a tree that spans fewer million years than this.
_SHORT = 100


def rates_on_tree(timeline: Timeline, ages: Ages, rates: Floats) -> Figure:
    """The tree coloured by rate."""
    figure, [axes] = panels(height=_height(timeline.tree, 0.1))
    _draw_rates(axes, timeline, ages, rates, scale := rate_scale(rates))
    label = f"Changes per {ages.unit}"
    key = figure.colorbar(ScalarMappable(scale, RATES), ax=axes, shrink=0.4, label=label)
    key.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    key.ax.yaxis.set_minor_locator(NullLocator())
    key.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure


def region(timeline: Timeline, ages: Ages, found: RegionRates) -> Figure:
    """A region's tree beside its lineages."""
    figure, [left, right] = panels(2, height=_height(timeline.tree, 0.075))
    _draw_rates(left, timeline, ages, found.rates.pieces, rate_scale(found.rates.pieces))
    left.set_title(found.region.name)
    right.set_box_aspect(0.8)
    _draw_lineages(right, timeline, ages, found.rates)
    return figure


def lineages(timeline: Timeline, ages: Ages, rates: markov.RateTables) -> Figure:
    """Every lineage's rate through time, and their mean."""
    figure, [axes] = panels(height=3.2)
    _draw_lineages(axes, timeline, ages, rates)
    return figure


def by_bin(ages: Ages, bins: pd.DataFrame) -> Figure:
    """The mean rate in each bin of time, in its interval."""
    figure, [axes] = panels(height=3.2)
    starts, ends = ages.flip(bins.age_start), ages.flip(bins.age_end)
    spread = bins.upper - bins.lower
    axes.bar(starts, spread, ends - starts, bins.lower, align="edge", color=COLOURS[0], alpha=0.25)
    axes.hlines(bins.rate, starts, ends, color=COLOURS[0], linewidth=2)
    axes.set(xlim=(0, ages.root - ages.youngest), ylim=(0, 1.12 * bins.upper.max() or 1))
    axes.set_ylabel(f"Changes per {ages.unit}")
    _age_axis(axes, ages)
    return figure


def history(histories: Histories, probabilities: Floats | None, ages: Ages) -> Figure:
    """One character's first map, with each ancestor's state probabilities as a pie."""
    tree, changes, [states] = histories.tree, histories.amalgamate(0), histories.states
    at_nodes = changes.phenotypes(np.zeros(0, dtype=np.int64))[0][:, 0]
    colours = to_rgba_array(state_colours(len(states)))
    figure, [axes] = panels(height=_height(tree, 0.11))
    layout = _tree(axes, tree, ages, colours[at_nodes[tree.parents]])
    # Each state runs on to the end of its branch, under any that follows it.
    nodes = np.append(np.arange(1, tree.n_nodes), changes.nodes)
    starts = np.append(tree.depths[tree.parents[1:]], changes.times)
    shown = colours[np.append(at_nodes[tree.parents[1:]], changes.states)]
    depths = np.column_stack([starts, tree.depths[nodes]])
    layout.lines(depths, layout.rows[nodes, None], shown, _width(layout))
    if probabilities is not None and tree.n_tips <= _MOST_NAMES:
        inner = np.flatnonzero(~tree.is_tip)
        layout.pies(inner, probabilities[inner], list(colours))
    keys = [Line2D([], [], color=colour, linewidth=3) for colour in colours]
    title = histories.names[0][:80]
    figure.legend(keys, [s[:30] for s in states], title=title, loc="outside upper center", ncols=6)
    return figure


def _height(tree: Tree, per_tip: float) -> float:
    return max(3.2, per_tip * tree.n_tips + 1) if tree.n_tips <= _MOST_NAMES else 7


def _width(layout: TreeLayout) -> float:
    return float(np.clip(0.45 * layout.spacing, 0.3, 2.2))


def _tree(axes: Axes, tree: Tree, ages: Ages, colours: Floats) -> TreeLayout:
    layout = draw_tree(axes, tree, colours, fan=False, names=tree.n_tips <= _MOST_NAMES)
    axes.set_axis_on()
    axes.set(yticks=[], ylim=(tree.n_tips - 0.3, -0.7 - ages.dated * 10 / layout.spacing))
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set_bounds(0, tree.height)
    _age_axis(axes, ages)
    return layout


def _age_axis(axes: Axes, ages: Ages) -> None:
    """Mark round ages on an axis of time from the root, and shade every other period."""
    ticks = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(ages.youngest, ages.root))
    ticks = ticks[(ticks >= ages.youngest) & (ticks <= ages.root * (1 + 1e-9))]
    axes.set_xticks(ages.flip(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_xlabel(ages.label)
    axes.grid(False)
    if not ages.dated:
        return
    height, across = ages.root - ages.youngest, float(np.ptp(axes.get_xlim()))
    inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    spans = markov.time_bins("epochs" if height < _SHORT else "periods")
    starts, ends = (ages.flip(spans[name]).clip(0, height) for name in ("age_start", "age_end"))
    for at in np.flatnonzero(ends > starts):
        axes.axvspan(starts[at], ends[at], color=GREY, alpha=0.06 + 0.1 * (at % 2), lw=0, zorder=0)
        name, letters = spans["bin"][at], int(18 * inches * (ends[at] - starts[at]) / across)
        if letters >= 4:
            label = name if len(name) <= letters else f"{name[: letters - 1].rstrip()}."
            place = (starts[at] + ends[at]) / 2, 0.997
            style: dict[str, Any] = {
                "size": 6.5,
                "ha": "center",
                "va": "top",
                "color": INK,
                "in_layout": False,
            }
            axes.text(*place, label, transform=axes.get_xaxis_transform(), **style)


def _draw_rates(
    axes: Axes, timeline: Timeline, ages: Ages, rates: Floats, scale: Normalize
) -> None:
    first = rates[timeline.firsts[:-1]].clip(scale.vmin or 0)
    layout = _tree(axes, timeline.tree, ages, np.asarray(RATES(scale(first))))
    depths = np.column_stack([timeline.starts, timeline.starts + timeline.lengths])
    lines = layout.place(depths, layout.rows[timeline.nodes, None])
    # Long paths are not snapped to pixels unless told, and their pieces then show as beads.
    _draw_lines(axes, lines, rates, scale, _width(layout)).set_snap(True)


def _draw_lineages(axes: Axes, timeline: Timeline, ages: Ages, found: markov.RateTables) -> None:
    rates, tree, mean = found.pieces, timeline.tree, found.by_time
    points = np.column_stack([timeline.starts + timeline.lengths / 2, rates])
    before = np.arange(len(rates)) - 1
    before[timeline.firsts[1:-1]] = timeline.firsts[tree.parents[1:] + 1] - 1
    joined = np.stack([points[before], points], axis=1)[before >= 0]
    _draw_lines(axes, joined, rates[before >= 0], rate_scale(rates), 0.8)
    times = (mean.start + mean.end) / 2
    axes.fill_between(times, mean.lower, mean.upper, color=GREY, alpha=0.3, linewidth=0, zorder=1)
    axes.plot(times, mean.rate, color=INK, linewidth=1.4, linestyle="--")
    top = 1.12 * max(rates.max(), min(mean.upper.max(), 2 * rates.max())) or 1
    axes.set(xlim=(0, tree.height), ylim=(0, top), ylabel=f"Changes per {ages.unit}")
    _age_axis(axes, ages)


def _draw_lines(
    axes: Axes, lines: Floats, rates: Floats, scale: Normalize, width: float
) -> LineCollection:
    # One broken line for each shade draws far faster than a line for each piece.
    shades = np.round(np.asarray(scale(np.maximum(rates, scale.vmin or 0))) * _SHADES) / _SHADES
    used = np.unique(shades)
    paths = [broken(lines[shades == shade]) for shade in used]
    collection = LineCollection(paths, colors=RATES(used), linewidths=width, rasterized=True)
    collection.set_capstyle("projecting")
    axes.add_collection(collection, autolim=False)
    return collection
