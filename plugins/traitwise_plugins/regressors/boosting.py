"""Boosted trees from their own libraries, each on one thread and writing no files."""

import importlib
import sys
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, InputError
from traitwise_methods.learning.limits import check_limits


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError, ValueError) as error:  # XGBoost's own error is a ValueError.
        cure = f"install it with: pip install {name}"
        if sys.platform == "darwin" and not isinstance(error, ModuleNotFoundError):
            cure = "on macOS it needs OpenMP, so run: brew install libomp"
        raise InputError(f"{name} could not be loaded; {cure}.") from error


class _Booster(RegressorMixin, BaseEstimator):
    """A library's regressor behind scikit-learn's input checks. Predictors may have gaps."""

    random_state: int | None

    def fit(self, X: Any, y: Any) -> Self:
        check_limits(vars(self))
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float, ensure_all_finite="allow-nan")
        # The libraries work in single precision, with thresholds that assume values near 1.
        self.centre_, self.spread_ = float(y.mean()), float(y.std())
        self.booster_ = None
        if self.spread_ > 0 and (np.fmax.reduce(X) > np.fmin.reduce(X)).any():
            booster = self._unfitted((self.random_state or 0) % 2**31)
            self.booster_ = booster.fit(X, (y - self.centre_) / self.spread_)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        standardised = np.zeros(len(X)) if self.booster_ is None else self.booster_.predict(X)
        return self.centre_ + self.spread_ * np.asarray(standardised, dtype=np.float64)

    def _unfitted(self, seed: int) -> Any:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class XGBoost(_Booster):
    """XGBoost, by default with the settings of Lailvaux et al. (2022).

    Their ``scale_pos_weight`` is left out: in a regression it only favours values of exactly 1.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int = 6,
        min_child_weight: float = 5,
        subsample: float = 0.9,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_weight = min_child_weight
        self.subsample = subsample
        self.random_state = random_state

    def _unfitted(self, seed: int) -> Any:
        settings = self.get_params() | {"random_state": seed}
        return _library("xgboost").XGBRegressor(
            **settings, tree_method="hist", max_bin=500, n_jobs=1
        )


class LightGBM(_Booster):
    """LightGBM, with leaves small enough for tables of a few dozen species."""

    def __init__(
        self,
        n_estimators: int = 200,
        learning_rate: float = 0.05,
        num_leaves: int = 31,
        min_samples_leaf: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _unfitted(self, seed: int) -> Any:
        settings = self.get_params() | {"random_state": seed}
        settings["min_child_samples"] = settings.pop("min_samples_leaf")
        return _library("lightgbm").LGBMRegressor(**settings, n_jobs=1, verbose=-1)


class CatBoost(_Booster):
    """CatBoost."""

    def __init__(
        self,
        n_estimators: int = 300,
        learning_rate: float = 0.08,
        max_depth: int = 6,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state

    def _unfitted(self, seed: int) -> Any:
        settings = self.get_params() | {"random_state": seed}
        return _library("catboost").CatBoostRegressor(
            **settings, thread_count=1, verbose=False, allow_writing_files=False
        )
