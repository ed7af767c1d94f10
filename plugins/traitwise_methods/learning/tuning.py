"""Choosing a regressor's settings from its training rows alone."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from traitwise import Floats, Ints, offers, species_codes

#: The most folds used for tuning or stacking inside a training set.
INNER_FOLDS = 5


def inner_folds(groups: Ints) -> list[tuple[Ints, Ints]]:
    """At most five folds of whole groups, dealt out by size; of rows, if there is one group."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        codes, sizes = np.arange(len(groups)), np.ones(len(groups), dtype=np.int64)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    folds = ranks[codes] % INNER_FOLDS
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in range(min(len(sizes), INNER_FOLDS))
    ]


def training_set(estimator: Any, X: Any, y: Any, groups: Any) -> tuple[Any, Floats, Ints]:
    """Checked input for an estimator that fits others. Groups default to the index's species."""
    dtype = None if hasattr(X, "iloc") else np.float64
    matrix, y = validate_data(estimator, X, y, y_numeric=True, dtype=dtype, ensure_all_finite=False)
    if groups is None:
        coded = species_codes(X)
        groups = np.arange(len(y)) if coded is None else coded[0]
    return X if hasattr(X, "iloc") else matrix, y.astype(float), np.asarray(groups)


def fit_with(regressor: Any, X: Any, y: Floats, **extras: object) -> Any:
    """Fit a regressor, giving it those of the extras that its ``fit`` names."""
    named = {name: value for name, value in extras.items() if has_fit_parameter(regressor, name)}
    regressor.fit(X, y, **named)
    return regressor


def rows_of(X: Any, rows: Ints) -> Any:
    """Some rows of a matrix or a DataFrame."""
    return X.take(rows, axis=0)


class Tuned(RegressorMixin, BaseEstimator):
    """A regressor with the settings of least squared error on inner folds of whole groups.

    One that offers ``out_of_bag_error(X, y)`` is judged by that. One that offers
    ``predict_grid(X, y, new, settings)`` tries the whole grid in one call.
    """

    def __init__(self, estimator: Any, grid: Mapping[str, Sequence[object]]) -> None:
        self.estimator = estimator
        self.grid = grid

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y, groups = training_set(self, X, y, groups)
        choices = itertools.product(*self.grid.values())
        settings = [dict(zip(self.grid, values, strict=True)) for values in choices]
        errors = self._errors(X, y, groups, settings) if len(y) > 2 else np.zeros(1)
        self.best_params_ = settings[np.nan_to_num(errors, nan=np.inf).argmin()]
        self.estimator_ = fit_with(self._under(self.best_params_), X, y, groups=groups)
        return self

    def predict(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        return self.estimator_.predict(X, **options)

    def _under(self, setting: Mapping[str, object]) -> Any:
        return clone(self.estimator).set_params(**setting)

    def _errors(self, X: Any, y: Floats, groups: Ints, settings: list[dict[str, Any]]) -> Floats:
        if offers(self.estimator, "out_of_bag_error"):
            return np.array([self._under(each).out_of_bag_error(X, y) for each in settings])
        errors, at_once = np.zeros(len(settings)), offers(self.estimator, "predict_grid")
        if at_once:
            assert_all_finite(X)
        for train, test in inner_folds(groups):
            if at_once:
                known, new = rows_of(X, train), rows_of(X, test)
                predicted = self.estimator.predict_grid(known, y[train], new, settings)
            else:
                # Each trial gets rows of its own, which it may overwrite.
                fits = (
                    fit_with(each, rows_of(X, train), y[train], groups=groups[train])
                    for each in map(self._under, settings)
                )
                predicted = np.column_stack([fit.predict(rows_of(X, test)) for fit in fits])
            errors += ((predicted - y[test, None]) ** 2).sum(axis=0)
        return errors
