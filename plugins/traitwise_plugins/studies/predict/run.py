"""Pose the task; validate and fit a model of each part of it; fill, score and draw."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from traitwise import Context, Result
from traitwise_methods.imputation.possible import unfilled
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict import draws, saved
from traitwise_plugins.studies.predict.numbers import Numbers
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.part import Part
from traitwise_plugins.studies.predict.report import report, verdicts


def run(options: PredictOptions, context: Context) -> Result:
    # A misspelt component is refused before a large table is read.
    Pipeline.of(context.registry, options.model, options.imputer, options.transform)
    trees = None if options.tree is None else context.trees(options.tree)
    task = pose(options, context, trees[0] if trees else None, with_states=True)
    draws.check(options.draws, task, trees, context)

    parts = [part.learn(own, options, context) for part, own in _divided(task)]

    tables = unfilled(task.table.as_written())
    for part in parts:
        tables = part.fill(tables)
    tables |= _stacked(part.tables() for part in parts)
    tables |= draws.tables(options.draws, task, trees, parts, context)
    return Result(
        tables,
        _summary(task, parts, tables["filled"]),
        verdicts(task, parts),
        partial(report, task, parts, tables),
        {"model.traitwise": saved.pack(options, task, parts[0].calibrations).write},
    )


def _divided(task: Task) -> Iterator[tuple[type[Part], Task]]:
    """The only place where numbers and categories part ways."""
    numbers, categories = task.split()
    if numbers.targets:
        yield Numbers, numbers
    if categories.targets:
        from traitwise_plugins.studies.predict.states import States

        yield States, categories


def _stacked(parts: Iterable[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Tables of the same name, one under the other."""
    stacked: dict[str, pd.DataFrame] = {}
    for tables in parts:
        for name, table in tables.items():
            stacked[name] = pd.concat([stacked.get(name), table], ignore_index=True)
    return stacked


def _summary(task: Task, parts: Sequence[Part], filled: pd.DataFrame) -> dict[str, Any]:
    before, after = (table[task.targets].count().sum() for table in (task.table.frame, filled))
    summary = {
        "rows": len(filled),
        "individuals": len(task.data),
        "targets": task.targets,
        "predictors": task.predictors,
        "kinds": {name: task.kinds.name(name) for name in task.kinds},
        "scales": {name: task.scale(name) for name in task.targets},
        "log_scale": task.kinds.logged(),
        "level": parts[0].options.level,
        "model": parts[0].model.label,
        "filled_cells": int(after - before),
        "expected_rmse": {},
    }
    for part in parts:
        summary |= part.summary()
    return summary
