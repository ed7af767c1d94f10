"""Iterated random-forest imputation (Stekhoven and Bühlmann 2012)."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods import learning
from traitwise_methods.learning.limits import check_limits
from traitwise_plugins.imputers.base import GapFiller, column_means

#: Once a round moves the fills by this share of the last one's squared change, it is only noise.
_SETTLED = 0.7
#: Text with more states than this, such as a locality, only predicts.
_MOST_STATES = 50


class MissForest(GapFiller):
    """Starts from the means and predicts each trait from the rest, until the fills settle.

    A text column gets the likeliest state of a forest with random cuts. As a predictor, each of its
    states stands for the mean of the trait in hand. Only the completed table is kept: `transform`
    regrows the forests that its rows need.
    """

    capabilities = frozenset({"predict_states"})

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
        self.levels_ = {
            name: sorted(text[name].dropna().unique().tolist(), key=str) for name in text
        }
        values = self._matrix(X, fitting=True)
        self.gaps_, self.means_ = np.isnan(values), column_means(values)
        self.means_[self._states > 0] = -1
        self.filled_ = np.where(self.gaps_, self.means_, values)
        columns, last_change = self._to_fill(self.gaps_), np.inf
        for rounds in range(1, self.max_iter + 1):
            self.n_iter_, before = rounds, self.filled_.copy()
            for column in columns:
                rows = self.gaps_[:, column]
                self.filled_[rows, column] = self._fill(
                    self._forest(column), self.filled_[rows], column
                )
            moved, scales = (self.filled_ - before)[:, columns], np.var(before[:, columns], axis=0)
            squares = moved**2 / np.where(scales, scales, 1)
            change = np.sum(np.where(self._states[columns], moved != 0, squares))
            if change >= _SETTLED * last_change or len(columns) < 2:
                break
            last_change = change
        return self._joined(X, self.filled_.copy())

    def transform(self, X: Any) -> Any:
        return self._joined(X, self._completed(X, {}))

    def predict_states(self, X: pd.DataFrame, column: str) -> pd.DataFrame:
        """Rows by states: the forest's votes for one text column."""
        at = len(self.means_) - len(self.levels_) + list(self.levels_).index(column)
        forest = self._forest(at)
        votes = forest.predict(self._predictors(self._completed(X, {at: forest}), at))
        return pd.DataFrame(votes, X.index, self.levels_[column])

    def _completed(self, X: Any, grown: dict[int, Any]) -> Floats:
        values = self._matrix(X, fitting=False)
        gaps = np.isnan(values)
        values = np.where(gaps, self.means_, values)
        forests = {at: grown.get(at) or self._forest(at) for at in self._to_fill(gaps)}
        for _ in range(max(self.n_iter_, 3)):
            for column, forest in forests.items():
                values[gaps[:, column], column] = self._fill(
                    forest, values[gaps[:, column]], column
                )
        return values

    @property
    def _states(self) -> Ints:
        """How many states each column has; 0 for the numbers, which come first."""
        counts = [len(known) for known in self.levels_.values()]
        return np.array([0] * (len(self.means_) - len(counts)) + counts, dtype=np.int64)

    def _matrix(self, X: Any, fitting: bool) -> Floats:
        """The numbers, then each state's position. One that training lacked is -1."""
        levels = getattr(self, "levels_", {})
        codes = [
            np.where(X[name].isna(), np.nan, pd.Index(known).get_indexer(X[name]))
            for name, known in levels.items()
        ]
        if codes and len(codes) == X.shape[1]:
            return np.column_stack(codes)
        return np.column_stack(
            [self._numbers(X.drop(columns=list(levels)) if codes else X, fitting), *codes]
        )

    def _joined(self, X: Any, values: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return values
        completed, numeric = X.copy(), [name for name in X if name not in self.levels_]
        completed[numeric] = values[:, : len(numeric)]
        for (name, known), codes in zip(
            self.levels_.items(), values.T[len(numeric) :], strict=True
        ):
            states = np.array([*known, None], object)[np.nan_to_num(codes, nan=-1).astype(int)]
            completed[name] = X[name].mask(X[name].isna().to_numpy() & (codes >= 0), states)
        return completed

    def _to_fill(self, gaps: Bools) -> Sequence[int]:
        """The columns with gaps that can be filled, those best measured in training first."""
        order = np.argsort(self.gaps_.sum(axis=0), kind="stable")
        wanted = gaps.any(axis=0) & ~np.isnan(self.means_) & (self._states <= _MOST_STATES)
        return [int(column) for column in order if wanted[column]]

    def _measured(self, column: int) -> Floats:
        """Measured rows by outputs: a number, or indicators of the states."""
        values, states = self.filled_[~self.gaps_[:, column], column], self._states[column]
        return np.asarray(np.eye(states)[values.astype(int)] if states else values[:, None])

    def _predictors(self, values: Floats, column: int) -> Floats:
        usable = ~np.isnan(self.means_) & (np.arange(len(self.means_)) != column)
        measured, states = self._measured(column), self._states
        columns = [values[:, usable & (states == 0)]]
        for other in np.flatnonzero(usable & (states > 0)):
            codes = self.filled_[~self.gaps_[:, column], other].astype(int) + 1
            sums = np.zeros((states[other] + 1, measured.shape[1]))
            np.add.at(sums, codes, measured - measured.mean(axis=0))
            means = sums / np.bincount(codes, minlength=len(sums)).clip(1)[:, None]
            columns.append(means[values[:, other].astype(int) + 1])
        predictors = np.hstack(columns)
        return predictors if predictors.shape[1] else np.zeros((len(values), 1))

    def _forest(self, column: int) -> Any:
        X = self._predictors(self.filled_[~self.gaps_[:, column]], column)
        y, tries = self._measured(column), math.isqrt(X.shape[1] + 1)
        if not self._states[column]:
            return learning.RandomForest(self.n_estimators, tries, 1, 6, self.random_state).fit(
                X, y[:, 0]
            )
        rules = learning.Rules(tries, least_split=6, at_rows=True)
        grower = learning.Grower(
            X, rules, np.random.default_rng(self.random_state), outputs=y.shape[1]
        )
        return learning.Forest.joined([grower.tree(y) for _ in range(self.n_estimators)])

    def _fill(self, forest: Any, values: Floats, column: int) -> Floats:
        found = forest.predict(self._predictors(values, column))
        return np.asarray(found.argmax(axis=1) if self._states[column] else found)
