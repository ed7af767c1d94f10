"""Random forests and extremely randomised trees, held as plain arrays."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, Ints
from traitwise_plugins.regressors.growing import Indices, add_leaves, grow
from traitwise_plugins.regressors.limits import check_limits

Nodes = tuple[Indices, Floats, Indices]
#: Enough trees to rank settings by their out-of-bag error.
_TRIAL_TREES = 64


class _Forest(RegressorMixin, BaseEstimator):
    """The mean of fully grown regression trees.

    Args:
        max_features: The share of the predictors that each split tries.
        min_samples_leaf: The fewest distinct rows in a leaf.
        min_samples_split: The fewest sampled rows in a node that may be split.
    """

    #: Whether trees differ by random cuts, and not by their sample of rows.
    _random_cuts: ClassVar[bool]

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: float = 1.0,
        min_samples_leaf: int = 1,
        min_samples_split: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        trees = [nodes for nodes, _ in self._trees(X, y, self.n_estimators)]
        self.features_, self.values_, self.jumps_ = map(np.concatenate, zip(*trees, strict=True))
        self.roots_ = np.cumsum([0, *(len(nodes[0]) for nodes in trees[:-1])])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        nodes = (self.features_, self.values_, self.jumps_)
        return _leaf_sums(np.array(X, order="C"), self.roots_, nodes) / len(self.roots_)

    def _trees(self, X: Floats, y: Floats, count: int) -> Iterator[tuple[Nodes, Floats]]:
        """Each tree, with how often it sampled each row."""
        check_limits(vars(self))
        rng = np.random.default_rng(self.random_state)
        columns, y = np.array(X.T, order="C"), np.array(y, dtype=np.float64)
        width, rows = columns.shape
        sorted_rows = np.argsort(columns, axis=1, kind="stable").astype(np.int32)
        tries = max(1, int(self.max_features * width + 1e-9))
        rules = tries, int(self.min_samples_leaf), int(self.min_samples_split), self._random_cuts
        order, spans = np.empty((width + 2, rows), np.int32), np.empty((2 * rows, 2), np.int64)
        features, jumps = np.empty((2, 2 * rows), np.int32)
        values, weights = np.empty(2 * rows), np.ones(rows)
        space = order, spans, features, values, jumps
        for _ in range(count):
            if not self._random_cuts:
                weights = np.bincount(rng.integers(rows, size=rows), minlength=rows).astype(float)
            size = grow(columns, y, weights, sorted_rows, *rules, rng, *space)
            yield (features[:size].copy(), values[:size].copy(), jumps[:size].copy()), weights


class RandomForest(_Forest):
    """Trees of the best cuts, each on a bootstrap sample of the rows (Breiman 2001)."""

    _random_cuts = False

    def out_of_bag_error(self, X: Floats, y: Floats) -> float:
        """The mean squared error of a small trial forest on the rows that its trees did not see."""
        X, root = np.asarray(X, dtype=np.float64), np.zeros(1, np.int64)
        sums, counts = np.zeros((2, len(X)))
        for nodes, weights in self._trees(X, y, _TRIAL_TREES):
            unseen = weights == 0
            sums[unseen] += _leaf_sums(np.ascontiguousarray(X[unseen]), root, nodes)
            counts += unseen
        scored = counts > 0
        return float(np.mean((sums[scored] / counts[scored] - y[scored]) ** 2))


class ExtraTrees(_Forest):
    """Trees of the best among random cuts, each on all the rows (Geurts et al. 2006)."""

    _random_cuts = True


def _leaf_sums(X: Floats, roots: Ints, nodes: Nodes) -> Floats:
    sums = np.zeros(len(X))
    add_leaves(X, roots, *nodes, sums)
    return sums
