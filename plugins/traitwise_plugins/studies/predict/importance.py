"""Which predictors matter: the growth in held-out error when one is shuffled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise_methods.learning import gains
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.task import Task

#: Predictors are shuffled in the first folds only, until this many rows have been tried.
_ENOUGH_ROWS, _MOST_FOLDS = 60, 2
_MOST_ROWS, _MOST_PREDICTORS = 400, 12


def folds_to_shuffle(folds: Sequence[Fold]) -> Sequence[Fold]:
    before = np.cumsum([0, *(len(fold.tested) for fold in folds[: _MOST_FOLDS - 1])])
    return folds[: int((before < _ENOUGH_ROWS).sum())]


def shuffled_errors(task: Task, seed: int, fitted: Completer, rows: Ints) -> Floats:
    """Squared errors by target: first as they are, and then with each predictor shuffled."""
    rng, targets = np.random.default_rng(seed), task.targets
    asked = task.data.iloc[rng.permutation(rows)[:_MOST_ROWS]].copy()
    truth = asked[targets].to_numpy(copy=True)
    asked[targets] = np.nan

    def squared_errors(predictor: str | None) -> Floats:
        table = asked.copy()
        if predictor is not None:
            known = asked[predictor].notna().to_numpy()
            table.loc[known, predictor] = rng.permutation(asked[predictor].to_numpy()[known])
        sums: Floats = np.nansum((fitted.complete(table, targets).estimates - truth) ** 2, axis=0)
        return sums

    return np.array([squared_errors(name) for name in (None, *_worth_shuffling(task))])


def importance(task: Task, by_fold: Sequence[Floats]) -> pd.DataFrame:
    """How much the held-out RMSE grows, as a share of itself."""
    predictors = _worth_shuffling(task)
    sums = sum(by_fold, np.zeros((len(predictors) + 1, len(task.targets))))
    lines = [
        (trait, predictor, (shuffled / intact) ** 0.5 - 1)
        for predictor, errors in zip(predictors, sums[1:], strict=True)
        for trait, intact, shuffled in zip(task.targets, sums[0], errors, strict=True)
        if intact > 0
    ]
    return pd.DataFrame(lines, columns=["trait", "predictor", "error_increase"])


def _worth_shuffling(task: Task) -> pd.Index:
    """The categories, and the numbers that best follow some target."""
    predictors = task.data.drop(columns=task.targets).iloc[:: len(task.data) // 2000 + 1]
    numbers = predictors.select_dtypes("number")
    if numbers.shape[1] <= _MOST_PREDICTORS:
        return predictors.columns
    targets = task.data[task.targets].select_dtypes("number").iloc[:: len(task.data) // 2000 + 1]
    X = numbers.to_numpy()
    gained = [gains(X, y, []) for y in targets.to_numpy().T if not np.isnan(y).all()]
    # Each target's best predictor comes before any one's second.
    ranks = np.argsort(np.argsort(np.negative(gained), kind="stable")).min(axis=0)
    return predictors.columns.drop(
        numbers.columns[np.argsort(ranks, kind="stable")[_MOST_PREDICTORS:]]
    )
