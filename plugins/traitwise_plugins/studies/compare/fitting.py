"""Every model on one training set, doing only once what they have in common."""

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import attrs
import numpy as np
from sklearn.base import clone

from traitwise import Floats, InputError, Ints
from traitwise_plugins.studies.compare.cases import Case
from traitwise_plugins.studies.prediction.completers import inner_groups
from traitwise_plugins.studies.prediction.models import Model

T = TypeVar("T")


@attrs.frozen(eq=False)
class Fold:
    """A training set within a case, and all the rows that any splitter tests on it.

    Attributes:
        training: A bit for each of the case's rows, as there can be thousands of folds.
        holds_out: ``"rows"``, ``"species"`` or ``"clades"``.
    """

    case: int
    training: bytes
    tested: Ints
    holds_out: str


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
    fitter = cache(lambda case, holds_out: _Fitter(cases[case], holds_out, models, seed))
    return [fitter(fold.case, fold.holds_out).fit(fold) for fold in folds]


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
    """Fits the models to folds of one case."""

    def __init__(self, case: Case, holds_out: str, models: Sequence[Model], seed: int) -> None:
        self.case, self.models, self.by_clade = case, models, holds_out == "clades"
        self.asked = case.asked(holds_out)
        self.supplies: dict[str, Any] = {"tree": case.tree, "random_state": seed}
        self.regressor = cache(lambda at: models[at].regressor(**self.supplies))

    def fit(self, fold: Fold) -> Outcome:
        bits = np.unpackbits(np.frombuffer(fold.training, np.uint8), count=len(self.case.rows))
        train, ledger = np.flatnonzero(bits.view(bool)), _Ledger()
        predicted = np.full((len(self.models), len(fold.tested)), np.nan)
        seconds, errors = np.zeros(len(self.models)), {}
        for at, model in enumerate(self.models):
            start = ledger.clock()
            try:
                if model.predictor.role == "regressor":
                    predicted[at] = self._regress(at, train, fold.tested, ledger)
                else:
                    predicted[at] = self._complete(model, train, fold.tested)
                if not np.isfinite(predicted[at]).all():
                    errors[at] = "It left gaps or predicted infinite values."
            except Exception as error:
                errors[at] = describe_error(error)
            seconds[at] = ledger.clock() - start
        return Outcome(float(self.case.observed[train].mean()), predicted, seconds, errors)

    def _complete(self, model: Model, train: Ints, tested: Ints) -> Any:
        completer = model.build(targets=[self.case.target], **self.supplies)
        is_new = np.isin(self.case.species[tested], self.case.species[train], invert=True)
        is_uniform = self.case.has_species and is_new.all() == is_new.any()
        if is_uniform and hasattr(completer, "expecting"):
            completer.expecting(unmeasured_species=bool(is_new[0]))
        completer.fit(self.case.known.iloc[train])
        return completer.transform(self.asked.table.iloc[tested])[self.case.target]

    def _regress(self, at: int, train: Ints, tested: Ints, ledger: _Ledger) -> Any:
        model, regressor, y = self.models[at], self.regressor(at), self.case.observed[train]
        make: Callable[[Ints, Ints], tuple[Any, Any]]
        if model.transforms or regressor.takes_frame or self.asked.gapless is None:
            recipe, make = model.features_key, partial(self._features, model)
        else:
            recipe, make = "gapless", self.asked.gapless.features
        X, new = ledger.once(recipe, lambda: make(train, tested))
        if hasattr(regressor.estimator, "predict_grid"):
            X, new = regressor.view(X), regressor.view(new)
            return regressor.estimator.predict_grid(X, y, new, [{}])[:, 0]

        def once(key: Hashable, make: Callable[[], T]) -> T:
            return ledger.once((recipe, key), make)

        groups = ledger.once("groups", lambda: self._groups(train))
        return clone(regressor).fit(X, y, groups.copy(), once).predict(new)

    def _groups(self, train: Ints) -> Ints:
        if self.by_clade:
            return inner_groups(self.case.known.iloc[train], self.case.tree)
        return self.case.species[train]

    def _features(self, model: Model, train: Ints, tested: Ints) -> tuple[Any, Any]:
        features = model.features(**self.supplies)
        X = features.fit_transform(self.case.known.iloc[train].drop(columns=self.case.target))
        return X, features.transform(self.asked.table.iloc[tested])
