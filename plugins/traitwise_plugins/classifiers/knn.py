"""Nearest neighbours."""

from sklearn.neighbors import KNeighborsClassifier

from traitwise import Floats, Ints
from traitwise_plugins.classifiers.base import GroupClassifier


class NearestNeighbours(GroupClassifier):
    """The classes' shares of the nearest rows, of which there may be fewer than asked for."""

    def __init__(self, n_neighbors: int = 5, weights: str = "distance") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def _learn(self, values: Floats, groups: Ints) -> None:
        count = min(self.n_neighbors, len(groups))
        self.voters_ = KNeighborsClassifier(count, weights=self.weights).fit(values, groups)

    def _probabilities(self, values: Floats) -> Floats:
        shares: Floats = self.voters_.predict_proba(values)
        return shares
