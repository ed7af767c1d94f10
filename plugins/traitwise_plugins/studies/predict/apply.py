"""Predicting new animals with a saved model."""

from typing import Any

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
)
from traitwise.report import Report, Section, Table
from traitwise_plugins.studies.apply.options import ApplyOptions
from traitwise_plugins.studies.predict.completion import complete
from traitwise_plugins.studies.predict.estimates import Estimator, filled, flag_counts
from traitwise_plugins.studies.predict.saved import Recipe, unpack
from traitwise_plugins.studies.prediction.models import Model
from traitwise_plugins.studies.prediction.scales import to_model_scale

_MOST_SPOKEN = 20


def apply(saved: SavedModel, options: ApplyOptions, context: Context) -> Result:
    recipe, estimator = unpack(saved)
    if options.tree is not None:
        estimator = _on_tree(estimator, context.tree(options.tree), context)
    table = _read(options, recipe, estimator, context)
    rows, spellings = _as_in_training(table, estimator, context)
    _note_new_species(rows, estimator, context)
    fitted = _fitted(saved, recipe, estimator, context)
    predictions = estimator.predictions(rows, complete(fitted, rows, estimator.targets))
    predictions["species"] = np.array(table.species or [""] * len(rows))[predictions["row"] - 1]
    as_spelt = predictions.assign(trait=predictions["trait"].replace(spellings))
    tables = {"filled": filled(table.frame, as_spelt), "predictions": predictions}
    methods = (
        f"Traits were predicted by the saved {recipe.model} model, trained on "
        f"{len(estimator.training):,} rows. Estimates are predictive medians, and their 90% "
        "intervals were calibrated on the training table's held-out errors."
    )
    sections = [Section("Estimates", [Table(predictions), *flag_counts(predictions)])]
    summary = {"model": recipe.model, "rows": len(rows), "filled_cells": len(predictions)}
    return Result(
        tables, summary, _verdicts(predictions), lambda: Report("New animals", sections, methods)
    )


def _on_tree(estimator: Estimator, tree: Tree, context: Context) -> Estimator:
    if estimator.tree is None:
        raise InputError("The model was fitted without a tree; leave out --tree, or fit it again.")
    names = estimator.training.index.unique()
    placed = names[estimator.tree.locate(names) >= 0]
    lost = placed[tree.locate(placed) < 0]
    if len(lost) > len(placed) / 2:
        raise InputError(
            f"The tree lacks most of the model's species ({listing(lost)}); give one that holds "
            "them as well as the new ones."
        )
    if len(lost):
        context.note(f"Training species that this tree lacks: {listing(lost)}.")
    return attrs.evolve(estimator, tree=tree)


def _read(
    options: ApplyOptions, recipe: Recipe, estimator: Estimator, context: Context
) -> TraitTable:
    if options.table is not None:
        table = context.read(TraitTable, options.table)
        if (
            table.species is None
            and match_names([recipe.species_column], list(table.frame))[0] >= 0
        ):
            return context.read(TraitTable, options.table, species=recipe.species_column)
        return table
    known = [*estimator.training, "species"]
    aliases = {recipe.species_column: "species"}
    animal = {
        aliases.get(k) or find_name(k, known, "column"): v for k, v in (options.set or {}).items()
    }
    return context.read(TraitTable, pd.DataFrame([animal]))


def _as_in_training(
    table: TraitTable, estimator: Estimator, context: Context
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with the training table's columns, types and scales; and its names for them."""
    training, given = estimator.training, list(table.frame)
    places = zip(training, match_names(training, given), strict=True)
    spellings = {name: given[at] for name, at in places if at >= 0}
    if not spellings and table.species is None:
        raise InputError(f"The table has none of the model's columns: {listing(training, 30)}.")
    predictors = training.columns.drop(estimator.targets)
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
    return to_model_scale(rows, estimator.logged), spellings


def _note_new_species(rows: pd.DataFrame, estimator: Estimator, context: Context) -> None:
    """A misspelt species would pass for a new one."""
    if rows.index.name == "species":
        tips = estimator.tree.tip_names if estimator.tree else ()
        known = [*filter(None, estimator.training.index.unique())]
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


def _fitted(saved: SavedModel, recipe: Recipe, estimator: Estimator, context: Context) -> Any:
    imputer = recipe.imputer and saved.component(recipe.imputer)
    transforms = list(map(saved.component, recipe.transforms))
    model = Model.of(context, saved.component(recipe.model), imputer, transforms)
    unfitted = model.build(tree=estimator.tree, targets=estimator.targets, random_state=recipe.seed)
    return unfitted.fit(estimator.training)


def _verdicts(predictions: pd.DataFrame) -> list[str]:
    if not 0 < len(predictions) <= _MOST_SPOKEN:
        return [f"{len(predictions):,} gaps filled.", *flag_counts(predictions)]
    several = bool(predictions["row"].max() > 1)
    return [
        f"Row {line.row}, " * several
        + f"{line.trait} = {line.estimate:.4g} (90% interval {line.lower:.4g} to {line.upper:.4g})"
        + f" [{line.flags}]" * bool(line.flags)
        for line in predictions.itertuples()
    ]
