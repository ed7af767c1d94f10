"""The sections of a shape study's report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from traitwise import Bools, Floats
from traitwise.report import Block, Plot, Section, Table
from traitwise_methods.morphometrics import Morphospace, ShapeModel
from traitwise_methods.morphometrics.anova import size_columns
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch
from traitwise_plugins.studies.shape import figures
from traitwise_plugins.studies.shape.figures import Palette
from traitwise_plugins.studies.shape.questions import Questions
from traitwise_plugins.studies.shape.sample import Sample
from traitwise_plugins.studies.shape.wording import COMPARED, Tables

_MOST_PREDICTORS, _MOST_LEVELS, _MOST_PAIRS = 4, 8, 10
_COMPARISONS = {
    "disparity": ("Procrustes variance", "The mean squared distance from each group's own mean."),
    "rates": ("Rate, per coordinate and unit of branch length", "The net rate in each group."),
    "block_rates": (
        "Rate, per coordinate and unit of branch length",
        "The net rate in each block.",
    ),
}


def sections(
    sample: Sample,
    space: Morphospace,
    questions: Questions,
    model: ShapeModel | None,
    tables: Tables,
    sketch: ShapeSketch,
) -> list[Section]:
    """Those that have anything to show."""
    levels = model.design.levels if model else {}
    few = (column for column, own in levels.items() if len(own) <= _MOST_LEVELS)
    palette = Palette(sample.units.known.get(sample.group or next(few, None)))
    parts = {
        "Morphospace": [*_morphospace(sample, space, palette, sketch)],
        "What explains shape": [*_formula(questions, model, tables, palette, sketch)],
        "Disparity and rates": [*_comparisons(tables, palette)],
        "Symmetry and error": [*_errors(sample, tables, sketch)],
        "The specimens": [*_specimens(sample, tables, sketch)],
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def _morphospace(
    sample: Sample, space: Morphospace, palette: Palette, sketch: ShapeSketch
) -> Iterator[Block]:
    groups, mean = sample.units.known.get(palette.column), sample.units.aligned.mean
    tree = sample.trees[0] if sample.trees else None
    caption = f"The {sample.units.noun} on the first two principal components."
    if tree is not None:
        which = "reference tree" if len(sample.trees) > 1 else "tree"
        caption += f" The {which} runs through its ancestors, estimated under Brownian motion."
    if len(space.shares) > 1:
        yield Plot("morphospace", figures.morphospace(space, 0, groups, tree, palette), caption)
    changes = {
        f"{name}, {end}": (score - scores.mean()) * space.axes[:, at]
        for at, (name, scores) in enumerate(space.scores.iloc[:, :2].items())
        for end, score in (("lowest", scores.min()), ("highest", scores.max()))
    }
    yield sketch.changes("components", mean, changes, "The shapes at the ends of each axis.")
    yield Plot("scree", figures.scree(space), "Each component's share of the variation.")


def _formula(
    questions: Questions,
    model: ShapeModel | None,
    tables: Tables,
    palette: Palette,
    sketch: ShapeSketch,
) -> Iterator[Block]:
    if model is None:
        return
    order = "all the others" if questions.marginal else "those above it"
    formula, units = model.design.formula, questions.explained
    yield Table(tables["terms"], f"{formula.text.replace('`', '')}; each term after {order}.")
    if "pairwise" in tables:
        yield _pairs(tables["pairwise"], "Distances between groups' mean shapes.")
    mean = units.aligned.mean
    for number, column in enumerate(formula.columns[:_MOST_PREDICTORS], 1):
        if column not in model.design.levels:
            yield from _slope(questions, model, column, number, palette, sketch)
        elif len(means := model.means(column)) <= _MOST_LEVELS:
            changes = dict(zip(means.index, (means - means.mean()).to_numpy(), strict=True))
            others = ", with the other terms held alike" * (len(formula.terms) > 1)
            caption = f"The mean shape of each {column}{others}."
            yield sketch.changes(f"means-{number}", mean, changes, caption)


def _slope(
    questions: Questions,
    model: ShapeModel,
    column: str,
    number: int,
    palette: Palette,
    sketch: ShapeSketch,
) -> Iterator[Block]:
    """The regression scores of Drake and Klingenberg (2008), and the shapes at both ends."""
    units, formula = questions.explained, model.design.formula
    sizes = size_columns(formula, units.aligned.sizes, list(units.known))
    values = units.known.assign(**sizes)[column]
    is_size, mean = column in sizes, units.aligned.mean
    shown = pd.Series(units.aligned.sizes, name="Centroid size") if is_size else values
    ends = model.means(column, [values.min(), values.max()]).to_numpy()
    direction = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
    scores = (units.aligned.coordinates - mean).reshape(len(units), -1) @ direction

    def line(among: Bools) -> Floats:
        order = values[among].sort_values().index
        some = order[np.linspace(0, len(order) - 1, 12).astype(int)]
        fitted = model.means(column, values[some].tolist(), among) - mean.ravel()
        return np.column_stack([shown[some], fitted @ direction])

    groups = units.known.get(palette.column)
    lines: dict[object, Floats] = {None: line(np.ones(len(units), dtype=bool))}
    if groups is not None and groups.name in formula.columns:
        lines = {group: line((groups == group).to_numpy()) for group in groups.unique()}
    is_logged = is_size or any(
        v.column == column and "log" in v.transform for v in formula.variables
    )
    name = "allometry" if is_size else f"regression-{number}"
    figure = figures.regression(shown, scores, lines, groups, palette, is_logged)
    yield Plot(name, figure, f"Shape along the direction in which it changes with {column}.")
    titles = (f"Least {column} ({shown.min():.4g})", f"Greatest {column} ({shown.max():.4g})")
    changes = dict(zip(titles, ends - ends.mean(axis=0), strict=True))
    yield sketch.changes(f"{name}-shapes", mean, changes, f"The fitted shapes by {column}.")


def _comparisons(tables: Tables, palette: Palette) -> Iterator[Block]:
    for stem, (label, caption) in _COMPARISONS.items():
        if stem not in tables:
            continue
        if is_expected := "expected" in tables[stem]:
            caption += " The mark is what one process on this tree would give."
        colours = Palette(None) if stem == "block_rates" else palette
        figure = figures.by_group(tables[stem], COMPARED[stem][0], label, colours)
        yield Plot(stem.replace("_", "-"), figure, caption)
        if len(pairs := tables[f"{stem}_pairwise"]):
            yield _pairs(
                pairs,
                "Ratios, each tested against what is expected."
                if is_expected
                else "Ratios between pairs.",
            )


def _pairs(pairs: pd.DataFrame, caption: str) -> Table:
    if len(pairs) > 1:
        caption += " The clearest pairs come first, and the adjusted P allows for their number."
    return Table(pairs.sort_values("p_value", kind="stable"), caption, _MOST_PAIRS)


def _errors(sample: Sample, tables: Tables, sketch: ShapeSketch) -> Iterator[Block]:
    if (symmetry := sample.symmetry) is not None:
        yield Table(
            symmetry.table,
            "Side is directional asymmetry, and individual:side is fluctuating asymmetry.",
        )
        change = {"Directional asymmetry": symmetry.asymmetric.mean(axis=0)}
        caption = "The mean shape against its own symmetric part."
        yield sketch.changes("asymmetry", symmetry.symmetric.mean(axis=0), change, caption, 1)
    if "repeatability" in tables:
        yield Table(tables["repeatability"], "The share of the variance that is not error.")
        caption = "The standard deviation of replicates at each landmark."
        yield Plot("landmark-errors", figures.landmark_errors(tables["landmark_errors"]), caption)


def _specimens(sample: Sample, tables: Tables, sketch: ShapeSketch) -> Iterator[Block]:
    caption = "Every specimen's landmarks after superimposition, around their mean."
    yield sketch.scatter("aligned", sample.digitised.aligned.coordinates, caption)
    if len(tables["suspects"]):
        yield Table(tables["suspects"], "Specimens to check. All of them were analysed.")
