"""The figures of ``assign``."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from traitwise import Floats, listing
from traitwise.report import COLOURS, GREY, INK, panels
from traitwise_plugins.studies.assign.protocol import ReferenceCollection
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.drawing.labels import name_points, shortened

#: The palette's last colour is black, which outlines the unknowns.
_GROUP_COLOURS = COLOURS[:-1]
_MARKERS = "o^svP<>"
_MOST_LABELLED = 30
_MOST_TRAITS = 25
_RASTER_FROM = 2000


def group_colours(scores: pd.DataFrame) -> dict[str, str]:
    """Colours for the groups that get the most unknowns, and then for the largest."""
    counts = pd.DataFrame({name: scores[name].value_counts() for name in ("assigned", "group")})
    ranked = counts.fillna(0).sort_index().sort_values(["assigned", "group"], ascending=False)
    return dict(zip(sorted(ranked.index[: len(_GROUP_COLOURS)]), _GROUP_COLOURS, strict=False))


def discriminant_figure(
    collection: ReferenceCollection, references: References, tables: Mapping[str, pd.DataFrame]
) -> Figure:
    """References, and unknowns in the colours of their assigned groups."""
    scores, factor = tables["discriminant_scores"], references.factor
    points = np.pad(scores.iloc[:, 3:5].to_numpy(), ((0, 0), (0, 1)))[:, :2]
    known, new, colours = *np.split(points, [len(references)]), group_colours(scores)
    groups, unknowns = (
        scores["group"].to_numpy()[: len(known)],
        tables["assignments"].dropna(subset="assigned"),
    )
    figure, [axes] = panels(width=8.4, height=5)
    levels = collection.levels[factor] if factor else ()
    shown = 0 < len(levels) <= len(_MARKERS)
    codes = references.confounders[factor] if factor and shown else np.zeros(len(references))
    style: dict[str, Any] = {"rasterized": len(points) > _RASTER_FROM, "linewidths": 0}
    if len(rest := known[~np.isin(groups, list(colours))]):
        axes.scatter(rest[:, 0], rest[:, 1], s=8, c=GREY, label="other groups", **style)
    for group, colour in colours.items():
        for level in np.unique(codes[groups == group]).astype(int):
            label = group + (f", {levels[level]}" if shown else "")
            x, y = known[(groups == group) & (codes == level)].T
            axes.scatter(
                x, y, s=26, c=colour, marker=_MARKERS[level], alpha=0.5, label=label, **style
            )
    style |= {"s": 40, "edgecolors": INK, "linewidths": 0.9}
    for flag, marker, label in (("", "D", "unknown"), ("atypical", "X", "unknown, atypical")):
        if (rows := (unknowns["flags"] == flag).to_numpy()).any():
            fills = [colours.get(group, GREY) for group in unknowns["assigned"][rows]]
            axes.scatter(new[rows, 0], new[rows, 1], marker=marker, c=fills, **style)
            axes.scatter([], [], marker=marker, c="white", label=label, **style)
    if len(new) <= _MOST_LABELLED:
        name_points(axes, new, unknowns["id"].tolist())
    second = "Discriminant axis 2" if "LD2" in scores else "Variation within groups"
    axes.set(xlabel="Discriminant axis 1", ylabel=second)
    _legend(figure, axes)
    return figure


def error_figure(curves: pd.DataFrame, removed: Sequence[str], nested: float) -> Figure:
    """Inner error against the number of components, with and without each correction."""
    kinds = list(curves.groupby("confounder_removed"))
    figure, axes_list = panels(len(kinds), height=3)
    for axes, (is_removed, rows) in zip(axes_list, kinds, strict=True):
        for allometry, curve in rows.groupby("allometry"):
            axes.plot(
                curve["components"], curve["error_rate"], ".-", markersize=4, linewidth=1,
                color=COLOURS[int(allometry)],
                label="allometry removed" if allometry else "allometry kept",
            )  # fmt: skip
        if len(chosen := rows[rows["chosen"]]):
            axes.axhline(nested, color=GREY, linestyle="--", linewidth=1, label="nested error")
            axes.scatter(
                chosen["components"], chosen["error_rate"], s=90, facecolors="none",
                edgecolors=INK, label="chosen", zorder=3, clip_on=False,
            )  # fmt: skip
        if removed:
            axes.set_title(f"{listing(removed)} {'removed' if is_removed else 'kept'}")
        top = 1.08 * max(curves["error_rate"].max(), nested, 0.05)
        axes.set(xlabel="Components", ylim=(0, top))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.1 else 1))
    axes_list[0].set_ylabel("References assigned wrongly")
    _legend(figure, axes_list[-1])
    return figure


def trait_figure(
    means: Floats, names: Sequence[str], colours: Mapping[str, str], traits: Sequence[str]
) -> Figure:
    """The coloured groups' means of the traits that differ most."""
    groups = [names.index(name) for name in colours]
    order = np.argsort(means[groups].std(axis=0))[-_MOST_TRAITS:]
    figure, [axes] = panels(width=7.6, height=1.6 + 0.2 * len(order))
    for group, colour in zip(groups, colours.values(), strict=True):
        axes.scatter(means[group, order], range(len(order)), c=colour, label=names[group])
    axes.set_yticks(range(len(order)), [shortened(traits[at]) for at in order])
    axes.grid(axis="y", color=GREY, alpha=0.3)
    axes.set_xlabel("Group mean, in standard deviations of all the references")
    _legend(figure, axes)
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, [shortened(label) for label in labels], loc="outside right upper")
