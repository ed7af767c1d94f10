"""Linear discriminant analysis, plain and shrunk."""

from typing import ClassVar

import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.morphometrics.discriminant import Discriminant
from traitwise_methods.morphometrics.subspaces import principal_directions
from traitwise_plugins.classifiers.base import GroupClassifier


class Lda(GroupClassifier):
    """Gaussian classes with one covariance, and priors in proportion to their sizes.

    With too few rows for all the variables, it keeps as many principal components as they allow.
    """

    capabilities = frozenset({"sweep"})
    _shrink: ClassVar[bool] = False

    def sweep(self, X: Floats, groups: Ints, count: int, contrasts: Floats) -> Discriminant:
        return Discriminant.for_sweep(X, groups, count, contrasts, self._shrink)

    def _learn(self, values: Floats, groups: Ints) -> None:
        count = len(self.classes_)
        self.mean_, self.priors_ = values.mean(axis=0), np.bincount(groups) / len(groups)
        # Plain LDA does not depend on units, so neither must the rank of its data.
        units = np.where((values.std(axis=0) > 0) & (not self._shrink), values.std(axis=0), 1)
        axes, _ = principal_directions((values - self.mean_) / units)
        axes = axes if self._shrink else axes[:, : max(len(groups) - count - 1, 1)]
        self.axes_ = axes / units[:, None] if axes.size else np.zeros((values.shape[1], 1))
        scores = (values - self.mean_) @ self.axes_
        self.discriminant_ = Discriminant.fit(scores, groups, count, shrink=self._shrink)

    def _probabilities(self, values: Floats) -> Floats:
        scores = (values - self.mean_) @ self.axes_
        return self.discriminant_.probabilities(scores, scores.shape[1], self.priors_)


class ShrinkageLda(Lda):
    """LDA whose covariance is shrunk towards a sphere, for more variables than rows."""

    _shrink = True
