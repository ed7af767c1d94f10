"""Splits that ignore the species: how well are gaps among known species filled?"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from traitwise import option
from traitwise_plugins.splitters.base import (
    BaseSplitter,
    Split,
    checked,
    each_fold,
    fold_count,
    measured_rows,
)


@attrs.frozen
class RandomFolds(BaseSplitter):
    """Deals the rows at random into ``folds`` folds, or one each if there are fewer rows."""

    folds: int = fold_count()
    random_state: int | None = 0

    holds_out = "rows"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        rows = measured_rows(X, y)
        order = np.random.default_rng(self.random_state).permutation(len(rows))
        return each_fold(rows, order % min(self.folds, len(rows)))


@attrs.frozen
class Holdout(BaseSplitter):
    """Tests on a random share ``test`` of the rows, ``repeats`` times over."""

    repeats: int = checked(option.Integer("The number of splits.", 1, 1000), 10)
    test: float = checked(option.Number("The share of rows tested.", 0.01, 0.99), 0.25)
    random_state: int | None = 0

    holds_out = "rows"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        rows, rng = measured_rows(X, y), np.random.default_rng(self.random_state)
        count = np.clip(round(self.test * len(rows)), 1, len(rows) - 1)
        for _ in range(self.repeats):
            tested = rng.permutation(len(rows)) < count
            yield rows[~tested], rows[tested]
