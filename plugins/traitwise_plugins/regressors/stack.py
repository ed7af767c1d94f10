"""Stacked generalisation, without letting the meta layer see the answers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, InputError, Ints
from traitwise_methods.learning.blends import NonNegativeBlend
from traitwise_methods.learning.forest import ExtraTrees, RandomForest
from traitwise_methods.learning.limits import check_limits
from traitwise_methods.learning.tuning import fit_with, inner_folds, rows_of, training_set
from traitwise_plugins.regressors.linear import Ridge

#: ``once(key, make)`` returns ``make()``, or what it returned before for the same key.
Once = Callable[[Any, Callable[[], Any]], Any]
#: More trees in an inner fold's forest would barely change what the meta layer learns.
_INNER_TREES = 200


class Stack(RegressorMixin, BaseEstimator):
    """A meta regressor fitted to the base regressors' predictions of groups they had not seen.

    Args:
        base: The base regressors; ridge and extra trees if not given.
        meta: The meta regressor; a non-negative blend if not given.
        passthrough: Whether the meta regressor also gets the predictors.
        random_state: Seeds the default base regressors.
    """

    capabilities = frozenset({"fit_bases"})

    def __init__(
        self,
        base: Sequence[Any] | None = None,
        meta: Any = None,
        passthrough: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.base = base
        self.meta = meta
        self.passthrough = passthrough
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, once: Once | None = None) -> Self:
        """Fit both layers. Stacks of the same data reuse each other's bases through ``once``."""
        X, y, groups = training_set(self, X, y, groups)
        layer = []
        for regressor in self._bases():
            make = partial(_fit_base, regressor, X, y, groups)
            layer.append(once(joblib.hash(regressor), make) if once else make())
        self.base_ = [fitted for fitted, _ in layer]
        self.meta_ = self.fit_meta(X, y, groups, [out_of_fold for _, out_of_fold in layer])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
        X = X if hasattr(X, "iloc") else matrix
        outputs = [regressor.predict(X) for regressor in self.base_]
        predicted: Floats = self.meta_.predict(self.meta_input(X, outputs))
        return predicted

    def fit_bases(self, X: Any, y: Floats, groups: Ints) -> list[Any]:
        """The base regressors alone, fitted."""
        return [fit_with(clone(base, safe=False), X, y, groups=groups) for base in self._bases()]

    def fit_meta(self, X: Any, y: Floats, groups: Ints, outputs: Sequence[Floats]) -> Any:
        """The meta regressor, fitted to the columns of a base layer."""
        meta = NonNegativeBlend() if self.meta is None else clone(self.meta, safe=False)
        return fit_with(meta, self.meta_input(X, outputs), y, groups=groups)

    def meta_input(self, X: Any, outputs: Sequence[Floats]) -> Any:
        """The meta regressor's columns, given those of the base layer."""
        matrix = np.column_stack([*outputs, X] if self.passthrough else outputs).astype(float)
        return pd.DataFrame(matrix, X.index) if hasattr(X, "iloc") else matrix

    def _bases(self) -> Sequence[Any]:
        if self.base is None:
            return [Ridge(), ExtraTrees(100, random_state=self.random_state)]
        if self.base == []:
            raise InputError("A stack needs a base; write, say, stack(base=[ridge, xgboost]).")
        return self.base if isinstance(self.base, list | tuple) else [self.base]


def _fit_base(regressor: Any, X: Any, y: Floats, groups: Ints) -> tuple[Any, Floats]:
    """A regressor fitted to all rows, and its out-of-fold predictions of them."""

    def fitted(fresh: Any, rows: Ints) -> Any:
        return fit_with(fresh, rows_of(X, rows), y[rows], groups=groups[rows])

    out_of_fold = np.full(len(y), y.mean())
    for train, test in inner_folds(groups):
        if len(train) > 1:
            out_of_fold[test] = fitted(_thinned(regressor), train).predict(rows_of(X, test))
    return fitted(clone(regressor, safe=False), np.arange(len(y))), out_of_fold


def _thinned(regressor: Any) -> Any:
    """An unfitted copy for an inner fold."""
    copy = core = clone(regressor, safe=False)
    while hasattr(core, "estimator"):
        core = core.estimator
    if isinstance(core, RandomForest | ExtraTrees):
        check_limits(vars(core))
        core.n_estimators = min(core.n_estimators, _INNER_TREES)
    return copy
