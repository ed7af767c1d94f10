"""Support vector machines."""

import numpy as np
from sklearn.svm import SVC

from traitwise import Floats, Ints
from traitwise_methods.morphometrics.tempering import posteriors
from traitwise_plugins.classifiers.base import GroupClassifier


class SupportVectors(GroupClassifier):
    """Probabilities are a softmax of the decision values, which ``assign`` then calibrates."""

    def __init__(self, C: float = 1.0, kernel: str = "rbf", gamma: float | str = "scale") -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma

    def _learn(self, values: Floats, groups: Ints) -> None:
        self.machine_ = SVC(C=self.C, kernel=self.kernel, gamma=self.gamma).fit(values, groups)

    def _probabilities(self, values: Floats) -> Floats:
        decisions = self.machine_.decision_function(values)
        if decisions.ndim == 1:
            decisions = np.column_stack([-decisions, decisions])
        return posteriors(decisions, np.ones(decisions.shape[1]))
