"""The figures of ``assign``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from traitwise import Floats, listing
from traitwise.report import COLOURS, GREY, INK, panels
from traitwise_methods.morphometrics import canonical_axes
from traitwise_methods.morphometrics.subspaces import group_means
from traitwise_plugins.studies.assign.protocol import ReferenceCollection, Tuned
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.assign.sweeps import Rules
from traitwise_plugins.studies.assign.unknowns import Unknowns
from traitwise_plugins.studies.assign.variables import Variables
from traitwise_plugins.studies.drawing.labels import name_points

#: The palette's last colour is black, which the unknowns have.
_GROUP_COLOURS = COLOURS[:-1]
_MARKERS = "o^svP<>"
_MOST_LABELLED = 30
_MOST_TRAITS = 25
_RASTER_FROM = 2000


def discriminant_figure(
    collection: ReferenceCollection,
    references: References,
    rules: Rules,
    tuned: Tuned,
    unknowns: Unknowns,
    flags: Sequence[str],
) -> Figure:
    """References and unknowns on the axes that best separate the group-by-sex cells."""
    known, new, titles = _discriminant_scores(references, rules, tuned, unknowns.variables)
    figure, [axes] = panels(width=7.6, height=4.8)
    factor = references.factor
    levels = collection.levels[factor] if factor else ()
    shown = 0 < len(levels) <= len(_MARKERS)
    codes = references.confounders[factor] if factor and shown else np.zeros(len(references))
    coloured = _largest_groups(references)
    if len(rest := known[~np.isin(references.groups, coloured)]):
        axes.scatter(rest[:, 0], rest[:, 1], s=8, c=GREY, label="other groups", rasterized=True)
    for group, colour in zip(coloured, _GROUP_COLOURS, strict=False):
        for level in np.unique(codes[references.groups == group]).astype(int):
            rows = (references.groups == group) & (codes == level)
            label = collection.group_names[group] + (f", {levels[level]}" if shown else "")
            axes.scatter(
                known[rows, 0], known[rows, 1], s=26, c=colour, marker=_MARKERS[level],
                alpha=0.6, linewidths=0,
                label=label, rasterized=len(known) > _RASTER_FROM,
            )  # fmt: skip
    for flag, marker, label in (("", "D", "unknown"), ("atypical", "X", "unknown, atypical")):
        if (rows := np.array(flags) == flag).any():
            axes.scatter(
                new[rows, 0], new[rows, 1], s=34, marker=marker, label=label,
                edgecolors=INK, linewidths=0.9, facecolors=INK if flag else "none",
                rasterized=len(new) > _RASTER_FROM,
            )  # fmt: skip
    if len(new) <= _MOST_LABELLED:
        name_points(axes, new, unknowns.names)
    axes.set(xlabel=titles[0], ylabel=titles[1])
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


def shape_figure(collection: ReferenceCollection, references: References) -> tuple[Figure, int]:
    """Each group's mean shape as offsets from the mean of all, and how much they are magnified."""
    groups = _largest_groups(references)
    dimensions = collection.measured.shape[2]
    means = group_means(references.values, references.groups).reshape(
        len(collection.group_names), -1, dimensions
    )
    centre = means.mean(axis=0)
    offsets = means - centre
    reach = 0.08 * np.ptp(centre, axis=0).max() / max(np.abs(offsets[groups]).max(), 1e-9)
    factor = max(int(float(f"{reach:.1g}")), 1)
    views = [(0, 1), (0, 2), (1, 2)][: 1 if dimensions == 2 else 3]
    figure, axes_list = panels(len(views), columns=2, height=3.8 if dimensions == 2 else 3)
    for axes, (across, up) in zip(axes_list, views, strict=True):
        start = centre[:, [across, up]]
        axes.scatter(start[:, 0], start[:, 1], s=6, c=GREY, label="mean of the groups")
        for group, colour in zip(groups, _GROUP_COLOURS, strict=False):
            end = start + factor * offsets[group][:, [across, up]]
            strokes = np.stack([start, end, np.full_like(end, np.nan)], axis=1).reshape(-1, 2)
            axes.plot(*strokes.T, color=colour, linewidth=0.8)
            axes.scatter(end[:, 0], end[:, 1], s=10, c=colour, label=collection.group_names[group])
        if len(centre) <= 2 * _MOST_LABELLED and across + up == 1:
            for number, point in enumerate(start, 1):
                axes.annotate(str(number), point, (3, 3), textcoords="offset points", fontsize=6)
        axes.set(aspect="equal", xticks=[], yticks=[], xlabel="xyz"[across], ylabel="xyz"[up])
    _legend(figure, axes_list[0])
    return figure, factor


def trait_figure(
    collection: ReferenceCollection, references: References, traits: Sequence[str]
) -> Figure:
    """Each group's mean of the traits that differ most."""
    groups = _largest_groups(references)
    means = group_means(references.values, references.groups)
    order = np.argsort(means[groups].std(axis=0))[-_MOST_TRAITS:]
    figure, [axes] = panels(width=7.6, height=1.6 + 0.2 * len(order))
    for group, colour in zip(groups, _GROUP_COLOURS, strict=False):
        axes.scatter(
            means[group, order], range(len(order)), c=colour, label=collection.group_names[group]
        )
    axes.set_yticks(range(len(order)), [traits[at][:40] for at in order])
    axes.grid(axis="y", color=GREY, alpha=0.3)
    axes.set_xlabel("Group mean, in standard deviations of all the references")
    _legend(figure, axes)
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, [label[:40] for label in labels], loc="outside right upper")


def _largest_groups(references: References) -> list[int]:
    sizes = np.bincount(references.groups)
    return sorted(np.argsort(-sizes, kind="stable")[: len(_GROUP_COLOURS)].tolist())


def _discriminant_scores(
    references: References, rules: Rules, tuned: Tuned, others: Variables
) -> tuple[Floats, Floats, list[str]]:
    """Two axes for the references and the unknowns, with the confounders left in."""
    components = rules.steps.fit(references, tuned.chosen.allometry, remove=False)
    known, new = components.known, components.scores(others.values, others.log_sizes)
    cells = np.unique(references.cells, return_inverse=True)[1]
    count = int(cells.max()) + 1
    k = min(
        max(min(tuned.k + len(references.confounders), (len(cells) - count) // 2), 2),
        known.shape[1],
    )
    turns, shares = canonical_axes(known[:, :k], cells)
    turns = np.pad(turns[:, :2], ((0, 0), (0, max(2 - k, 0))))
    titles = [
        f"Discriminant axis {at + 1} ({shares[at]:.0%} of the separation)"
        if at < min(count - 1, k)
        else "Variation within groups"
        for at in range(2)
    ]
    return known[:, :k] @ turns, new[:, :k] @ turns, titles
