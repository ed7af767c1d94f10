"""Choosing the columns of a wide table, since the model's cost grows with their cube."""

import numpy as np
import pandas as pd
from scipy import special

from traitwise import Bools, Ints

_MOST_TRAITS = 40
#: The share of the predictors that may be there by chance, and how many are taken regardless.
_FALSE_DISCOVERIES, _FEWEST_PREDICTORS = 0.1, 3


def worth_modelling(columns: pd.DataFrame, is_target: Bools) -> Ints:
    """The columns that vary or, if too many, the targets and the predictors that follow one.

    The best of many useless predictors look good, so they must pass Benjamini and Hochberg's test.
    """
    varied = np.flatnonzero(columns.max() > columns.min())
    if len(varied) <= _MOST_TRAITS or is_target[varied].all():
        return varied
    targets, predictors = varied[is_target[varied]], varied[~is_target[varied]]
    scores = ((columns - columns.mean()) / columns.std()).fillna(0).to_numpy()
    x, y = scores[:, predictors], scores[:, targets]
    by_chance = np.sqrt(np.square(x).T @ (y != 0)).clip(1e-9)
    evidence = np.abs(x.T @ y / by_chance).max(axis=1, initial=0)
    order, ranks = np.argsort(-evidence, kind="stable"), np.arange(len(predictors)) + 1
    expected = 2 * special.ndtr(-evidence[order]) * len(predictors) * len(targets)
    count = ranks[expected <= _FALSE_DISCOVERIES * ranks].max(initial=_FEWEST_PREDICTORS)
    room = max(_MOST_TRAITS - len(targets), _MOST_TRAITS // 4)
    return np.union1d(targets, predictors[order[: min(count, room)]])
