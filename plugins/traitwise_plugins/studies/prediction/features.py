"""From a mixed table to what each estimator asks for."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from traitwise import Floats
from traitwise_plugins.regressors.tuning import fit_with


class Step(BaseEstimator):
    """An estimator, and whether it takes a DataFrame and text columns in place of a matrix."""

    def __init__(self, estimator: Any, takes_frame: bool, takes_categories: bool) -> None:
        self.estimator = estimator
        self.takes_frame = takes_frame
        self.takes_categories = takes_categories

    def view(self, X: Any) -> Any:
        return X if self.takes_frame else np.asarray(X, dtype=np.float64)

    def fit(self, X: Any, y: Floats, groups: Any = None, once: Any = None) -> Self:
        fit_with(self.estimator, self.view(X), y, groups=groups, once=once)
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(self.estimator.predict(self.view(X)), dtype=np.float64).reshape(len(X))

    def map(self, X: pd.DataFrame, fitting: bool) -> pd.DataFrame:
        """What a transformer or imputer makes of a table, as a table of the same rows."""
        method = self.estimator.fit_transform if fitting else self.estimator.transform
        mapped = pd.DataFrame(method(self.view(X)))
        return mapped.set_axis(X.index).rename(columns=str)


class Filling(BaseEstimator):
    """Any imputer, made to return the table that it was given with the numeric gaps filled.

    It is shown the columns that hold a value in training, and text only if it takes categories.
    """

    def __init__(self, imputer: Step) -> None:
        self.imputer = imputer

    def fill(self, X: pd.DataFrame, fitting: bool) -> pd.DataFrame:
        if fitting:
            present = X.loc[:, X.notna().any()]
            self.numeric_ = list(present.select_dtypes("number"))
            self.shown_ = list(present) if self.imputer.takes_categories else self.numeric_
        if not self.numeric_:
            return X
        gaps = [name for name in self.numeric_ if X[name].hasnans]
        if not gaps and not fitting:
            return X
        filled = self.imputer.map(X[self.shown_], fitting).set_axis(self.shown_, axis=1)
        completed = X.copy()
        completed[gaps] = np.where(X[gaps].isna(), filled[gaps].to_numpy(float), X[gaps])
        return completed


class Features(BaseEstimator):
    """Fills the predictors' gaps, turns categories into indicators and applies the transformers.

    A category that is missing, or was not seen in training, has no indicator set.
    """

    def __init__(
        self, filling: Filling | None, transformers: Sequence[Step], keeps_categories: bool
    ) -> None:
        self.filling = filling
        self.transformers = transformers
        self.keeps_categories = keeps_categories

    def fit_transform(self, X: pd.DataFrame) -> pd.DataFrame:
        self.columns_ = list(X.columns[X.notna().any()])
        text = X[[] if self.keeps_categories else self.columns_].select_dtypes(exclude="number")
        self.levels_ = {name: sorted(text[name].dropna().unique(), key=str) for name in text}
        return self._apply(X, fitting=True)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._apply(X, fitting=False)

    def _apply(self, X: pd.DataFrame, fitting: bool) -> pd.DataFrame:
        X = X[self.columns_]
        if self.filling is not None:
            X = self.filling.fill(X, fitting)
        if self.levels_:
            X = self._with_indicators(X)
        if not self.columns_:
            X = X.assign(constant=0.0)
        for transformer in self.transformers:
            X = transformer.map(X, fitting)
        return X

    def _with_indicators(self, X: pd.DataFrame) -> pd.DataFrame:
        names = [name for name in X if name not in self.levels_]
        blocks = [X[names].to_numpy(float)]
        for name, levels in self.levels_.items():
            codes = pd.Index(levels).get_indexer(X[name])
            blocks.append(codes[:, None] == np.arange(len(levels)))
            names += [f"{name}={level}" for level in levels]
        return pd.DataFrame(np.hstack(blocks), X.index, names)
