"""Random forests, extremely randomised trees and gradient boosting, as scikit-learn regressors."""

import itertools
import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from traitwise import Floats, InputError
from traitwise_methods.learning.growing import Rules
from traitwise_methods.learning.limits import check_limits
from traitwise_methods.learning.trees import EVERY_ROW, Forest, Grower

#: Enough trees to rank settings by their out-of-bag error.
_TRIAL_TREES = 50


def _tries(max_features: Any, width: int) -> int:
    """How many predictors each split tries, with ``max_features`` read as scikit-learn reads it."""
    if max_features == "sqrt":
        return math.isqrt(width)
    if isinstance(max_features, Integral) and int(max_features) > 0:
        return min(int(max_features), width)
    if isinstance(max_features, float) and 0 < max_features <= 1:
        return max(1, int(max_features * width + 1e-9))
    raise InputError(
        "The parameter max_features must be a count such as 3, a share up to 1.0, or sqrt, not "
        f"{max_features!r}."
    )


class _Ensemble(RegressorMixin, BaseEstimator):
    """Predicts the training mean, plus what a forest learnt of the departures from it."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, order="C")
        self.intercept_ = float(y.mean())
        self.forest_ = self._forest(X, y.astype(float) - self.intercept_)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        return self.intercept_ + self._weight * self.forest_.predict(X)[:, 0]

    @property
    def _weight(self) -> float:
        return 1.0

    def _forest(self, X: Floats, y: Floats) -> Forest:
        raise NotImplementedError

    def _grower(self, X: Floats, best_cuts: bool) -> Grower:
        check_limits(given := vars(self))
        rules = Rules(
            tries=_tries(given.get("max_features", 1.0), X.shape[1]),
            least_leaf=int(given["min_samples_leaf"]),
            least_split=int(given.get("min_samples_split", 2)),
            most_depth=int(given.get("max_depth", len(X))),
            damping=given.get("damping", 0),
            at_rows=bool(given.get("cut_at_rows")),
        )
        return Grower(X, rules, np.random.default_rng(given["random_state"]), best_cuts)


class RandomForest(_Ensemble):
    """Trees of the best cuts, each on a bootstrap sample of the rows (Breiman 2001).

    Args:
        max_features: The predictors that each split tries: a count, a share or ``sqrt``.
        min_samples_leaf: The fewest distinct rows in a leaf.
        min_samples_split: The fewest sampled rows in a node that may be split.
    """

    capabilities = frozenset({"out_of_bag_error"})

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: float | str = 1.0,
        min_samples_leaf: int = 1,
        min_samples_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def out_of_bag_error(self, X: Floats, y: Floats) -> float:
        """The mean squared error of a small trial forest on the rows that its trees did not see."""
        X = check_array(X, dtype=np.float64)
        grower = self._grower(X, best_cuts=True)
        # The bags are drawn between the trees, as in `fit`, and kept for afterwards.
        bags, kept = itertools.tee(grower.bootstraps(min(max(self.n_estimators, 10), _TRIAL_TREES)))
        predicted = grower.forest(y, bags).out_of_bag(X, list(kept))[:, 0]
        return float(np.nanmean((predicted - y) ** 2))

    def _forest(self, X: Floats, y: Floats) -> Forest:
        grower = self._grower(X, best_cuts=True)
        return grower.forest(y, grower.bootstraps(self.n_estimators))


class ExtraTrees(_Ensemble):
    """Trees of the best among random cuts, each on all the rows (Geurts et al. 2006).

    Args:
        max_features: The predictors that each split tries: a count, a share or ``sqrt``.
        min_samples_leaf: The fewest rows in a leaf.
        cut_at_rows: Cut at a random row's value, not anywhere in the range, which outliers widen.
        damping: Imaginary rows in every leaf, which hold the training mean.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: float | str = 1.0,
        min_samples_leaf: int = 1,
        cut_at_rows: bool = False,
        damping: float = 0.0,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.cut_at_rows = cut_at_rows
        self.damping = damping
        self.random_state = random_state

    def _forest(self, X: Floats, y: Floats) -> Forest:
        return self._grower(X, best_cuts=False).forest(y, [EVERY_ROW] * self.n_estimators)


class GradientBoosting(_Ensemble):
    """Small trees, each fitted to the errors left by those before it (Friedman 2001)."""

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.1,
        max_depth: int = 3,
        min_samples_leaf: int = 1,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    @property
    def _weight(self) -> float:
        return self.learning_rate * len(self.forest_.roots)

    def _forest(self, X: Floats, y: Floats) -> Forest:
        grower, trees = self._grower(X, best_cuts=True), []
        for _ in range(self.n_estimators):
            tree = grower.forest(y, [EVERY_ROW])
            y = y - self.learning_rate * tree.predict(X)[:, 0]
            trees.append(tree.nodes)
        return Forest.of(trees)
