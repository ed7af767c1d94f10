"""Validate, fit, fill."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Result, Trees, listing
from traitwise_plugins.studies.predict import draws, folds, metrics, saved, verdicts
from traitwise_plugins.studies.predict.completion import fit_and_complete, species_of
from traitwise_plugins.studies.predict.estimates import Estimator, filled
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.trust import Trust
from traitwise_plugins.studies.prediction.models import Model, choose_model
from traitwise_plugins.studies.prediction.problem import Problem, pose

_MOST_DRAWN_CELLS = 200_000_000


def run(options: PredictOptions, context: Context) -> Result:
    model = choose_model(context, options.model, options.imputer, options.transform)
    trees = None if options.tree is None else context.trees(options.tree)
    problem = pose(options, context, trees[0] if trees else None)
    if options.draws * problem.table.frame.size > _MOST_DRAWN_CELLS:
        raise InputError(f"--draws would write over {_MOST_DRAWN_CELLS:,} cells; ask for fewer.")
    if trees and len(trees) > 1:
        context.note(
            f"The file holds {len(trees):,} trees: estimates and scores use the first, and any "
            "--draws are spread over them all."
        )
    models = {model.label: model}
    models.setdefault("ols", Model.of(context.registry, "ols", "species-mean"))
    planned = folds.plan(problem, options.splitter, context)
    work = partial(_perform, models, problem.data, problem.targets, problem.tree, options.seed)
    (fitted, completion), *outcomes = context.run_folds(work, [None, *planned], "Fitting")

    held_out = _held_out(problem, model.label, [part for parts, _ in outcomes for part in parts])
    own, species = held_out[held_out["model"] == model.label], species_of(problem.data)
    trusts = {
        trait: [Trust.of(cells, species, unmeasured) for unmeasured in (False, True)]
        for trait, cells in own.groupby("trait")
    }
    estimator = Estimator(problem.data, problem.targets, problem.logged, problem.tree, trusts)
    predictions = estimator.predictions(problem.data, completion)
    scores, by_species = metrics.score(held_out, problem)
    stream = draws.draw(estimator, fitted, completion, np.random.default_rng(options.seed))
    tables = {
        "filled": filled(problem.table.frame, predictions),
        "predictions": predictions,
        "metrics": scores,
        "species_means": draws.species_means(estimator, completion, stream),
        "species_metrics": by_species[by_species["model"] == model.label].reset_index(drop=True),
        "held_out": own.drop(columns=["model", "spread"]).reset_index(drop=True),
        "importance": metrics.importance([line for _, lines in outcomes for line in lines]),
    }
    for number, values in enumerate(_draws(options, context, model, estimator, trees, stream), 1):
        tables[f"draws/draw_{number:03}"] = draws.drawn_table(
            estimator, problem.table.frame, values
        )

    def make_report() -> Any:
        from traitwise_plugins.studies.predict.report import report

        return report(problem, model, planned, tables)

    summary = {
        "model": model.label,
        "rows": len(problem.data),
        "targets": problem.targets,
        "predictors": list(problem.data.columns.drop(problem.targets)),
        "log_scale": problem.logged,
        "filled_cells": len(predictions),
    }
    sentences = verdicts.verdicts(problem, model.label, scores, predictions)
    sentences.append("The saved model, model.traitwise, contains the training data.")
    packed = saved.pack(options, estimator)
    return Result(tables, summary, sentences, make_report, {"model.traitwise": packed.write})


def _perform(
    models: dict[str, Model],
    data: pd.DataFrame,
    targets: list[str],
    tree: Any,
    seed: int,
    fold: folds.Fold | None,
) -> Any:
    """A fold or, for None, the fit to the whole table, which so runs beside the folds."""
    if fold is None:
        return fit_and_complete(next(iter(models.values())), data, targets, tree, seed)
    return folds.hold_out(models, data, targets, tree, fold)


def _held_out(problem: Problem, label: str, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Every fold's cells, with the training mean as one more model."""
    scored = {part["trait"].iloc[0] for part in parts}
    if unscored := [trait for trait in problem.targets if trait not in scored]:
        raise InputError(
            f"No fold has {listing(unscored)} both to train on and to test; choose another "
            "--splitter, or other --targets."
        )
    cells = pd.concat(parts, ignore_index=True)
    if not np.isfinite(cells["predicted"][cells["model"] == label]).all():
        raise InputError(f"The model {label} left gaps or gave infinite values; choose another.")
    if label == "mean":
        return cells
    own = cells[cells["model"] == label]
    return pd.concat([cells, own.assign(model="mean", predicted=own["baseline"])])


def _draws(
    options: PredictOptions,
    context: Context,
    model: Model,
    estimator: Estimator,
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
    names = estimator.training.index.unique()
    placed = names[trees[0].locate(names) >= 0]
    for tree, *_, at in tasks:
        if len(lost := placed[tree.locate(placed) < 0]):
            raise InputError(
                f"Tree {at + 1:,} lacks species that the first has ({listing(lost)}); give trees "
                "of the same species."
            )
    others = context.run_folds(partial(draws.draw_on_tree, model, estimator), tasks, "Trees")
    return chain(islice(on_first_tree, counts[0]), *others)
