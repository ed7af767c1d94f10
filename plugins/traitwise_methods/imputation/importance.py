"""Which predictors matter: the growth in held-out error when one is shuffled."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise_methods.imputation.training import Completion, Training
from traitwise_methods.learning.selection import gains

_MOST_ROWS, _MOST_PREDICTORS = 400, 12


def shuffled_errors(
    training: Training,
    seed: int,
    complete: Callable[[pd.DataFrame, list[str]], Completion],
    rows: Ints,
) -> Floats:
    """Squared errors by target: first as they are, and then with each predictor shuffled."""
    rng, targets = np.random.default_rng(seed), training.targets
    asked = training.data.iloc[rng.permutation(rows)[:_MOST_ROWS]].copy()
    truth = asked[targets].to_numpy(copy=True)
    asked[targets] = np.nan

    def squared_errors(predictor: str | None) -> Floats:
        table = asked.copy()
        if predictor is not None:
            known = asked[predictor].notna().to_numpy()
            table.loc[known, predictor] = rng.permutation(asked[predictor].to_numpy()[known])
        sums: Floats = np.nansum((complete(table, targets).estimates - truth) ** 2, axis=0)
        return sums

    return np.array([squared_errors(name) for name in (None, *_worth_shuffling(training))])


def shuffling_costs(training: Training, by_fold: Sequence[Floats]) -> pd.DataFrame:
    """How much the held-out RMSE grows, as a share of itself."""
    predictors = _worth_shuffling(training)
    sums = sum(by_fold, np.zeros((len(predictors) + 1, len(training.targets))))
    lines = [
        (trait, predictor, (shuffled / intact) ** 0.5 - 1)
        for predictor, errors in zip(predictors, sums[1:], strict=True)
        for trait, intact, shuffled in zip(training.targets, sums[0], errors, strict=True)
        if intact > 0
    ]
    return pd.DataFrame(lines, columns=["trait", "predictor", "error_increase"])


def _worth_shuffling(training: Training) -> pd.Index:
    """The categories, and the numbers that best follow some target."""
    sample = training.data.iloc[:: len(training.data) // 2000 + 1]
    predictors = sample[training.predictors]
    numbers = predictors.select_dtypes("number")
    if numbers.shape[1] <= _MOST_PREDICTORS:
        return predictors.columns
    targets = sample[training.targets]
    X = numbers.to_numpy()
    gained = [gains(X, y, []) for y in targets.to_numpy().T if not np.isnan(y).all()]
    # Each target's best predictor comes before any one's second.
    ranks = np.argsort(np.argsort(np.negative(gained), kind="stable")).min(axis=0)
    return predictors.columns.drop(
        numbers.columns[np.argsort(ranks, kind="stable")[_MOST_PREDICTORS:]]
    )
