"""Predicting new animals with a saved model."""

from typing import TYPE_CHECKING

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    InputError,
    Result,
    SavedModel,
    TraitTable,
    Tree,
    describe_unmatched,
    find_name,
    listing,
    match_names,
    taxonomy_of,
)
from traitwise.report import Report, Section, Table
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.posing import individuals_of
from traitwise_plugins.evaluation.scales import to_model_scale
from traitwise_plugins.studies.predict.estimates import Calibrator, filled, flag_counts, percent
from traitwise_plugins.studies.predict.saved import Recipe, unpack

if TYPE_CHECKING:
    from traitwise_plugins.studies.apply.options import ApplyOptions

_MOST_SPOKEN = 20


def apply(saved: SavedModel, options: "ApplyOptions", context: Context) -> Result:
    recipe, calibrator = unpack(saved)
    table = _read(options, recipe, calibrator, context)
    rows, spellings = _as_in_training(table, calibrator, context)
    given = calibrator.placement.given
    if options.tree is not None:
        given = _larger_tree(calibrator, context.tree(options.tree), context)
    _note_new_species(rows, calibrator.training, given, context)
    placement = _placed(calibrator, given, table, rows.index)
    calibrator = attrs.evolve(
        calibrator, placement=placement, level=options.level or calibrator.level
    )
    asked = Copies.of(rows, calibrator.targets)
    if calibrator.copies.repeated:
        column = options.individual or (
            recipe.individual_column if recipe.individual_column in table.frame else None
        )
        individuals = individuals_of(table, column)
        context.note(*individuals.findings)
        asked = Copies.of(rows, calibrator.targets, individuals.codes)
    completion = _fitted(saved, recipe, calibrator, context).complete(asked.merged, asked.targets)
    predictions = calibrator.predictions(asked, calibrator.gaps(asked, completion))
    predictions["species"] = np.array(table.species or [""] * len(rows))[predictions["row"] - 1]
    as_spelt = predictions.assign(trait=predictions["trait"].replace(spellings))
    tables = {"filled": filled(table.frame, as_spelt), "predictions": predictions}
    methods = (
        f"Traits were predicted by the saved {recipe.model} model, trained on "
        f"{len(calibrator.training):,} rows. Estimates are predictive medians, and their "
        f"{percent(calibrator.level)} intervals were calibrated on held-out errors in those rows."
    )
    sections = [Section("Estimates", [Table(predictions), *flag_counts(predictions)])]
    summary = {"model": recipe.model, "rows": len(rows), "filled_cells": len(predictions)}
    return Result(
        tables,
        summary,
        _verdicts(predictions, calibrator.level),
        lambda: Report("New animals", sections, methods),
    )


def _placed(
    calibrator: Calibrator, given: Tree | None, table: TraitTable, species: pd.Index
) -> Placement:
    """The training species and the new ones, on one tree."""
    taxonomy = calibrator.placement.taxonomy
    if taxonomy is not None and table.species:
        stated = taxonomy_of(table.frame, table.species)
        taxonomy = {r: {**stated.get(r, {}), **taxonomy.get(r, {})} for r in {*stated, *taxonomy}}
    return Placement.of(calibrator.training.index.append(species), given, taxonomy)


def _larger_tree(calibrator: Calibrator, tree: Tree, context: Context) -> Tree:
    if calibrator.placement.given is None:
        raise InputError("The model was fitted without a tree; leave out --tree, or fit it again.")
    names = calibrator.training.index.unique()
    placed = names[calibrator.placement.given.locate(names) >= 0]
    lost = placed[tree.locate(placed) < 0]
    if len(lost) > len(placed) / 2:
        raise InputError(
            f"The tree lacks most of the model's species ({listing(lost)}); give one that holds "
            "them as well as the new ones."
        )
    if len(lost):
        context.note(f"Training species that this tree lacks: {listing(lost)}.")
    return tree


