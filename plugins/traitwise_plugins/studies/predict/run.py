"""Validate, fit, fill."""

from functools import partial
from itertools import chain
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, Result, Trees, listing
from traitwise.report import Report
from traitwise_plugins.evaluation.completers import Completer, Completion
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import plan
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.predict import draws, importance, metrics, saved, verdicts
from traitwise_plugins.studies.predict.calibration import calibrate
from traitwise_plugins.studies.predict.estimates import PREDICTION_COLUMNS, Calibrator
from traitwise_plugins.studies.predict.folds import like_the_gaps, weighted_cells
from traitwise_plugins.studies.predict.learnt import learn
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.possible import filled, settled
from traitwise_plugins.studies.predict.report import report, with_kinds
from traitwise_plugins.studies.predict.species_means import species_means

_MOST_DRAWN_CELLS = 200_000_000


def run(options: PredictOptions, context: Context) -> Result:
    Pipeline.of(context.registry, options.model, options.imputer, options.transform)
    trees = None if options.tree is None else context.trees(options.tree)
    task = pose(options, context, trees[0] if trees else None, with_states=True)
    if options.draws * task.table.frame.size > _MOST_DRAWN_CELLS:
        raise InputError(f"--draws would write over {_MOST_DRAWN_CELLS:,} cells; ask for fewer.")
    if trees and len(trees) > 1:
        context.note(
            f"The file holds {len(trees):,} trees: estimates and scores use the reference tree, "
            "and any --draws are spread over them all."
        )
    if trees and options.draws:
        _require_same_species(task, trees, options.draws)
    numbers, categories = task.split()
    if numbers.targets:
        result, calibrator = _predict_numbers(options, context, numbers, trees)
    else:
        result, calibrator = _without_numbers(options, numbers)
    if categories.targets:
        from traitwise_plugins.studies.predict.states import add_states

        result = add_states(result, options, context, categories, trees)
    summary = {
        "rows": len(task.table.frame),
        "individuals": len(task.data),
        "targets": task.targets,
        "predictors": list(task.data.columns.drop(task.targets)),
        "kinds": {name: task.kinds.name(name) for name in task.kinds},
        "scales": {name: task.scale(name) for name in task.targets},
        "log_scale": task.logged,
        "level": options.level,
    }
    last = "The saved model, model.traitwise, contains the training data."
    return Result(
        result.tables,
        summary | result.summary,
        [*result.verdicts, *verdicts.left_with_gaps(task), last],
        lambda: with_kinds(result.make_report(), task),
        {"model.traitwise": saved.pack(options, calibrator, task).write},
    )


def _without_numbers(options: PredictOptions, task: Task) -> tuple[Result, Calibrator]:
    tables = {
        "filled": task.table.as_written(),
        "predictions": pd.DataFrame(columns=PREDICTION_COLUMNS),
    }
    calibrator = Calibrator(task.copies, task.kinds, task.placement, {}, options.level)
    return Result(tables, {"expected_rmse": {}}, [], lambda: Report("", [], "")), calibrator


def _predict_numbers(
    options: PredictOptions, context: Context, task: Task, trees: Trees | None
) -> tuple[Result, Calibrator]:
    model = choose_pipeline(context, options.model, options.imputer, options.transform)
    baseline = attrs.evolve(Pipeline.of(context.registry, "stepwise"), label="ols")
    models = [model] if model.label == baseline.label else [model, baseline]
    schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)
    everything = Fold.of(np.arange(len(task.data)), np.arange(0), len(task.data))
    inspected = [everything, *importance.folds_to_shuffle(schemes[0].folds)]
    inspect = partial(_inspect, task, options.seed)
    validation = validate(context, task, models, schemes, inspect, inspected)
    (fitted, completion, learnt), *shuffled = validation.inspections
    held_out = _held_out(task, models, validation.held_out)
    own = held_out[held_out["model"] == model.label]
    scored = [each for each in validation.held_out if each.answers]
    cells = {t: weighted_cells(task, t, [e for e in scored if e.target == t]) for t in task.targets}
    calibrations = {trait: calibrate(cells[trait]) for trait in task.targets}
    calibrator = Calibrator(task.copies, task.kinds, task.placement, calibrations, options.level)
    gaps = calibrator.gaps(task.copies, completion)
    predictions = settled(task.kinds, task.table.frame, calibrator.predictions(task.copies, gaps))
    accuracy = verdicts.accuracy(calibrator, cells, gaps)
    scores, by_species = metrics.score(held_out, task)
    stream = draws.draw(calibrator, fitted, completion, np.random.default_rng(options.seed))
    tables = {
        "filled": filled(task.table.as_written(), predictions),
        "predictions": predictions,
        "accuracy": accuracy,
        "metrics": scores,
        "species_means": species_means(calibrator, completion, stream, learnt.noise),
        "species_metrics": by_species[by_species["model"] == model.label].reset_index(drop=True),
        "held_out": own.drop(columns=["model", "spread", "alone"], errors="ignore").reset_index(
            drop=True
        ),
        "importance": importance.importance(task, shuffled),
        **learnt.tables,
    }
    if options.draws:
        tables |= _draws(options, context, task, trees, model, calibrator, fitted, completion)

    make_report = partial(report, task, model, schemes, tables, options.level)
    summary = {
        "model": model.label,
        "filled_cells": len(predictions),
        "expected_rmse": verdicts.expected_rmse(accuracy),
    }
    return Result(tables, summary, list(verdicts.verdicts(task, accuracy)), make_report), calibrator


def _inspect(task: Task, seed: int, fitted: Completer, tested: Ints) -> Any:
    """Of a fold's fit, what matters to it; of the whole table's, all that the outputs need."""
    if len(tested):
        return importance.shuffled_errors(task, seed, fitted, tested)
    return fitted, fitted.complete(None, task.targets), learn(task)


def _held_out(task: Task, models: list[Pipeline], held_out: list[HeldOut]) -> pd.DataFrame:
    """Every fold's cells, with the training mean as one more model."""
    scored, label = [each for each in held_out if len(each.rows)], models[0].label
    for each in held_out:
        if each.scheme.error or (each in scored and 0 in each.errors):
            raise InputError(f"{label} failed under {each.scheme.label}: {each.errors[0]}")
    if unscored := set(task.targets) - {each.target for each in scored}:
        raise InputError(
            f"No fold has {listing(sorted(unscored))} both to train on and to test; choose "
            "another --splitter, or other --targets."
        )
    cells = pd.concat(each.frame(at, models[at].label) for each in scored for at in each.answers)
    own = cells[(cells["model"] == label) & (label != "mean")]
    return pd.concat(
        [cells, own.assign(model="mean", predicted=own["baseline"])], ignore_index=True
    )


def _require_same_species(task: Task, trees: Trees, draws: int) -> None:
    names = task.data.index[~task.off_tree].unique()
    for at in np.unique(np.arange(draws) * len(trees) // draws)[1:].tolist():
        if len(lost := names[trees[at].locate(names) < 0]):
            raise InputError(
                f"Tree {at + 1:,} lacks species that the reference tree has ({listing(lost)}); "
                "give trees of the same species."
            )


def _draws(
    options: PredictOptions,
    context: Context,
    task: Task,
    trees: Trees | None,
    model: Pipeline,
    calibrator: Calibrator,
    fitted: Completer,
    completion: Completion,
) -> dict[str, pd.DataFrame]:
    """The draws asked for, dealt evenly over the trees, and which tree each is from."""
    dealt = np.arange(options.draws) * len(trees or [None]) // options.draws
    counts, tables = np.bincount(dealt).tolist(), {}
    drawn = draws.proper_draws(calibrator, fitted, completion, counts[0], [options.seed, 0])
    if trees is not None:
        tables["draw_trees"] = pd.DataFrame({"draw": np.arange(len(dealt)), "tree": dealt}) + 1
        others = [(trees[at], count, at) for at, count in enumerate(counts) if at and count]
        work = partial(draws.draw_on_tree, model, calibrator, options.seed)
        drawn += chain(*context.run_folds(work, others, "Trees"))
    rng = np.random.default_rng(options.seed)
    for number, values in enumerate(drawn, 1):
        tables[f"draws/draw_{number:03}"] = draws.drawn_table(
            calibrator, task.table.as_written(), values, rng
        )
    return tables
