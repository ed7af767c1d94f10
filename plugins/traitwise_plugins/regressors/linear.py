"""Linear models of standardised predictors."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats
from traitwise_methods.learning.limits import check_limits
from traitwise_methods.learning.linear import Correlations

Settings = Sequence[Mapping[str, Any]]


class _Linear(RegressorMixin, BaseEstimator):
    capabilities = frozenset({"predict_grid"})

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        slopes, intercepts = self._lines(X, y.astype(float), [{}])
        self.coef_, self.intercept_ = slopes[0], float(intercepts[0])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted: Floats = validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
        return predicted

    def predict_grid(self, X: Floats, y: Floats, new: Floats, settings: Settings) -> Floats:
        """Rows of ``new`` by settings: what a fit to ``X`` and ``y`` predicts under each."""
        slopes, intercepts = self._lines(np.asarray(X), y, settings)
        return np.asarray(new) @ slopes.T + intercepts

    def _lines(self, X: Floats, y: Floats, settings: Settings) -> tuple[Floats, Floats]:
        check_limits(vars(self))
        rows = Correlations(X, y)
        return rows.in_units(self._slopes(rows, [vars(self) | dict(each) for each in settings]))

    def _slopes(self, rows: Correlations, settings: Settings) -> Floats:
        raise NotImplementedError


class LeastSquares(_Linear):
    """Ordinary least squares; of several exact solutions, the one with the smallest slopes."""

    def _slopes(self, rows: Correlations, settings: Settings) -> Floats:
        return rows.ridge([0.0] * len(settings))


class Ridge(_Linear):
    """Minimises ``‖y − Zb‖² + alpha ‖b‖²`` for standardised predictors Z."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _slopes(self, rows: Correlations, settings: Settings) -> Floats:
        return rows.ridge([each["alpha"] for each in settings])


class ElasticNet(_Linear):
    """scikit-learn's elastic net objective, with the predictors and the target standardised."""

    def __init__(self, alpha: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def _slopes(self, rows: Correlations, settings: Settings) -> Floats:
        return rows.elastic_net([(each["alpha"], each["l1_ratio"]) for each in settings])


class PartialLeastSquares(_Linear):
    """PLS regression, with at most as many components as the predictors support."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def _slopes(self, rows: Correlations, settings: Settings) -> Floats:
        return rows.partial_least_squares([each["n_components"] for each in settings])