def _read(
    options: "ApplyOptions", recipe: Recipe, calibrator: Calibrator, context: Context
) -> TraitTable:
    if options.table is not None:
        table = context.read(TraitTable, options.table)
        if (
            table.species is None
            and match_names([recipe.species_column], list(table.frame))[0] >= 0
        ):
            return context.read(TraitTable, options.table, species=recipe.species_column)
        return table
    known = [*calibrator.training, "species"]
    aliases = {recipe.species_column: "species"}
    animal = {
        aliases.get(k) or find_name(k, known, "column"): v for k, v in (options.set or {}).items()
    }
    return context.read(TraitTable, pd.DataFrame([animal]))


def _as_in_training(
    table: TraitTable, calibrator: Calibrator, context: Context
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with the training table's columns, types and scales; and its names for them."""
    training, given = calibrator.training, list(table.frame)
    places = zip(training, match_names(training, given), strict=True)
    spellings = {name: given[at] for name, at in places if at >= 0}
    if not spellings and table.species is None:
        raise InputError(f"The table has none of the model's columns: {listing(training, 30)}.")
    predictors = training.columns.drop(calibrator.targets)
    if absent := [name for name in predictors if name not in spellings]:
        others = [name for name in given if name not in (*spellings.values(), *table.labels)]
        context.note(*describe_unmatched(absent, others, "the model", "the input"))
    columns = {}
    for name, known in training.items():
        cells = table.frame.get(spellings.get(name), pd.Series(np.nan, table.frame.index))
        is_number = known.dtype.kind == "f"
        columns[name] = _numbers(cells, name) if is_number else _levels(cells, known, context)
    rows = pd.DataFrame(columns)
    if training.index.name == "species":
        rows.index = pd.Index(table.species or [""] * len(rows), name="species")
    return to_model_scale(rows, calibrator.logged), spellings


def _note_new_species(
    rows: pd.DataFrame, training: pd.DataFrame, tree: Tree | None, context: Context
) -> None:
    """A misspelt species would pass for a new one."""
    if rows.index.name == "species":
        tips = tree.tip_names if tree else ()
        known = [*filter(None, training.index.unique())]
        known += [tip for tip, at in zip(tips, match_names(tips, known), strict=True) if at < 0]
        given = [*filter(None, rows.index.unique())]
        if min(match_names(given, known), default=0) < 0:
            context.note(describe_unmatched(given, known, "the input", "the model")[0])


def _numbers(cells: pd.Series, name: str) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if (rows := np.flatnonzero(cells.notna() & ~np.isfinite(numbers))).size:
        raise InputError(
            f"{name} is {cells.iloc[rows[0]]!r} in row {rows[0] + 1}; give a number or none."
        )
    return numbers


def _levels(cells: pd.Series, known: pd.Series, context: Context) -> pd.Series:
    levels, given = list(known.dropna().unique()), cells.dropna().unique()
    texts = [f"{value:.15g}" if isinstance(value, float) else value for value in given]
    places = match_names(texts, levels)
    if unseen := [text for text, at in zip(texts, places, strict=True) if at < 0]:
        context.note(
            f"The model never saw {known.name} = {listing(unseen)}, and took it as a gap; it knows "
            f"{listing(levels)}."
        )
    matched = {value: levels[at] for value, at in zip(given, places, strict=True) if at >= 0}
    return cells.map(matched).astype(known.dtype)


def _fitted(
    saved: SavedModel, recipe: Recipe, calibrator: Calibrator, context: Context
) -> Completer:
    imputer = recipe.imputer and saved.component(recipe.imputer)
    transforms = list(map(saved.component, recipe.transforms))
    model = Pipeline.of(context, saved.component(recipe.model), imputer, transforms)
    unfitted = model.build(
        tree=calibrator.placement.tree, targets=calibrator.targets, random_state=recipe.seed
    )
    return unfitted.fit(calibrator.training)


def _verdicts(predictions: pd.DataFrame, level: float) -> list[str]:
    if not 0 < len(predictions) <= _MOST_SPOKEN:
        return [f"{len(predictions):,} gaps filled.", *flag_counts(predictions)]
    several = bool(predictions["row"].max() > 1)
    return [
        f"Row {line.row}, " * several
        + f"{line.trait} = {line.estimate:.4g} "
        + f"({percent(level)} interval {line.lower:.4g} to {line.upper:.4g})"
        + f" [{line.flags}]" * bool(line.flags)
        for line in predictions.itertuples()
    ]
