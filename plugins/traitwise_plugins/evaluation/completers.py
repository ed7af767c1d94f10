"""Adapters that make any regressor or imputer complete a table's targets.

A completer takes a mixed DataFrame indexed by species. A target with no measured value in training
keeps its gaps.
"""

from collections.abc import Callable, Iterator, Sequence
from inspect import signature
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, Ints, Tree, offers, species_codes
from traitwise_methods.imputation import Completion
from traitwise_plugins.evaluation.features import Features, Filling
from traitwise_plugins.evaluation.steps import Answer, Step
from traitwise_plugins.splitters.clade import CladeFolds

_INNER_CLADES = 5


class Completer:
    """A pipeline, built."""

    def fit(self, data: pd.DataFrame, errors: pd.DataFrame | None = None) -> Self:
        """``errors`` are the standard errors of some columns, for a model that can use them."""
        raise NotImplementedError

    @property
    def uses_errors(self) -> bool:
        return False

    def complete(self, rows: pd.DataFrame | None, targets: Sequence[str]) -> Completion:
        """Some targets of other individuals or, for None, of the training table."""
        raise NotImplementedError

    def answer(self, rows: pd.DataFrame, target: str) -> Answer:
        """What validation keeps of one target."""
        found = self.complete(rows, [target])
        return {"predicted": found.estimates[:, 0], "spread": found.spreads[:, 0]}

    def errors(self, targets: Sequence[str], rng: np.random.Generator) -> Iterator[Floats] | None:
        """Endless joint draws of the training table's errors, if the model can make them."""
        return None

    def draws(self, targets: Sequence[str], rng: np.random.Generator) -> Iterator[Floats] | None:
        """Endless complete training tables, each under parameters of its own, if it offers them."""
        return None


@attrs.define
class ByRegression(Completer):
    """Predicts each target in turn from every other column.

    Each target has features of its own, made without it, so it cannot reach its predictors
    through the imputer.

    Attributes:
        clades: If given, inner folds hold out whole clades of this tree, and not only species.
    """

    make_features: Callable[[], Features]
    make_regressor: Callable[[], Step]
    targets: Sequence[str]
    clades: Tree | None
    _training: pd.DataFrame = attrs.field(init=False)
    _fitted: dict[str, tuple[Features, Step, pd.DataFrame]] = attrs.field(init=False)

    def fit(self, data: pd.DataFrame, errors: pd.DataFrame | None = None) -> Self:
        self._training, self._fitted = data, {}
        for target in self.targets:
            if (known := data[target].notna().to_numpy()).any():
                features = self.make_features()
                X, y = features.fit_transform(data.drop(columns=target)), data[target].to_numpy()
                groups = inner_groups(X[known], self.clades)
                regressor = self.make_regressor().fit(X[known], y[known], groups)
                self._fitted[target] = features, regressor, X[~known]
        return self

    def complete(self, rows: pd.DataFrame | None, targets: Sequence[str]) -> Completion:
        table = self._training if rows is None else rows
        estimates = table[list(targets)].to_numpy(float, copy=True)
        spreads = np.ones_like(estimates)
        for column, target in enumerate(targets):
            if target in self._fitted and (gaps := np.isnan(estimates[:, column])).any():
                features, regressor, own = self._fitted[target]
                found = regressor.answer(own if rows is None else features.transform(rows[gaps]))
                estimates[gaps, column], spreads[gaps, column] = found["predicted"], found["spread"]
        return Completion(estimates, spreads)


@attrs.define
class ByImputation(Completer):
    """Fills all targets at once with an imputer, beside the features of the other columns."""

    features: Features | None
    filling: Filling
    targets: Sequence[str]
    _own: pd.DataFrame = attrs.field(init=False)

    def fit(self, data: pd.DataFrame, errors: pd.DataFrame | None = None) -> Self:
        self._own = self._filled(data, fitting=True)
        return self

    def complete(self, rows: pd.DataFrame | None, targets: Sequence[str]) -> Completion:
        filled = self._own if rows is None else self._filled(rows, fitting=False)
        estimates = filled.reindex(columns=targets).to_numpy(float)
        return Completion(estimates, np.ones_like(estimates))

    def _filled(self, rows: pd.DataFrame, fitting: bool) -> pd.DataFrame:
        targets = list(self.targets)
        if self.features is not None:
            make = self.features.fit_transform if fitting else self.features.transform
            rows = pd.concat([make(rows.drop(columns=targets)), rows[targets]], axis=1)
        return pd.DataFrame(self.filling.numbers(rows, fitting), columns=self.filling.numeric_)


@attrs.define
class ByDistribution(Completer):
    """Asks a `ProbabilisticImputer`, which takes the table as it is."""

    imputer: Any
    _numeric: pd.Index = attrs.field(init=False)

    def fit(self, data: pd.DataFrame, errors: pd.DataFrame | None = None) -> Self:
        self._numeric = data.select_dtypes("number").columns
        self.imputer.fit(data, **{"errors": errors} if self.uses_errors else {})
        return self

    @property
    def uses_errors(self) -> bool:
        return "errors" in signature(self.imputer.fit).parameters

    def complete(self, rows: pd.DataFrame | None, targets: Sequence[str]) -> Completion:
        columns = self._numeric.get_indexer(targets)
        means, spreads = (part[:, columns] for part in self.imputer.complete(rows))
        # A trait that has not varied has no spread, and is then like any model without one.
        return Completion(means, np.where(spreads > 0, spreads, 1))

    def errors(self, targets: Sequence[str], rng: np.random.Generator) -> Iterator[Floats]:
        columns = self._numeric.get_indexer(targets)
        return (table[:, columns] for table in self.imputer.errors(rng))

    def draws(self, targets: Sequence[str], rng: np.random.Generator) -> Iterator[Floats] | None:
        if not offers(self.imputer, "draws"):
            return None
        columns = self._numeric.get_indexer(targets)
        return (table[:, columns] for table in self.imputer.draws(rng))

    def answer(self, rows: pd.DataFrame, target: str) -> Answer:
        if not offers(self.imputer, "complete_trait"):
            return super().answer(rows, target)
        means, spreads = self.imputer.complete_trait(rows, target)
        return {"predicted": means, "spread": np.where(spreads > 0, spreads, 1)}


def inner_groups(X: pd.DataFrame, clades: Tree | None) -> Ints:
    """The rows that inner folds keep together: those of a species, or of a clade of the tree."""
    groups, names = species_codes(X) or (np.arange(len(X)), [])
    if clades is not None and np.count_nonzero(clades.locate(names) >= 0) > 1:
        for fold, (_, rows) in enumerate(CladeFolds(_INNER_CLADES, clades).split(X)):
            groups[rows] = fold
    return groups
