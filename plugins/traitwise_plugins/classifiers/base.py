"""The scikit-learn surface that the classifiers share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, Ints


class GroupClassifier(ClassifierMixin, BaseEstimator):
    """Checks input and numbers the classes; predicts the most probable one."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, groups = np.unique(y, return_inverse=True)
        self._learn(X, groups)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False, dtype=np.float64))

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _learn(self, values: Floats, groups: Ints) -> None:
        raise NotImplementedError

    def _probabilities(self, values: Floats) -> Floats:
        raise NotImplementedError
