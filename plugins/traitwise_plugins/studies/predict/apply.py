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
    name_key,
    split_unit,
    taxonomy_of,
)
from traitwise.report import Report, Section, Table
from traitwise_plugins.evaluation.columns import about_strays
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.posing import individuals_of
from traitwise_plugins.evaluation.states import StatePipeline
from traitwise_plugins.studies.predict.estimates import (
    PREDICTION_COLUMNS,
    Calibrator,
    flag_counts,
    percent,
)
from traitwise_plugins.studies.predict.possible import filled, settled
from traitwise_plugins.studies.predict.saved import Recipe, unpack
from traitwise_plugins.studies.predict.state_tables import likeliest, with_states

if TYPE_CHECKING:
    from traitwise_plugins.studies.apply.options import ApplyOptions

_MOST_SPOKEN = 20


def apply(saved: SavedModel, options: "ApplyOptions", context: Context) -> Result:
    recipe, calibrator = unpack(saved, context.registry)
    units = {name: recipe.units.get(name, "") for name in calibrator.training}
    table = _read(options, recipe, calibrator, context)
    # Columns keep the user's spelling, unless their headings change with their units.
    given_names = list(table.frame)
    places = zip(units, match_names(units, given_names), strict=True)
    table = table.in_units(
        {given_names[at] if at >= 0 else name: units[name] for name, at in places}
    )
    context.note(*table.findings)
    rows, spellings = _as_in_training(table, recipe, calibrator, context)
    given = calibrator.placement.given
    if options.tree is not None:
        given = _larger_tree(calibrator, context.tree(options.tree), context)
    _note_new_species(rows, calibrator.training, given, context)
    placement = _placed(calibrator, given, table, rows.index)
    calibrator = attrs.evolve(
        calibrator, placement=placement, level=options.level or calibrator.level
    )
    asked = _copies(table, rows, options.individual, recipe, calibrator, context)
    predictions = pd.DataFrame(columns=PREDICTION_COLUMNS)
    if calibrator.targets:
        fitted = _fitted(saved, recipe, calibrator, context)
        gaps = calibrator.gaps(asked, fitted.complete(asked.merged, asked.targets))
        as_trained = table.frame.rename(columns={new: old for old, new in spellings.items()})
        predictions = settled(calibrator.kinds, as_trained, calibrator.predictions(asked, gaps))
    as_spelt = predictions.assign(trait=predictions["trait"].replace(spellings))
    tables = {"filled": filled(table.as_written(), as_spelt), "predictions": predictions}
    if recipe.categorical_targets:
        found = _states(saved, recipe, calibrator, asked, context)
        tables = with_states(tables, calibrator.kinds, rows, found, calibrator.level, spellings)
    for lines in (tables[name] for name in ("predictions", "probabilities") if name in tables):
        lines["species"] = np.array(table.species or [""] * len(rows))[
            lines["row"].to_numpy(int) - 1
        ]
    states = likeliest(tables.get("probabilities"))
    methods = (
        f"Traits were predicted by the saved {recipe.model} model, trained on "
        f"{len(calibrator.training):,} rows. Estimates are predictive medians, and their "
        f"{percent(calibrator.level)} intervals were calibrated on held-out errors in those rows."
    )
    sections = [Section("Estimates", [Table(predictions), *flag_counts(predictions)])] * bool(
        calibrator.targets
    )
    sections += [Section("Likeliest states", [Table(states)])] * bool(recipe.categorical_targets)
    summary = {
        "model": recipe.model,
        "rows": len(rows),
        "filled_cells": len(predictions) + len(states),
    }
    return Result(
        tables,
        summary,
        _verdicts(predictions, states, calibrator.level),
        lambda: Report("New animals", sections, methods),
    )


