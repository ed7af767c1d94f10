"""The baseline that ignores the predictors."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats


class Mean(RegressorMixin, BaseEstimator):
    """Predicts the training mean."""

    def fit(self, X: Any, y: Any) -> Self:
        _, y = validate_data(self, X, y, y_numeric=True, ensure_all_finite="allow-nan")
        self.mean_ = float(y.mean())
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return np.full(len(X), self.mean_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.regressor_tags.poor_score = True
        return tags
