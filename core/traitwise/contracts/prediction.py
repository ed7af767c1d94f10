"""The contracts of the roles that scikit-learn already defines.

An estimator gets a numeric matrix without gaps, unless its `Component` says otherwise. One that
needs the species gets a DataFrame indexed by their names.

The protocols after the roles' are optional. An estimator offers one by naming its method in a class
attribute, as in ``capabilities = frozenset({"predict_grid"})``; see `traitwise.offers`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from traitwise.data.arrays import Floats, Ints

__all__ = [
    "Buffer",
    "Classifier",
    "CompleteTrait",
    "Expecting",
    "Imputer",
    "Layers",
    "OutOfBagError",
    "PredictGrid",
    "PredictStates",
    "ProbabilisticImputer",
    "ProperDraws",
    "Regressor",
    "Splitter",
    "Transformer",
]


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
    """An imputer that knows how sure it is. Without ``X``, it answers for its training table.

    If ``fit`` has the parameter ``errors``, it is given the known standard errors of some columns,
    as a DataFrame with the same rows.
    """

    def complete(self, X: Any = None) -> tuple[Floats, Floats]:
        """Each numeric cell's predictive mean and standard deviation, which is 0 if measured."""

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""


@runtime_checkable
class Regressor(Protocol):
    """Predicts one number per row. A meta regressor's columns are the base predictions.

    If ``predict`` has scikit-learn's parameter ``return_std``, each interval is in proportion to
    its row's standard deviation. If ``fit`` has ``groups``, it is told which rows to keep together.
    """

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


class PredictGrid(Protocol):
    """A regressor's capability: a whole tuning grid for little more than the cost of one fit."""

    def predict_grid(
        self, X: Any, y: Floats, new: Any, settings: Sequence[Mapping[str, Any]]
    ) -> Floats:
        """Rows of ``new`` by settings: what a fit to ``X`` and ``y`` would predict under each."""


class OutOfBagError(Protocol):
    """A regressor's capability: it is tuned on its own estimate of error, without inner folds."""

    def out_of_bag_error(self, X: Any, y: Floats) -> float:
        """The mean squared error to expect on new rows, under the present parameters."""


class Expecting(Protocol):
    """An imputer's capability: less work in a fold that asks about one kind of gap alone."""

    def expecting(self, unmeasured_species: bool) -> Self:
        """Called before ``fit``. The answers for gaps of that kind must stay the same."""


class PredictStates(Protocol):
    """An imputer's capability: it can be the model of a categorical target."""

    def predict_states(self, X: Any, column: str) -> Any:
        """A DataFrame with a row for each of ``X``, and each state's probability as a column."""


class Layers(Protocol):
    """A stack's capability, declared as ``fit_bases``: ``audit`` can fit its layers apart.

    It also has a parameter ``passthrough``, which gives the meta layer the predictors.
    """

    def fit_bases(self, X: Any, y: Floats, groups: Ints) -> list[Regressor]:
        """The base regressors alone, fitted."""

    def fit_meta(self, X: Any, y: Floats, groups: Ints, outputs: Sequence[Floats]) -> Regressor:
        """The meta regressor, fitted to the columns of a base layer."""

    def meta_input(self, X: Any, outputs: Sequence[Floats]) -> Any:
        """The meta regressor's columns, given those of the base layer."""


class Buffer(Protocol):
    """Two capabilities of a splitter that keeps tested species apart from their relatives."""

    def threshold(self, X: Any, y: Any = None, groups: Any = None) -> float:
        """A distance on the tree that every training species exceeds; ``compare`` plots it."""

    def control(self) -> Splitter | None:
        """A splitter with training sets of as many species, chosen without regard to the tree."""


class CompleteTrait(Protocol):
    """A probabilistic imputer that is quicker when asked for one target alone."""

    def complete_trait(self, X: Any, name: str) -> tuple[Floats, Floats]:
        """That column of each array that ``complete(X)`` gives."""


class ProperDraws(Protocol):
    """A probabilistic imputer whose draws carry the uncertainty of its parameters too."""

    def draws(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless completions of the training table's numeric cells. They are used as they are."""
