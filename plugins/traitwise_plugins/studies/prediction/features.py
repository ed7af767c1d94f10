"""From a mixed table to what each estimator asks for."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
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
        """A copy, since an estimator may work in place on what others will be given too."""
        return X.copy() if self.takes_frame else np.array(X, dtype=np.float64)

    def fit(self, X: Any, y: Floats, groups: Any = None, once: Any = None) -> Self:
        fit_with(self.estimator, self.view(X), y, groups=groups, once=once)
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(self.estimator.predict(self.view(X)), dtype=np.float64).reshape(len(X))

    def map(self, X: pd.DataFrame, fitting: bool) -> Any:
        """What a transformer or imputer makes of a table."""
        method = self.estimator.fit_transform if fitting else self.estimator.transform
        return method(self.view(X))


class Filling(BaseEstimator):
    """Any imputer, or none, as a function from a mixed table to its numbers.

    The imputer is shown the columns that hold a value in training, and text only if it takes
    categories. It cannot change a measured cell.

    Attributes:
        numeric_: The numeric columns that hold a value in training; ``text_`` has the others.
    """

    def __init__(self, imputer: Step | None) -> None:
        self.imputer = imputer

    def numbers(self, X: pd.DataFrame, fitting: bool) -> Floats:
        """The columns ``numeric_``, filled."""
        if fitting:
            present, numeric = X.notna().to_numpy().any(axis=0), X.dtypes.map(is_numeric_dtype)
            self.numeric_ = X.columns[present & numeric].tolist()
            self.text_ = X.columns[present & ~numeric.astype(bool)].tolist()
        values = X[self.numeric_].to_numpy(np.float64)
        gaps = np.isnan(values)
        if self.imputer is None or not self.numeric_ or not (fitting or gaps.any()):
            return np.asarray(values)
        shown = pd.DataFrame(values, X.index, self.numeric_)
        if self.imputer.takes_categories and self.text_:
            shown = pd.concat([shown, X[self.text_]], axis=1)
        filled = pd.DataFrame(self.imputer.map(shown, fitting)).iloc[:, : len(self.numeric_)]
        return np.where(gaps, np.asarray(filled, np.float64), np.asarray(values))


class Features(BaseEstimator):
    """Fills the predictors' gaps, turns categories into indicators and applies the transformers.

    A category that is missing, or was not seen in training, has no indicator set.
    """

    def __init__(
        self, imputer: Step | None, transformers: Sequence[Step], keeps_categories: bool
    ) -> None:
        self.imputer = imputer
        self.transformers = transformers
        self.keeps_categories = keeps_categories

    def fit_transform(self, X: pd.DataFrame) -> pd.DataFrame:
        self.filling_ = Filling(self.imputer)
        numbers = self.filling_.numbers(X, fitting=True)
        text = [] if self.keeps_categories else self.filling_.text_
        self.levels_ = {name: sorted(X[name].dropna().unique().tolist(), key=str) for name in text}
        return self._assemble(X, numbers, fitting=True)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._assemble(X, self.filling_.numbers(X, fitting=False), fitting=False)

    def _assemble(self, X: pd.DataFrame, numbers: Floats, fitting: bool) -> pd.DataFrame:
        names, blocks, text = list(self.filling_.numeric_), [numbers], self.filling_.text_
        for name, levels in self.levels_.items():
            blocks.append(pd.Index(levels).get_indexer(X[name])[:, None] == np.arange(len(levels)))
            names += [f"{name}={level}" for level in levels]
        if not names:
            names, blocks = ["constant"], [np.zeros((len(X), 1))]
        table = pd.DataFrame(np.hstack(blocks), X.index, names, copy=False)
        if self.keeps_categories and text:
            table = pd.concat([table, X[text]], axis=1)
        for transformer in self.transformers:
            mapped = pd.DataFrame(transformer.map(table, fitting))
            table = mapped.set_axis(X.index).rename(columns=str)
        return table
