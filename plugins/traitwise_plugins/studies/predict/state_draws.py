"""Fitting and drawing the categorical targets, on each tree."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Kinds, Tree, Trees
from traitwise_methods import categories
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.states import StatePipeline
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict.options import PredictOptions


def drawn_tables(
    tables: Mapping[str, pd.DataFrame],
    options: PredictOptions,
    context: Context,
    task: Task,
    model: StatePipeline,
    trees: Trees | None,
    fits: Mapping[str, categories.StatePrediction],
) -> dict[str, pd.DataFrame]:
    """Each draw of the numbers, with the categories drawn in turn to suit it, on the same tree."""
    dealt = np.arange(options.draws) * len(trees or [None]) // options.draws
    jobs, drawn = [], dict[str, pd.DataFrame]()
    for at in np.unique(dealt).tolist():
        stems = [f"draws/draw_{number + 1:03}" for number in np.flatnonzero(dealt == at)]
        own = {stem: tables.get(stem, task.table.as_written()) for stem in stems}
        given = trees[at] if trees and at else None
        jobs.append(_Draws(at, own, given, None if at else fits))
    work = partial(_draw, model, task.copies, task.kinds, task.placement.taxonomy, options.seed)
    for done in context.run_folds(work, jobs, "Draws"):
        drawn |= done
    if trees:
        drawn["draw_trees"] = pd.DataFrame({"draw": np.arange(len(dealt)), "tree": dealt}) + 1
    return drawn


@attrs.frozen
class _Draws:
    """The tables to complete on one tree, which is needed only if it has no fits yet."""

    number: int
    tables: Mapping[str, pd.DataFrame]
    tree: Tree | None
    fits: Mapping[str, categories.StatePrediction] | None


def _draw(
    model: StatePipeline, copies: Copies, kinds: Kinds, taxonomy: Any, seed: int, job: _Draws
) -> dict[str, pd.DataFrame]:
    rng, fits = np.random.default_rng([seed, job.number, 1]), job.fits
    if fits is None:
        tree = Placement.of(copies.table.index, job.tree, taxonomy).tree
        fits = {
            target: fit_states(model, copies, seed, (tree, target)) for target in copies.targets
        }
    drawers = {target: categories.draw_states(fit, rng) for target, fit in fits.items()}
    tables = {stem: table.copy() for stem, table in job.tables.items()}
    for table in tables.values():
        data = kinds.encode(table[copies.table.columns]).set_axis(copies.table.index)
        for target, draw in drawers.items():
            data[target] = draw(data.drop(columns=target)).to_numpy()
            kind = kinds[target]
            table[target] = kind.decode(pd.Index(kind.states).get_indexer(data[target]))
    return tables


def fit_states(
    model: StatePipeline, copies: Copies, seed: int, job: tuple[Tree | None, str]
) -> categories.StatePrediction:
    """One target of the whole table, on one tree."""
    fitted = model.build(tree=job[0], random_state=seed).fit(copies.table)
    return fitted.predict(None, job[1], copies.individuals)
