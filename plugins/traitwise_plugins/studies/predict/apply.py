"""Predicting new animals with a saved model."""

from typing import TYPE_CHECKING

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Result,
    SavedModel,
)
from traitwise.report import Report, Section, Table
from traitwise_methods import imputation
from traitwise_methods.imputation import Calibrator, Copies, Training
from traitwise_methods.imputation.estimates import flag_counts
from traitwise_methods.imputation.possible import unfilled
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.states import StatePipeline
from traitwise_plugins.studies.predict.new_rows import read_new_rows
from traitwise_plugins.studies.predict.saved import Recipe, unpack

if TYPE_CHECKING:
    from traitwise_plugins.studies.apply.options import ApplyOptions

_MOST_SPOKEN = 20


def apply(saved: SavedModel, options: "ApplyOptions", context: Context) -> Result:
    model = unpack(saved, context.registry)
    recipe, level = model.recipe, options.level or model.level
    new = read_new_rows(options, recipe, model.training, context)
    numbers, categories = attrs.evolve(model.training, placement=new.placement).split()

    as_trained = {spelling: name for name, spelling in new.spellings.items()}
    tables = unfilled(new.table.as_written().rename(columns=as_trained))
    if numbers.targets:
        asked = attrs.evolve(new.copies, targets=numbers.targets)
        fitted = _pipeline(saved, recipe, context).fit(numbers, recipe.seed)
        calibrator = Calibrator(numbers, model.calibrations, level)
        found = calibrator.predictions(asked, fitted.complete(asked.merged, asked.targets))
        tables = imputation.with_numbers(tables, numbers, found)
    if categories.targets:
        chances = _probabilities(saved, recipe, categories, new.copies, context)
        tables = imputation.with_states(tables, categories.kinds, new.copies.table, chances, level)

    tables["filled"] = tables["filled"].rename(columns=new.spellings)
    species = np.array(new.table.species or [""] * len(new.copies.rows))
    for name in tables.keys() - {"filled"}:
        tables[name]["species"] = species[tables[name]["row"].to_numpy(int) - 1]

    predictions = tables["predictions"][tables["predictions"]["trait"].isin(numbers.targets)]
    sections, states = [], pd.DataFrame()
    if numbers.targets:
        sections.append(Section("Estimates", [Table(predictions), *flag_counts(predictions)]))
    if categories.targets:
        states = imputation.likeliest(tables["probabilities"])
        sections.append(Section("Likeliest states", [Table(states)]))
    methods = (
        f"Traits were predicted by the saved {recipe.model} model, trained on "
        f"{len(numbers.data):,} rows. Estimates are predictive medians, and their "
        f"{100 * level:g}% intervals were calibrated on held-out errors in those rows."
    )
    count = len(predictions) + len(states)
    return Result(
        tables,
        {"model": recipe.model, "rows": len(species), "filled_cells": count},
        _verdicts(predictions, states, level),
        lambda: Report("New animals", sections, methods),
    )


def _pipeline(saved: SavedModel, recipe: Recipe, context: Context) -> Pipeline:
    imputer = recipe.imputer and saved.component(recipe.imputer)
    transforms = list(map(saved.component, recipe.transforms))
    return Pipeline.of(context, saved.component(recipe.model), imputer, transforms)


def _probabilities(
    saved: SavedModel, recipe: Recipe, training: Training, asked: Copies, context: Context
) -> dict[str, pd.DataFrame]:
    """For each categorical target, the new rows by its states."""
    states = {target: training.kinds[target].states for target in training.targets}
    specs = saved.component(recipe.model), recipe.classifier and saved.component(recipe.classifier)
    fitted = StatePipeline.choose(context, *specs, training.data, states).fit(training, recipe.seed)
    known = len(training.copies.rows)
    individuals = np.append(training.copies.individuals, known + asked.individuals)
    return {t: fitted.predict(asked.table, t, individuals).probabilities[known:] for t in states}


def _verdicts(predictions: pd.DataFrame, states: pd.DataFrame, level: float) -> list[str]:
    if not 0 < (count := len(predictions) + len(states)) <= _MOST_SPOKEN:
        return [f"{count:,} gaps filled.", *flag_counts(predictions)]
    lines = [
        (
            line.row,
            f"{line.trait} = {line.estimate:.4g} "
            + f"({100 * level:g}% interval {line.lower:.4g} to {line.upper:.4g})"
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
