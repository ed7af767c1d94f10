"""The scikit-learn surface that the classifiers share."""

from typing import Any, Self

import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.learning import Estimator
from traitwise_methods.morphometrics.labelled import matrix


class GroupClassifier(Estimator):
    """Checks input and numbers the classes; predicts the most probable one."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, groups = np.unique(y, return_inverse=True)
        self._learn(matrix(X), groups)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(matrix(X))

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any) -> float:
        """The share of rows that are assigned rightly."""
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def _learn(self, values: Floats, groups: Ints) -> None:
        raise NotImplementedError

    def _probabilities(self, values: Floats) -> Floats:
        raise NotImplementedError
