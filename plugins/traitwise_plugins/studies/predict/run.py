"""Validate, fit, fill."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Result, Trees, listing
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import plan
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.predict import draws, importance, metrics, saved, verdicts
from traitwise_plugins.studies.predict.calibration import GapCalibration
from traitwise_plugins.studies.predict.estimates import Calibrator, filled
from traitwise_plugins.studies.predict.folds import like_the_gaps
from traitwise_plugins.studies.predict.options import PredictOptions

_MOST_DRAWN_CELLS = 200_000_000


def run(options: PredictOptions, context: Context) -> Result:
    model = choose_pipeline(context, options.model, options.imputer, options.transform)
    trees = None if options.tree is None else context.trees(options.tree)
    task = pose(options, context, trees[0] if trees else None)
    if options.draws * task.table.frame.size > _MOST_DRAWN_CELLS:
        raise InputError(f"--draws would write over {_MOST_DRAWN_CELLS:,} cells; ask for fewer.")
    if trees and len(trees) > 1:
        context.note(
            f"The file holds {len(trees):,} trees: estimates and scores use the first, and any "
            "--draws are spread over them all."
        )
    baseline = attrs.evolve(Pipeline.of(context.registry, "ols", "species-mean"), label="ols")
    models = [model] if model.label == baseline.label else [model, baseline]
    schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)
    everything = Fold.of(np.arange(len(task.data)), np.arange(0), len(task.data))
    inspected = [everything, *importance.folds_to_shuffle(schemes[0].folds)]
    inspect = partial(_inspect, task, options.seed)
    validation = validate(context, task, models, schemes, inspect, inspected)
    (fitted, completion), *shuffled = validation.inspections
    held_out = _held_out(task, models, validation.held_out)
    own = held_out[held_out["model"] == model.label]
    calibrations = {
        trait: [GapCalibration.of(cells, task.species, unmeasured) for unmeasured in (False, True)]
        for trait, cells in own.groupby("trait")
    }
    calibrator = Calibrator(task.data, task.targets, task.logged, task.tree, calibrations)
    predictions = calibrator.predictions(task.data, completion)
    scores, by_species = metrics.score(held_out, task)
    stream = draws.draw(calibrator, fitted, completion, np.random.default_rng(options.seed))
    tables = {
        "filled": filled(task.table.frame, predictions),
        "predictions": predictions,
        "metrics": scores,
        "species_means": draws.species_means(calibrator, completion, stream),
        "species_metrics": by_species[by_species["model"] == model.label].reset_index(drop=True),
        "held_out": own.drop(columns=["model", "spread"]).reset_index(drop=True),
        "importance": importance.importance(task, shuffled),
    }
    for number, values in enumerate(_draws(options, context, model, calibrator, trees, stream), 1):
        tables[f"draws/draw_{number:03}"] = draws.drawn_table(calibrator, task.table.frame, values)

    def make_report() -> Any:
        from traitwise_plugins.studies.predict.report import report

        return report(task, model, schemes, tables)

    summary = {
        "model": model.label,
        "rows": len(task.data),
        "targets": task.targets,
        "predictors": list(task.data.columns.drop(task.targets)),
        "log_scale": task.logged,
        "filled_cells": len(predictions),
    }
    sentences = verdicts.verdicts(task, model.label, scores, predictions)
    sentences.append("The saved model, model.traitwise, contains the training data.")
    packed = saved.pack(options, calibrator)
    return Result(tables, summary, sentences, make_report, {"model.traitwise": packed.write})


def _inspect(task: Task, seed: int, fitted: Completer, tested: Ints) -> Any:
    """Of the fit to the whole table, itself and its completion; of a fold's, what matters to it."""
    if len(tested):
        return importance.shuffled_errors(task, seed, fitted, tested)
    return fitted, fitted.complete(None, task.targets)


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


def _draws(
    options: PredictOptions,
    context: Context,
    model: Pipeline,
    calibrator: Calibrator,
    trees: Trees | None,
    on_first_tree: Iterator[Floats],
) -> Iterator[Floats]:
    """The draws asked for, dealt evenly over the trees."""
    if trees is None or len(trees) == 1:
        return islice(on_first_tree, options.draws)
    dealt = np.arange(options.draws) * len(trees) // max(options.draws, 1)
    counts = np.bincount(dealt, minlength=1).tolist()
    tasks = [
        (trees[at], count, options.seed, at) for at, count in enumerate(counts) if at and count
    ]
    names = calibrator.training.index.unique()
    placed = names[trees[0].locate(names) >= 0]
    for tree, *_, at in tasks:
        if len(lost := placed[tree.locate(placed) < 0]):
            raise InputError(
                f"Tree {at + 1:,} lacks species that the first has ({listing(lost)}); give trees "
                "of the same species."
            )
    others = context.run_folds(partial(draws.draw_on_tree, model, calibrator), tasks, "Trees")
    return chain(islice(on_first_tree, counts[0]), *others)
