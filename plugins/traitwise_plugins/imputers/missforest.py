"""Iterated random forests as an imputer, of numbers and text."""

from typing import Any, Self

import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise_methods.learning import IteratedForests
from traitwise_methods.learning.limits import check_limits
from traitwise_plugins.imputers.base import GapFiller


class MissForest(GapFiller):
    """Fills gaps by `learning.IteratedForests`. A text column gets its likeliest state."""

    capabilities = frozenset({"predict_states"})

    def __init__(
        self, n_estimators: int = 100, max_iter: int = 10, random_state: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_limits(vars(self))
        text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else {}
        self.levels_ = {
            name: sorted(text[name].dropna().unique().tolist(), key=str) for name in text
        }
        values = self._encoded(X, fitting=True)
        numbers = values.shape[1] - len(self.levels_)
        states = np.array([0] * numbers + [len(known) for known in self.levels_.values()], np.int64)
        self.forests_ = IteratedForests(
            values, states, self.n_estimators, self.max_iter, self.random_state
        )
        self.n_iter_ = self.forests_.rounds
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._decoded(X, self.fit(X).forests_.filled.copy())

    def transform(self, X: Any) -> Any:
        values = self._encoded(X, fitting=False)
        return self._decoded(X, self.forests_.complete(values))

    def predict_states(self, X: pd.DataFrame, column: str) -> pd.DataFrame:
        """Rows by states: the forest's votes for one text column."""
        values = self._encoded(X, fitting=False)
        at = values.shape[1] - len(self.levels_) + list(self.levels_).index(column)
        return pd.DataFrame(self.forests_.votes(values, at), X.index, self.levels_[column])

    def _encoded(self, X: Any, fitting: bool) -> Floats:
        """The numbers, then each state's position. One that training lacked is -1."""
        if not (levels := getattr(self, "levels_", {})):
            return self._numbers(X, fitting)
        codes = [
            np.where(X[name].isna(), np.nan, pd.Index(known).get_indexer(X[name]))
            for name, known in levels.items()
        ]
        if len(codes) == X.shape[1]:
            return np.column_stack(codes)
        return np.column_stack([self._numbers(X.drop(columns=list(levels)), fitting), *codes])

    def _decoded(self, X: Any, values: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return values
        completed, numeric = X.copy(), [name for name in X if name not in self.levels_]
        completed[numeric] = values[:, : len(numeric)]
        for at, (name, known) in enumerate(self.levels_.items(), len(numeric)):
            codes = np.nan_to_num(values[:, at], nan=-1).astype(int)
            states = np.array([*known, None], object)[codes]
            completed[name] = X[name].mask(X[name].isna().to_numpy() & (codes >= 0), states)
        return completed
