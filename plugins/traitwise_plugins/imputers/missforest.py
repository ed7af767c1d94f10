"""Iterated random-forest imputation (Stekhoven and Bühlmann 2012)."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.learning.forest import RandomForest
from traitwise_methods.learning.limits import check_limits
from traitwise_plugins.imputers.base import GapFiller, column_means

#: Once a round moves the fills by this share of the last one's squared change, it is only noise.
_SETTLED = 0.7


class MissForest(GapFiller):
    """Starts from the means and predicts each trait from the rest, until the fills settle.

    Text columns are predictors, their categories ordered by the mean of the trait in hand. Only
    the completed table is kept: `transform` regrows the forests that its rows need.
    """

    def __init__(
        self, n_estimators: int = 100, max_iter: int = 10, random_state: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        check_limits(vars(self))
        is_frame = isinstance(X, pd.DataFrame)
        text = X.select_dtypes(exclude=["number", "bool"]) if is_frame else {}
        self.levels_ = {name: text[name].dropna().unique().tolist() for name in text}
        values, self.categories_ = self._split(X, fitting=True)
        self.gaps_, self.means_ = np.isnan(values), column_means(values)
        self.filled_ = np.where(self.gaps_, self.means_, values)
        columns, last_change = self._to_fill(self.gaps_), np.inf
        for rounds in range(1, self.max_iter + 1):
            self.n_iter_, before = rounds, self.filled_.copy()
            for column in columns:
                rows = self.gaps_[:, column]
                predictors = self._predictors(self.filled_[rows], self.categories_[rows], column)
                self.filled_[rows, column] = self._forest(column).predict(predictors)
            moved = np.var(before[:, columns], axis=0)
            change = np.sum((self.filled_ - before)[:, columns] ** 2 / np.where(moved, moved, 1))
            if change >= _SETTLED * last_change or len(columns) < 2:
                break
            last_change = change
        return self._joined(X, self.filled_.copy())

    def transform(self, X: Any) -> Any:
        values, categories = self._split(X, fitting=False)
        gaps = np.isnan(values)
        values = np.where(gaps, self.means_, values)
        forests = {column: self._forest(column) for column in self._to_fill(gaps)}
        for _ in range(max(self.n_iter_, 3)):
            for column, forest in forests.items():
                rows = gaps[:, column]
                predictors = self._predictors(values[rows], categories[rows], column)
                values[rows, column] = forest.predict(predictors)
        return self._joined(X, values)

    def _split(self, X: Any, fitting: bool) -> tuple[Floats, Ints]:
        """The numbers, and the categories counted from 1; 0 is a gap or an unknown category."""
        levels = getattr(self, "levels_", {})
        values = self._numbers(X.drop(columns=list(levels)) if levels else X, fitting)
        codes = [pd.Index(known).get_indexer(X[name]) + 1 for name, known in levels.items()]
        return values, np.array(codes, dtype=np.int64).reshape(len(codes), len(values)).T

    def _joined(self, X: Any, values: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return values
        completed = X.copy()
        completed[[name for name in X if name not in self.levels_]] = values
        return completed

    def _to_fill(self, gaps: Bools) -> Sequence[int]:
        """The columns with gaps that can be filled, those best measured in training first."""
        order = np.argsort(self.gaps_.sum(axis=0), kind="stable")
        return [c for c in order if gaps[:, c].any() and not np.isnan(self.means_[c])]

    def _predictors(self, values: Floats, categories: Ints, column: int) -> Floats:
        usable = ~np.isnan(self.means_) & (np.arange(len(self.means_)) != column)
        measured = ~self.gaps_[:, column]
        excess = self.filled_[measured, column] - self.means_[column]
        columns = [values[:, usable]]
        for at, known in enumerate(self.levels_.values()):
            codes, size = self.categories_[measured, at], len(known) + 1
            means = np.bincount(codes, excess, size) / np.bincount(codes, minlength=size).clip(1)
            columns.append(means[categories[:, at]])
        predictors = np.column_stack(columns)
        return predictors if predictors.shape[1] else np.zeros((len(values), 1))

    def _forest(self, column: int) -> RandomForest:
        rows = ~self.gaps_[:, column]
        predictors = self._predictors(self.filled_[rows], self.categories_[rows], column)
        tries = math.isqrt(predictors.shape[1] + 1)
        forest = RandomForest(self.n_estimators, tries, 1, 6, self.random_state)
        return forest.fit(predictors, self.filled_[rows, column])
