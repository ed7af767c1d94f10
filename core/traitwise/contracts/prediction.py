"""The contracts of the roles that scikit-learn already defines.

An estimator gets a numeric matrix without gaps, unless its `Component` says otherwise. One that
needs the species gets a DataFrame indexed by their names.
"""

from collections.abc import Iterator
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from traitwise.data.arrays import Floats, Ints

__all__ = ["Classifier", "Imputer", "ProbabilisticImputer", "Regressor", "Splitter", "Transformer"]


@runtime_checkable
class Transformer(Protocol):
    """Learns from training rows, and then maps any rows without learning more."""

    def fit(self, X: Any, y: Any = None) -> Self: ...

    def transform(self, X: Any) -> Any: ...

    def fit_transform(self, X: Any, y: Any = None) -> Any: ...


@runtime_checkable
class Imputer(Transformer, Protocol):
    """A transformer that keeps a table's shape and measured cells, and fills its numeric gaps.

    ``fit_transform`` completes the training table; ``transform`` completes other individuals. If
    it has a ``targets`` parameter, only those columns need be filled well.
    """


@runtime_checkable
class ProbabilisticImputer(Imputer, Protocol):
    """An imputer that knows how sure it is. Without ``X``, it answers for its training table."""

    def complete(self, X: Any = None) -> tuple[Floats, Floats]:
        """Each numeric cell's predictive mean and standard deviation, which is 0 if measured."""

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""


@runtime_checkable
class Regressor(Protocol):
    """Predicts one number per row. A meta regressor's columns are the base predictions."""

    def fit(self, X: Any, y: Any) -> Self: ...

    def predict(self, X: Any) -> Floats: ...


@runtime_checkable
class Classifier(Protocol):
    """Gives each row a probability for each of its ``classes_``."""

    def fit(self, X: Any, y: Any) -> Self: ...

    def predict(self, X: Any) -> Any: ...

    def predict_proba(self, X: Any) -> Floats: ...


@runtime_checkable
class Splitter(Protocol):
    """Yields disjoint training and test rows; ``groups`` holds each row's species."""

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]: ...

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int: ...
