"""The figures of ``predict``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise.report import COLOURS
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.drawing.sketch import WIDTH, Axis, Box, Sketch, shortened
from traitwise_plugins.studies.drawing.trees import TreeDrawing

_MOST_POINTS, _MOST_TIPS, _MOST_NAMES, _MOST_COLUMNS, _MOST_BARS = 1500, 1000, 90, 70, 6
_MEASURED, _FILLED = COLOURS[:2]
#: In `variances`, in pixels: a trait's line, and where the bars start and stop.
_LINE, _LEFT, _RIGHT = 19, 180, 360
_POSITIVE, _NEGATIVE = "#b2182b", "#2166ac"


def beside_the_tree(task: Task, traits: Sequence[str], predictions: pd.DataFrame) -> str:
    """Each species' median measurement or, where it has none, its median estimate and interval."""
    assert task.tree is not None
    tips = np.unique(task.tips[task.tips >= 0])
    tips = tips[:: -(-len(tips) // _MOST_TIPS)]
    tree, named = task.tree.prune(tips), len(tips) <= _MOST_NAMES
    tip_of_row = np.full(len(task.table.frame), -1)
    tip_of_row[task.copies.rows] = task.tips[task.copies.individuals]
    top, bottom = 46, 46 + (11 * len(tips) if named else 700)
    sketch, rows = Sketch(), Axis(-0.5, len(tips) - 0.5, top, bottom)
    sketch.legend({"measured": _MEASURED, "filled, with its interval": _FILLED})
    left, size = (280, 5) if named else (170, float(np.clip(700 / len(tips), 2.2, 4)))
    TreeDrawing(sketch, Box(4, top, left, bottom), tree, False, named=named).branches(widest=1)
    y, width = rows(np.arange(len(tips))), (WIDTH - left) / len(traits)
    for place, trait in enumerate(traits):
        measured = task.table.frame[trait].groupby(tip_of_row).median().reindex(tips)
        own = predictions[predictions["trait"] == trait]
        filled = own[["estimate", "lower", "upper"]].groupby(tip_of_row[own["row"] - 1]).median()
        estimates, lower, upper = filled.reindex(tips).mask(measured.notna(), axis=0).to_numpy().T
        start = left + place * width + 12
        x = Axis.around(
            [measured, lower, upper], start, start + width - 24, task.scale(trait) == "log"
        )
        sketch.text(start, top - 8, shortened(trait, int(width / 6.5)), size=12)
        sketch.lines(x(x.ticks()), top, x(x.ticks()), bottom, "#e6e9ec")
        sketch.lines(x(lower), y, x(upper), y, _FILLED, size / 4, opacity=0.45)
        sketch.dots(x(estimates), y, _FILLED, size)
        sketch.dots(x(measured), y, _MEASURED, size)
        sketch.x_axis(x, bottom + 2, task.table.units.get(trait, ""))
    sketch.height = bottom + 38
    return sketch.svg()


def _by_splitter(
    cells: pd.DataFrame, traits: Sequence[str], height: int
) -> tuple[Sketch, dict[str, str], list[Box]]:
    sketch, colours = Sketch(), dict(zip(cells["splitter"].unique(), COLOURS, strict=False))
    sketch.legend({f"{shortened(name, 30)} folds": colour for name, colour in colours.items()})
    return sketch, colours, sketch.panels(traits, height if len(traits) > 2 else 1.3 * height)


def observed_against_predicted(task: Task, traits: Sequence[str], held_out: pd.DataFrame) -> str:
    sketch, colours, boxes = _by_splitter(held_out, traits, 260)
    by_trait = held_out.groupby("trait")
    for box, trait in zip(boxes, traits, strict=True):
        cells, log = by_trait.get_group(trait), task.scale(trait) == "log"
        cells = cells.iloc[:: -(-len(cells) // _MOST_POINTS)]
        points: Floats = cells[["predicted", "observed"]].to_numpy()
        points = np.exp(points.clip(-300, 300)) if log else points
        x = Axis.around(points, box.left, box.right, log)
        y = Axis.around(points, box.bottom, box.top, log)
        sketch.lines(box.left, box.bottom, box.right, box.top)
        for name, colour in colours.items():
            predicted, observed = points[cells["splitter"] == name].T
            sketch.dots(x(predicted), y(observed), colour, 4 if len(points) < 400 else 2.6, 0.6)
        sketch.x_axis(x, box.bottom, "predicted")
        sketch.y_axis(y, box.left, "measured")
    return sketch.svg()


def gap_map(task: Task) -> str:
    """The share measured of each column, along the species in the tree's order."""
    measured = task.data.iloc[:, -_MOST_COLUMNS:].notna()
    order = np.lexsort((task.species, task.tips))
    count = min(len(order), 160)
    shares = measured.iloc[order].groupby(np.arange(len(order)) * count // len(order)).mean()
    sketch, edges = Sketch(14 * shares.shape[1] + 26), np.linspace(170, WIDTH - 4, count + 1)
    rows = 14 * np.arange(shares.shape[1]) + 8
    shades = np.ceil(4 * shares.to_numpy()) - ((shares > 0.75) & (shares < 1)).to_numpy() / 2
    for shade in np.unique(shades):
        at, column = np.nonzero(shades == shade)
        opacity = round(0.06 + 0.94 * shade / 4, 2)
        sketch.lines(
            edges[at],
            rows[column],
            edges[at + 1],
            rows[column],
            _MEASURED,
            12,
            opacity=opacity,
            shape_rendering="crispEdges",
        )
    for name, y in zip(shares, rows, strict=True):
        weight = "bold" if name in task.targets else "normal"
        sketch.text(164, y + 4, shortened(name), "end", font_weight=weight)
    label = f"{len(order):,} individuals" + ", in the order of the tree" * (task.tree is not None)
    sketch.text((170 + WIDTH) / 2, sketch.height - 8, label, "middle")
    return sketch.svg()


def error_by_species(task: Task, traits: Sequence[str], scores: pd.DataFrame) -> str:
    sketch, colours, boxes = _by_splitter(scores, traits, 190)
    by_trait = scores.sort_values("rmse").groupby("trait")
    for box, trait in zip(boxes, traits, strict=True):
        own = by_trait.get_group(trait)
        y = Axis(0, 1.04 * own["rmse"].max() or 1, box.bottom, box.top)
        for name, colour in colours.items():
            errors = own["rmse"][own["splitter"] == name][::-1]
            errors = errors[:: len(errors) // 300 + 1]
            sketch.dots(np.linspace(box.right, box.left + 4, len(errors)), y(errors), colour, 3.5)
        for place, name in enumerate(own["species"][::-1].unique()[:3]):
            label = shortened(name.replace("_", " "), 30)
            sketch.text(
                box.left + 8, box.top + 10 + 12 * place, label, size=10, font_style="italic"
            )
        sketch.lines(box.left, box.bottom, box.right, box.bottom)
        sketch.text((box.left + box.right) / 2, box.bottom + 16, "species, best to worst", "middle")
        sketch.y_axis(y, box.left, f"RMSE ({task.scale(trait)})")
    return sketch.svg()


def importance(traits: Sequence[str], increases: pd.DataFrame) -> str:
    sketch = Sketch()
    for box, trait in zip(sketch.panels(traits, 160, margin=120), traits, strict=True):
        top = increases[increases["trait"] == trait].nlargest(_MOST_BARS, "error_increase")
        percents = 100 * top["error_increase"].to_numpy()
        x, rows = (
            Axis(0, percents.max(initial=1), box.left, box.right),
            box.top + 8 + 16 * np.arange(len(top)),
        )
        sketch.lines(box.left, rows, x(percents), rows, _MEASURED, 11)
        for name, y in zip(top["predictor"], rows, strict=True):
            sketch.text(box.left - 5, y + 4, shortened(name, 19), "end")
        sketch.x_axis(x, box.bottom, unit="%")
    return sketch.svg()


def variances(shares: pd.DataFrame, pairs: pd.DataFrame | None) -> str:
    """A bar of each trait's variance by source, beside a grid of the correlations."""
    sketch, traits = Sketch(), list(shares.index)
    colours = dict(zip(shares, COLOURS, strict=False))
    sketch.legend(colours)
    y, x = sketch.height + 28 + _LINE * np.arange(len(traits)), Axis(0, 100, _LEFT, _RIGHT)
    for number, trait in enumerate(traits):
        label = shortened(trait, 22) + f" ({number + 1})" * (pairs is not None)
        sketch.text(_LEFT - 8, y[number] + 4, label, "end")
    for part, ends in (100 * shares.fillna(0).cumsum(axis=1)).items():
        sketch.lines(x(ends - 100 * shares[part]), y, x(ends), y, colours[part], _LINE - 5)
    sketch.x_axis(x, y[-1] + _LINE * 0.7, "share of variance", "%")
    sketch.height = y[-1] + _LINE + 34
    if pairs is not None:
        step = min(40, (WIDTH - _RIGHT - 30) / len(traits))
        across = _RIGHT + 24 + step * (np.arange(len(traits)) + 0.5)
        sketch.lines(across[0], y, across[-1], y, "#e6e9ec")
        sketch.lines(across, y[0], across, y[-1], "#e6e9ec")
        for number, place in enumerate(across):
            sketch.text(place, y[0] - 14, str(number + 1), "middle")
        for *names, value in pairs.itertuples(index=False):
            if set(names) <= set(traits):
                at, size = list(map(traits.index, names)), (_LINE - 2) * abs(value) ** 0.5
                colour = _POSITIVE if value > 0 else _NEGATIVE
                sketch.dots(across[at], y[at[::-1]], colour, size, round(0.3 + 0.7 * abs(value), 2))
    return sketch.svg()
