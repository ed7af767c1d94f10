"""Validating, filling and drawing the categorical targets."""

from collections.abc import Sequence
from functools import partial

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, Trees
from traitwise.report import Report
from traitwise_plugins.evaluation.schemes import Scheme, plan
from traitwise_plugins.evaluation.states import StatePipeline, as_written
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import validate
from traitwise_plugins.studies.predict import state_scores
from traitwise_plugins.studies.predict.folds import like_the_gaps, weighted_cells
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.state_draws import drawn_tables, fit_states
from traitwise_plugins.studies.predict.state_report import extended
from traitwise_plugins.studies.predict.state_tables import with_states


def add_states(
    result: Result, options: PredictOptions, context: Context, task: Task, trees: Trees | None
) -> Result:
    """The result for the numbers, with the task's categorical targets added to it."""
    model = _model(options, context, task)
    schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)
    cells, states = _validated(context, task, model, schemes), model.states
    jobs = [(task.tree, target) for target in states]
    fitted = context.run_folds(partial(fit_states, model, task.copies, options.seed), jobs, "Fits")
    fits = dict(zip(states, fitted, strict=True))
    accuracy = state_scores.accuracy(task, cells, fits)
    verdicts = list(state_scores.verdicts(task, accuracy))

    found = {target: fit.probabilities for target, fit in fits.items()}
    tables = with_states(result.tables, task.kinds, task.copies.table, found, options.level)
    for name, new in {"accuracy": accuracy, "metrics": state_scores.metrics(cells, model)}.items():
        tables[name] = pd.concat([tables.get(name), new], ignore_index=True)
    tables["confusion"] = pd.concat(state_scores.confusion(t, cells[t], states[t]) for t in states)
    tables["held_out_states"] = pd.concat(as_written(cells[t], states[t]) for t in states)
    if options.draws:
        tables |= drawn_tables(tables, options, context, task, model, trees, fits)

    def make_report() -> Report:
        report = extended(result.make_report(), task, model, schemes, cells, tables)
        return attrs.evolve(report, overview=[*report.overview, *verdicts])

    summary = {
        "model": result.summary.get("model", model.label),
        "state_model": model.label,
        "filled_cells": result.summary.get("filled_cells", 0) + accuracy["gaps"].sum(),
        "one_state_per_species": [target for target in states if model.by_species[target]],
        "expected_brier_skill": state_scores.expected_skill(accuracy),
    }
    return Result(tables, result.summary | summary, [*result.verdicts, *verdicts], make_report)


def _model(options: PredictOptions, context: Context, task: Task) -> StatePipeline:
    states = {target: task.kinds[target].states for target in task.targets}
    model = StatePipeline.choose(context, options.model, options.classifier, task.data, states)
    asked = context.registry.choose("model", options.model).label
    if options.classifier is None and model.label != asked:
        context.note(f"{asked} predicts only numbers; categories were left to {model.label}.")
    return model


def _validated(
    context: Context, task: Task, model: StatePipeline, schemes: Sequence[Scheme]
) -> dict[str, pd.DataFrame]:
    held_out, cells = validate(context, task, [model], schemes).held_out, {}
    for target in task.targets:
        own = [each for each in held_out if each.target == target]
        failed = [each for each in own if each.errors and (len(each.rows) or each.scheme.error)]
        if failed or not any(each.answers for each in own):
            first = (failed or own)[0]
            raise InputError(f"{model.label} failed under {first.scheme.label}: {first.errors[0]}")
        cells[target] = weighted_cells(task, target, [each for each in own if each.answers])
    return {target: frame.assign(model=model.label) for target, frame in cells.items()}
