"""The figures of ``assign``."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from traitwise import Floats, listing
from traitwise.report import COLOURS, GREY, INK
from traitwise_methods.assignment import Assignment
from traitwise_plugins.studies.drawing.charts import Chart, panel
from traitwise_plugins.studies.drawing.rows import BAR, named_rows
from traitwise_plugins.studies.drawing.sketch import (
    MARKERS,
    Axis,
    Sketch,
)

#: The palette's last colour is black, which outlines the unknowns.
_GROUP_COLOURS = COLOURS[:-1]
#: The last two markers are those of the unknowns.
_MARKERS = MARKERS[:-2]
_MOST_LABELLED = 30
_MOST_TRAITS = 25


def group_colours(scores: pd.DataFrame) -> dict[str, str]:
    """Colours for the groups that get the most unknowns, and then for the largest."""
    counts = pd.DataFrame({name: scores[name].value_counts() for name in ("assigned", "group")})
    ranked = counts.fillna(0).sort_index().sort_values(["assigned", "group"], ascending=False)
    return dict(zip(sorted(ranked.index[: len(_GROUP_COLOURS)]), _GROUP_COLOURS, strict=False))


def discriminant_figure(found: Assignment, tables: Mapping[str, pd.DataFrame]) -> str:
    """References, and unknowns in the colours of their assigned groups."""
    collection, references = found.collection, found.references
    scores, factor = tables["discriminant_scores"], references.factor
    points = np.pad(scores.iloc[:, 3:5].to_numpy(), ((0, 0), (0, 1)))[:, :2]
    known, new, colours = *np.split(points, [len(references)]), group_colours(scores)
    groups = scores["group"].to_numpy()[: len(known)]
    unknowns = tables["assignments"].dropna(subset="assigned")
    levels = collection.levels[factor] if factor else ()
    shown = 0 < len(levels) <= len(_MARKERS)
    codes = references.confounders[factor] if factor and shown else np.zeros(len(references))
    layers = {"other groups": (known[~np.isin(groups, list(colours))], GREY, "circle", 4)}
    for group, colour in colours.items():
        for level in np.unique(codes[groups == group]).astype(int):
            label = group + (f", {levels[level]}" if shown else "")
            layers[label] = known[(groups == group) & (codes == level)], colour, _MARKERS[level], 7
    key = {name: (colour, marker) for name, (own, colour, marker, _) in layers.items() if len(own)}
    flagged = {"diamond": unknowns["flags"] == "", "cross": unknowns["flags"] == "atypical"}
    for label, marker in {"unknown": "diamond", "unknown, atypical": "cross"}.items():
        key |= {label: ("white", marker)} if flagged[marker].any() else {}

    sketch, box = panel(500)
    chart = Chart.around(sketch, sketch.key(box, key), points)
    for own, colour, marker, size in layers.values():
        chart.dots(own, colour, size, marker, opacity=0.55)
    for marker, rows in flagged.items():
        fills = [colours.get(group, GREY) for group in unknowns["assigned"][rows]]
        chart.dots(new[rows], fills, 9, marker, stroke=INK)
    if len(new) <= _MOST_LABELLED:
        chart.name(new, unknowns["id"].tolist())
    second = "Discriminant axis 2" if "LD2" in scores else "Variation within groups"
    chart.axes("Discriminant axis 1", second)
    return sketch.svg()


def error_figure(curves: pd.DataFrame, removed: Sequence[str], nested: float) -> str:
    """Inner error against the number of components, with and without each correction."""
    kinds, sketch = dict(list(curves.groupby("confounder_removed"))), Sketch()
    lines = {
        f"allometry {'removed' if own else 'kept'}": COLOURS[int(own)]
        for own in sorted(set(curves["allometry"]))
    }
    sketch.legend(lines | {"nested error (dashed)": GREY, "chosen (ringed)": INK})
    titles = [
        f"{listing(removed)} {'removed' if own else 'kept'}" if removed else "" for own in kinds
    ]
    top = 108 * max(curves["error_rate"].max(), nested, 0.05)
    for box, rows in zip(
        sketch.panels(titles, 290, columns=len(kinds)), kinds.values(), strict=True
    ):
        x = Axis.around([0, *rows["components"]], box.left, box.right)
        chart = Chart(sketch, x, Axis(0, top, box.bottom, box.top))
        points = np.column_stack([rows["components"], 100 * rows["error_rate"]])
        for allometry, own in rows.groupby("allometry").indices.items():
            chart.lines(points[own], COLOURS[bool(allometry)], 1.4)
            chart.dots(points[own], COLOURS[bool(allometry)], 3.5)
        if rows["chosen"].any():
            chart.lines([(x.low, 100 * nested), (x.high, 100 * nested)], stroke_dasharray="5 3")
            chart.dots(points[rows["chosen"]], "white", 13, fill_opacity=0, stroke=INK)
        sketch.x_axis(x, box.bottom, "Components", marks=x.marks(whole=True))
        sketch.y_axis(chart.y, box.left, "References assigned wrongly", "%")
    return sketch.svg()


def trait_figure(
    means: Floats, names: Sequence[str], colours: Mapping[str, str], traits: Sequence[str]
) -> str:
    """The coloured groups' means of the traits that differ most."""
    means = means[[names.index(name) for name in colours]]
    order = np.argsort(-means.std(axis=0))[:_MOST_TRAITS]
    sketch, box = panel(max(60 + BAR * len(order), 190))
    box = sketch.key(box, colours)
    label = "Group mean, in standard deviations of all the references"
    chart = named_rows(sketch, box, [traits[at] for at in order], means[:, order], label)
    rows = chart.y(np.arange(len(order)))
    sketch.lines(chart.x.start, rows, chart.x.stop, rows, opacity=0.3)
    for own, colour in zip(means[:, order], colours.values(), strict=True):
        sketch.dots(chart.x(own), rows, colour, 8)
    return sketch.svg()
