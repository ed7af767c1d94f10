"""Support vector regression that does not depend on units."""

from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats
from traitwise_methods.learning.limits import check_limits


class SupportVectors(RegressorMixin, BaseEstimator):
    """Radial SVR of the standardised target on standardised predictors.

    The kernel is ``exp(−gamma × the mean squared difference)``, so one grid suits any width.
    """

    def __init__(self, C: float = 3.0, gamma: float = 0.2, epsilon: float = 0.1) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon

    def fit(self, X: Any, y: Any) -> Self:
        check_limits(vars(self))
        X, y = validate_data(self, X, y, y_numeric=True)
        self.scaler_ = StandardScaler()
        self.centre_, self.spread_ = float(y.mean()), float(y.std()) or 1.0
        self.machine_ = SVR(C=self.C, gamma=self.gamma / X.shape[1], epsilon=self.epsilon)
        self.machine_.fit(self.scaler_.fit_transform(X), (y - self.centre_) / self.spread_)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        standardised = self.scaler_.transform(validate_data(self, X, reset=False))
        predicted: Floats = self.centre_ + self.spread_ * self.machine_.predict(standardised)
        return predicted
