"""Weighted sums of base predictions."""

from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats


class _Blend(RegressorMixin, BaseEstimator):
    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted: Floats = validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
        return predicted


class NonNegativeBlend(_Blend):
    """Least squares with no negative weight, about the target's mean so that zero plays no part."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        centre = float(y.mean())
        self.coef_, _ = nnls(X - centre, y - centre)
        self.intercept_ = centre * (1 - float(self.coef_.sum()))
        return self


class Average(_Blend):
    """The mean of the columns."""

    def fit(self, X: Any, y: Any) -> Self:
        X, _ = validate_data(self, X, y, y_numeric=True)
        self.coef_, self.intercept_ = np.full(X.shape[1], 1 / X.shape[1]), 0.0
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags
