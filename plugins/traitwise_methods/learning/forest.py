"""Random forests, extremely randomised trees and gradient boosting, held as plain arrays."""

import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from traitwise import Bools, Floats, InputError, Ints
from traitwise_methods.learning.growing import AT_ROW, BEST, IN_RANGE, Indices, add_leaves, grow
from traitwise_methods.learning.limits import check_limits

Nodes = tuple[Indices, Floats, Indices]
_ROOT = np.zeros(1, np.int64)
#: Enough trees to rank settings by their out-of-bag error.
_TRIAL_TREES = 50


class _Grower:
    """Grows any number of trees on one matrix, by the rules among an estimator's parameters."""

    def __init__(self, X: Floats, rules: Mapping[str, Any], cuts: int = BEST) -> None:
        check_limits(rules)
        self.rng = np.random.default_rng(rules["random_state"])
        rows, width = X.shape
        self._columns = np.array(X.T, order="C")
        orders = np.argsort(self._columns, kind="stable") if cuts == BEST else [np.arange(rows)]
        self._orders = np.array(orders, dtype=np.uint32)
        self._rules = (
            cuts,
            _tries(rules.get("max_features", 1.0), width),
            int(rules["min_samples_leaf"]),
            int(rules.get("min_samples_split", 2)),
            int(rules.get("max_depth") or rows),
            float(rules.get("damping", 0)),
        )
        lists = np.empty((len(orders) + 2, rows), np.uint32)
        spans, constant = np.empty((2 * rows, 3), np.int64), np.empty((rows, width), bool)
        self._space = lists, spans, np.empty((2, rows)), constant
        self._nodes = np.empty(2 * rows, np.int32), np.empty(2 * rows), np.empty(2 * rows, np.int32)

    def tree(self, y: Floats, weights: Floats) -> Nodes:
        given: tuple[Any, ...] = (*self._rules, self.rng, *self._space, *self._nodes)
        size = grow(self._columns, y, weights, self._orders, *given)
        features, values, jumps = (array[:size].copy() for array in self._nodes)
        return features, values, jumps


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


def _leaf_sums(X: Floats, roots: Ints, nodes: Nodes) -> Floats:
    sums = np.zeros(len(X))
    add_leaves(np.require(X, np.float64, ["C", "W"]), roots, *nodes, sums)
    return sums


def _out_of_bag(X: Floats, bagged: Iterable[tuple[Nodes, Any]]) -> Floats:
    """Each row's mean prediction by the trees that did not sample it; NaN if all did."""
    sums, counts = np.zeros((2, len(X)))
    for nodes, weights in bagged:
        unseen = np.flatnonzero(weights == 0)
        sums[unseen] += _leaf_sums(X.take(unseen, axis=0), _ROOT, nodes)
        counts[unseen] += 1
    means: Floats = sums / np.where(counts, counts, np.nan)
    return means


class _Ensemble(RegressorMixin, BaseEstimator):
    """Predicts ``intercept_`` plus ``weight_`` times the sum of its trees."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        mean = float(y.mean())
        self._keep(mean, *self._trees(X, y.astype(float) - mean))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        sums = _leaf_sums(X, self.roots_, (self.features_, self.values_, self.jumps_))
        return self.intercept_ + self.weight_ * sums

    def _trees(self, X: Floats, y: Floats) -> tuple[list[Nodes], float]:
        """The trees of a centred target, and their weight."""
        raise NotImplementedError

    def _keep(self, intercept: float, trees: list[Nodes], weight: float) -> None:
        self.intercept_, self.weight_ = intercept, weight
        self.features_, self.values_, self.jumps_ = map(np.concatenate, zip(*trees, strict=True))
        self.roots_ = np.cumsum([0, *(len(nodes[0]) for nodes in trees[:-1])])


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
        check_limits(vars(self))
        count = min(max(self.n_estimators, 10), _TRIAL_TREES)
        predicted = _out_of_bag(X, self._bagged(X, y.astype(float), count))
        return float(np.nanmean((predicted - y) ** 2))

    def _trees(self, X: Floats, y: Floats) -> tuple[list[Nodes], float]:
        trees = [nodes for nodes, _ in self._bagged(X, y, self.n_estimators)]
        return trees, 1 / len(trees)

    def _bagged(self, X: Floats, y: Floats, count: int) -> Iterator[tuple[Nodes, Floats]]:
        """Each tree, with how often it sampled each row."""
        grower, rows = _Grower(X, vars(self)), len(X)
        for _ in range(count):
            sample = grower.rng.integers(rows, size=rows)
            weights = np.bincount(sample, minlength=rows).astype(float)
            yield grower.tree(y, weights), weights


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

    def fit_on_bags(self, X: Any, y: Any, bags: Bools) -> Floats:
        """Fit a tree to each bag (trees by rows), and return the rows' out-of-bag predictions.

        The target is not centred, since its mean has seen every row: damping pulls towards zero.
        """
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, order="C")
        grower, y = self._grower(X), y.astype(float)
        bagged = [(grower.tree(y, bag.astype(float)), bag) for bag in bags if bag.any()]
        self._keep(0.0, [nodes for nodes, _ in bagged], 1 / len(bagged))
        return _out_of_bag(X, bagged)

    def _trees(self, X: Floats, y: Floats) -> tuple[list[Nodes], float]:
        grower, weights = self._grower(X), np.ones(len(X))
        return [grower.tree(y, weights) for _ in range(self.n_estimators)], 1 / self.n_estimators

    def _grower(self, X: Floats) -> _Grower:
        return _Grower(X, vars(self), AT_ROW if self.cut_at_rows else IN_RANGE)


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

    def _trees(self, X: Floats, y: Floats) -> tuple[list[Nodes], float]:
        grower, weights, trees = _Grower(X, vars(self)), np.ones(len(X)), []
        for _ in range(self.n_estimators):
            trees.append(grower.tree(y, weights))
            y = y - self.learning_rate * _leaf_sums(X, _ROOT, trees[-1])
        return trees, self.learning_rate