def _copies(
    table: TraitTable,
    rows: pd.DataFrame,
    column: str | None,
    recipe: Recipe,
    calibrator: Calibrator,
    context: Context,
) -> Copies:
    """Only a model that was trained on repeated individuals knows how their copies differ."""
    if not calibrator.copies.repeated:
        return Copies.of(rows, calibrator.targets)
    trained_on = recipe.individual_column if recipe.individual_column in table.frame else None
    individuals = individuals_of(table, column or trained_on)
    context.note(*individuals.findings)
    return Copies.of(rows, calibrator.targets, individuals.codes)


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
    bare = {name_key(split_unit(name)[0]) for name in known}
    # A name that differs from the model's only by its unit is matched when it is converted.
    aliases |= {name: name for name in options.set or {} if name_key(split_unit(name)[0]) in bare}
    animal = {
        aliases.get(k) or find_name(k, known, "column"): v for k, v in (options.set or {}).items()
    }
    return context.read(TraitTable, pd.DataFrame([animal]))


def _as_in_training(
    table: TraitTable, recipe: Recipe, calibrator: Calibrator, context: Context
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with the training table's columns, types and scales; and its names for them."""
    training, given = calibrator.training, list(table.frame)
    places = zip(training, match_names(training, given), strict=True)
    spellings = {name: given[at] for name, at in places if at >= 0}
    if not spellings and table.species is None:
        raise InputError(f"The table has none of the model's columns: {listing(training, 30)}.")
    table.require(spellings.values())
    predictors = training.columns.drop([*calibrator.targets, *recipe.categorical_targets])
    if absent := [name for name in predictors if name not in spellings]:
        others = [name for name in given if name not in (*spellings.values(), *table.labels)]
        context.note(*describe_unmatched(absent, others, "the model", "the input"))
    columns = {}
    for name, known in training.items():
        cells = table.frame.get(spellings.get(name), pd.Series(np.nan, table.frame.index))
        is_text = known.dtype.kind != "f"
        given_cells = _levels(cells, known, context) if is_text else cells.rename(name)
        columns[name] = (
            calibrator.kinds[name].encode(given_cells) if name in spellings else given_cells
        )
        if (columns[name].isna() & given_cells.notna()).any():
            context.note(about_strays(given_cells, columns[name]))
    rows = pd.DataFrame(columns)
    if training.index.name == "species":
        rows.index = pd.Index(table.species or [""] * len(rows), name="species")
    return rows, spellings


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
    return unfitted.fit(calibrator.training, calibrator.copies.merged_errors)


def _states(
    saved: SavedModel, recipe: Recipe, calibrator: Calibrator, asked: Copies, context: Context
) -> dict[str, pd.DataFrame]:
    """For each categorical target, the new rows by its states."""
    states = {target: calibrator.kinds[target].states for target in recipe.categorical_targets}
    specs = saved.component(recipe.model), recipe.classifier and saved.component(recipe.classifier)
    training = calibrator.copies
    model = StatePipeline.choose(context, *specs, training.merged, states)
    fitted = model.build(tree=calibrator.placement.tree, random_state=recipe.seed).fit(
        training.table
    )
    individuals = np.append(training.individuals, len(training.rows) + asked.individuals)
    return {
        target: fitted.predict(asked.table, target, individuals).probabilities[len(training.rows) :]
        for target in states
    }


def _verdicts(predictions: pd.DataFrame, states: pd.DataFrame, level: float) -> list[str]:
    if not 0 < (count := len(predictions) + len(states)) <= _MOST_SPOKEN:
        return [f"{count:,} gaps filled.", *flag_counts(predictions)]
    lines = [
        (
            line.row,
            f"{line.trait} = {line.estimate:.4g} "
            + f"({percent(level)} interval {line.lower:.4g} to {line.upper:.4g})"
            + f" [{line.flags}]" * bool(line.flags),
        )
        for line in predictions.itertuples()
    ]
    lines += [
        (line.row, f"{line.trait} = {line.state} (probability {line.probability:.0%})")
        for line in states.itertuples()
    ]
    several = max(row for row, _ in lines) > 1
    return [
        f"Row {row}, " * several + text for row, text in sorted(lines, key=lambda line: line[0])
    ]
