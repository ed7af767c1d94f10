"""Folds in which every class is spread evenly."""

import numpy as np

from traitwise import Ints
from traitwise_plugins.evaluation.folds import Fold, each_fold


def stratified_folds(classes: Ints, count: int, seed: int, units: Ints | None = None) -> list[Fold]:
    """Deal units, given each one's class. Given each row's unit, the folds are of those rows."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    dealt = np.argsort(order) % count
    return each_fold(dealt if units is None else dealt[units])
