"""Adapters that make any regressor or imputer a table completer.

A completer takes a mixed DataFrame indexed by species, and returns it with its targets' gaps
filled. A target with no measured value in training keeps its gaps.
"""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from traitwise import Ints, Tree
from traitwise_plugins.imputers.base import own_species
from traitwise_plugins.splitters.base import INNER_FOLDS
from traitwise_plugins.splitters.clade import CladeFolds
from traitwise_plugins.studies.prediction.features import Features, Filling, Step


class ByRegression(BaseEstimator):
    """Predicts each target in turn from every other column.

    Each target has features of its own, made without it, so it cannot reach its predictors
    through the imputer.

    Args:
        clades: If given, inner folds hold out whole clades of this tree, and not only species.
    """

    def __init__(
        self,
        features: Features,
        regressor: Step,
        targets: Sequence[str],
        clades: Tree | None = None,
    ) -> None:
        self.features = features
        self.regressor = regressor
        self.targets = targets
        self.clades = clades

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.fitted_: dict[str, tuple[Features, Step]] = {}
        completed = X.copy()
        for target in self.targets:
            values = X[target].to_numpy(float, copy=True)
            measured = ~np.isnan(values)
            if not measured.any():
                continue
            features, regressor = clone(self.features), clone(self.regressor)
            predictors = features.fit_transform(X.drop(columns=target))
            known = predictors[measured]
            regressor.fit(known, values[measured], inner_groups(known, self.clades))
            if not measured.all():
                values[~measured] = regressor.predict(predictors[~measured])
            completed[target], self.fitted_[target] = values, (features, regressor)
        return completed

    def transform(self, X: pd.DataFrame, wanted: Collection[str] | None = None) -> pd.DataFrame:
        """Fill the gaps of every target, or of those wanted."""
        completed = X.copy()
        for target, (features, regressor) in self.fitted_.items():
            if (wanted is None or target in wanted) and X[target].hasnans:
                values = X[target].to_numpy(float, copy=True)
                gaps = np.isnan(values)
                values[gaps] = regressor.predict(features.transform(X[gaps]))
                completed[target] = values
        return completed


class ByImputation(BaseEstimator):
    """Fills all targets at once with an imputer, beside the features of the other columns."""

    def __init__(self, features: Features | None, imputer: Step, targets: Sequence[str]) -> None:
        self.features = features
        self.imputer = imputer
        self.targets = targets

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.features_ = clone(self.features, safe=False)
        self.filling_ = Filling(clone(self.imputer))
        return self._complete(X, fitting=True)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._complete(X, fitting=False)

    def _complete(self, X: pd.DataFrame, fitting: bool) -> pd.DataFrame:
        targets, table, completed = list(self.targets), X, X.copy()
        if self.features_ is not None:
            make = self.features_.fit_transform if fitting else self.features_.transform
            table = pd.concat([make(X.drop(columns=targets)), X[targets]], axis=1)
        numbers = self.filling_.numbers(table, fitting)
        for name, values in zip(self.filling_.numeric_, numbers.T, strict=True):
            if name in targets:
                completed[name] = values
        return completed


def inner_groups(X: pd.DataFrame, clades: Tree | None) -> Ints:
    """The rows that inner folds keep together: those of a species, or of a clade of the tree."""
    groups, names = own_species(X, len(X))
    if clades is not None and np.count_nonzero(clades.locate(names) >= 0) > 1:
        for fold, (_, rows) in enumerate(CladeFolds(INNER_FOLDS, clades).split(X)):
            groups[rows] = fold
    return groups
