"""Random forests as probability machines (Malley et al. 2012)."""

import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.learning.forest import RandomForest
from traitwise_plugins.classifiers.base import GroupClassifier


class ProbabilityForest(GroupClassifier):
    """A regression forest on membership of each class. For two classes, this is the Gini forest.

    Args:
        max_features: How many variables each split tries: a count, a share up to 1.0, or
            "sqrt", the root of their number.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: float | str = "sqrt",
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def _learn(self, values: Floats, groups: Ints) -> None:
        settings, count = self.get_params(), len(self.classes_)
        self.forests_ = [
            RandomForest(**settings).fit(values, (groups == group).astype(float))
            for group in range(count == 2, count)
        ]

    def _probabilities(self, values: Floats) -> Floats:
        shares = [forest.predict(values) for forest in self.forests_]
        votes = np.column_stack([1 - shares[0], *shares] if len(self.classes_) == 2 else shares)
        votes = np.maximum(votes, 1e-9)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))
