"""The figures of rates and of the morphospace."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from traitwise import Floats
from traitwise.contracts import Timeline
from traitwise.report import COLOURS, GREY, INK, log_axis, panels
from traitwise_plugins.studies.phenome.colours import RATES, TIMES, rate_scale
from traitwise_plugins.studies.phenome.rates import RegionRates

_MOST_LABELS, _SHADES = 130, 64
_TIME, _RATE = "Time from the root", "Changes per unit of time"


def labelled_tree(timeline: Timeline, found: RegionRates) -> Figure:
    """The tree coloured by rate, with its tips named if they fit."""
    tree, scale = timeline.tree, rate_scale(found[1].pieces)
    named = tree.n_tips <= _MOST_LABELS
    figure, [axes] = panels(height=max(3.0, 0.09 * tree.n_tips + 0.8) if named else 7)
    _draw_tree(axes, timeline, found[1].pieces, scale)
    for row, name in enumerate(tree.tip_names if named else ()):
        place = tree.depths[tree.tips[row]] + 0.01 * tree.height
        label = name.replace("_", " ")[:40]
        axes.text(place, row, label, size=6, va="center", style="italic", in_layout=False)
    axes.set_xlim(right=tree.height * (1.27 if named else 1.01))
    axes.spines["bottom"].set_bounds(0, tree.height)
    axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick <= 1.001 * tree.height])
    key = figure.colorbar(ScalarMappable(scale, RATES), ax=axes, shrink=0.4, label=_RATE)
    key.ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    key.ax.yaxis.set_minor_locator(NullLocator())
    key.ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure


def lineages(timeline: Timeline, found: RegionRates, beside_tree: bool) -> Figure:
    """Every lineage's rate through time, and their mean."""
    figure, (*left, axes) = panels(1 + beside_tree, height=3.2)
    rates, scale, tree = found[1].pieces, rate_scale(found[1].pieces), timeline.tree
    for each in left:
        _draw_tree(each, timeline, rates, scale)
        each.set_title(found[0].name)
    points = np.column_stack([timeline.starts + timeline.lengths / 2, rates])
    before = np.arange(len(rates)) - 1
    before[timeline.firsts[1:-1]] = timeline.firsts[tree.parents[1:] + 1] - 1
    joined = np.stack([points[before], points], axis=1)[before >= 0]
    _draw_lines(axes, joined, rates[before >= 0], scale, 0.8)
    mean = found[1].by_time
    times = (mean.start + mean.end) / 2
    axes.fill_between(times, mean.lower, mean.upper, color=GREY, alpha=0.25, linewidth=0, zorder=0)
    axes.plot(times, mean.rate, color=INK, linewidth=1.4, linestyle="--")
    top = 1.08 * max(rates.max(), min(mean.upper.max(), 2 * rates.max())) or 1
    axes.set(xlim=(0, tree.height), ylim=(0, top), xlabel=_TIME, ylabel=_RATE)
    return figure


def _broken(lines: Floats) -> Floats:
    return np.pad(lines, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)


def _draw_lines(axes: Axes, lines: Floats, rates: Floats, scale: Normalize, width: float) -> None:
    # One broken line for each shade draws far faster than a line for each piece.
    shades = np.round(np.asarray(scale(np.maximum(rates, scale.vmin or 0))) * _SHADES) / _SHADES
    used = np.unique(shades)
    paths = [_broken(lines[shades == shade]) for shade in used]
    collection = LineCollection(paths, colors=RATES(used), linewidths=width, rasterized=True)
    collection.set_capstyle("projecting")
    axes.add_collection(collection, autolim=False)


def _draw_tree(axes: Axes, timeline: Timeline, rates: Floats, scale: Normalize) -> None:
    tree = timeline.tree
    rows = tree.tip_ranges[:, 0].astype(float)
    for node in np.flatnonzero(~tree.is_tip)[::-1].tolist():
        *_, last = tree.children(node)
        rows[node] = (rows[node + 1] + rows[last]) / 2
    along, splits = rows[timeline.nodes], tree.depths[tree.parents[1:]]
    corners = [
        [timeline.starts, along, timeline.starts + timeline.lengths, along],
        [splits, rows[tree.parents[1:]], splits, rows[1:]],
    ]
    lines = np.vstack([np.column_stack(each) for each in corners]).reshape(-1, 2, 2)
    inches = axes.get_window_extent().height / axes.figure.dpi
    width = float(np.clip(40 * inches / tree.n_tips, 0.3, 2.2))
    _draw_lines(axes, lines, np.append(rates, rates[timeline.firsts[1:-1]]), scale, width)
    # Long paths are not snapped to pixels unless told, and their pieces then show as beads.
    axes.collections[-1].set_snap(True)
    axes.set(xlim=(-0.01 * tree.height, 1.01 * tree.height), ylim=(tree.n_tips, -1))
    axes.set(xlabel=_TIME, yticks=[])
    axes.spines["left"].set_visible(False)


def regions_compared(regions: pd.DataFrame) -> Figure:
    """Each region's mean rate per character, with its interval."""
    rows = regions[regions.rate > 0].sort_values("rate_per_character")
    figure, [axes] = panels(height=0.22 * len(rows) + 0.8)
    places = np.arange(len(rows))
    lower = rows.lower_per_character.clip(lower=rows.rate_per_character / 100)
    axes.hlines(places, lower, rows.upper_per_character, color=COLOURS[0])
    axes.plot(rows.rate_per_character, places, "o", markersize=4)
    names = [f"{name[:50]} ({n:,})" for name, n in zip(rows.region, rows.characters, strict=True)]
    axes.set_yticks(places, names)
    axes.set(xlabel="Changes per character and unit of time", ylim=(-0.6, len(rows) - 0.4))
    log_axis(axes, "x")
    return figure


def dated_morphospace(points: pd.DataFrame) -> Figure:
    """The phenotypes visited, coloured by when."""
    figure, [axes] = panels(height=5.2)
    places = points[["x", "y"]].to_numpy()
    steps = _broken(np.stack([places[points.previous[1:] - 1], places[1:]], axis=1))
    axes.plot(*steps.T, color=GREY, linewidth=0.3, rasterized=True, zorder=1)
    dated, size = points.sort_values("time"), np.clip(20_000 / len(points), 1.5, 16)
    dots = axes.scatter(dated.x, dated.y, size, dated.time, cmap=TIMES, linewidths=0, zorder=2)
    dots.set_rasterized(True)
    axes.plot(*places[0], "o", color=INK, markerfacecolor="none", markersize=9)
    axes.set(xlabel="Axis 1", ylabel="Axis 2")
    axes.set_aspect("equal", "datalim")
    figure.colorbar(dots, ax=axes, shrink=0.5, label=_TIME)
    return figure
