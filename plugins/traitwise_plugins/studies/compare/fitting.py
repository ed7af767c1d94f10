"""Every model on one training set, doing only once what they have in common."""

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import attrs
import numpy as np
from sklearn.base import clone

from traitwise import Bools, Floats, InputError, Ints
from traitwise_plugins.studies.compare.cases import Case
from traitwise_plugins.studies.prediction.completers import inner_groups
from traitwise_plugins.studies.prediction.features import Features, Step
from traitwise_plugins.studies.prediction.models import Model

T = TypeVar("T")


@attrs.frozen(eq=False)
class Fold:
    """A training set within a case, and all the rows that any splitter tests on it.

    Attributes:
        training: A bit for each of the case's rows, as there can be thousands of folds.
        by_clade: Whether the inner folds hold out whole clades.
    """

    case: int
    training: bytes
    tested: Ints
    by_clade: bool


@attrs.frozen(eq=False)
class Outcome:
    """What the models made of a fold.

    Attributes:
        baseline: The training mean.
        predicted: Models by tested rows.
        seconds: The processor time that each model would have taken alone.
        errors: Why each model that failed did so.
    """

    baseline: float
    predicted: Floats
    seconds: Floats
    errors: dict[int, str]


def describe_error(error: Exception) -> str:
    """An exception in one line."""
    text = str(error).strip().partition("\n")[0][:300]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def fit_folds(
    cases: Sequence[Case], models: Sequence[Model], seed: int, folds: Sequence[Fold]
) -> list[Outcome]:
    """The outcome of each fold."""
    fitters = {at: _Fitter(cases[at], models, seed) for at in {fold.case for fold in folds}}
    return [fitters[fold.case].fit(fold) for fold in folds]


class _Ledger:
    """Work shared within a fold. Whoever reuses a result is charged its time."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[Any, float]] = {}
        self._reused = 0.0

    def clock(self) -> float:
        return time.thread_time() + self._reused

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key in self._done:
            self._reused += self._done[key][1]
        else:
            start = self.clock()
            self._done[key] = make(), self.clock() - start
        result: T = self._done[key][0]
        return result


class _Fitter:
    def __init__(self, case: Case, models: Sequence[Model], seed: int) -> None:
        self.case, self.models = case, models
        self.supplies: dict[str, Any] = {"tree": case.tree, "random_state": seed}
        self.regressors: dict[int, Step] = {}

    def fit(self, fold: Fold) -> Outcome:
        bits = np.unpackbits(np.frombuffer(fold.training, np.uint8), count=len(self.case.rows))
        train, ledger = np.flatnonzero(bits.view(bool)), _Ledger()
        predicted = np.full((len(self.models), len(fold.tested)), np.nan)
        seconds, errors = np.zeros(len(self.models)), {}
        for at, model in enumerate(self.models):
            start = ledger.clock()
            try:
                is_regressor = model.predictor.role == "regressor"
                predict = self._regress if is_regressor else self._complete
                predicted[at] = predict(at, fold, train, ledger)
                if not np.isfinite(predicted[at]).all():
                    errors[at] = "It left gaps or predicted infinite values."
            except Exception as error:
                errors[at] = describe_error(error)
            seconds[at] = ledger.clock() - start
        return Outcome(float(self.case.observed[train].mean()), predicted, seconds, errors)

    def _complete(self, at: int, fold: Fold, train: Ints, ledger: _Ledger) -> Any:
        case = self.case
        completer = self.models[at].build(targets=[case.target], **self.supplies)
        completer.fit(case.known.iloc[train])
        return completer.transform(case.asked.iloc[fold.tested])[case.target]

    def _regress(self, at: int, fold: Fold, train: Ints, ledger: _Ledger) -> Any:
        model, y = self.models[at], self.case.observed[train]
        if at not in self.regressors:
            self.regressors[at] = model.regressor(**self.supplies)
        regressor = self.regressors[at]
        recipe = model.features_key
        if not model.transforms and not regressor.takes_frame and self._gapless is not None:
            recipe, make = "gapless", lambda: self._slices(train, fold.tested)
        else:
            make = lambda: self._features(model, train, fold.tested)  # noqa: E731
        X, new = ledger.once(recipe, make)
        if hasattr(regressor.estimator, "predict_grid"):
            X, new = regressor.view(X), regressor.view(new)
            return regressor.estimator.predict_grid(X, y, new, [{}])[:, 0]

        def once(key: Hashable, make: Callable[[], T]) -> T:
            return ledger.once((recipe, key), make)

        groups = ledger.once("groups", lambda: self._groups(train, fold.by_clade))
        # Copies keep one model from changing what the next is given.
        fitted = clone(regressor).fit(X.copy(), y, groups.copy(), once)
        return fitted.predict(new.copy())

    def _groups(self, train: Ints, by_clade: bool) -> Ints:
        if by_clade:
            return inner_groups(self.case.known.iloc[train], self.case.tree)
        return self.case.species[train]

    def _features(self, model: Model, train: Ints, tested: Ints) -> tuple[Any, Any]:
        features, case = model.features(**self.supplies), self.case
        X = features.fit_transform(case.known.iloc[train].drop(columns=case.target))
        return X, features.transform(case.asked.iloc[tested])

    @cached_property
    def _gapless(self) -> tuple[Floats, Floats, Bools] | None:
        """The known and asked matrices and which columns are indicators, if nothing is imputed."""
        case = self.case
        features = Features(None, [], keeps_categories=False)
        known = features.fit_transform(case.known.drop(columns=case.target))
        matrices = [np.array(X, float, order="C") for X in (known, features.transform(case.asked))]
        is_indicator = ~known.columns.isin(case.known.columns)
        if np.isnan(matrices).any() or is_indicator.all():
            return None
        return matrices[0], matrices[1], is_indicator

    def _slices(self, train: Ints, tested: Ints) -> tuple[Floats, Floats]:
        """What `_features` would give, without the cost of DataFrames."""
        assert self._gapless is not None
        known, asked, is_indicator = self._gapless
        X, new = known.take(train, axis=0), asked.take(tested, axis=0)
        if not is_indicator.any():
            return X, new
        seen = ~is_indicator | X.any(axis=0)
        return X[:, seen], new[:, seen]
