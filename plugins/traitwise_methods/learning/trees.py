"""Regression trees as plain arrays, without scikit-learn."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import attrs
import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.learning.growing import Nodes, Rules, Workspace, add_leaves, grow


@attrs.frozen(eq=False)
class Forest:
    """One or more trees, and the node at which each starts."""

    nodes: Nodes
    roots: Ints

    @classmethod
    def joined(cls, trees: Sequence["Forest"]) -> Self:
        """The forest of some single trees."""
        nodes = Nodes(*map(np.concatenate, zip(*(tree.nodes for tree in trees), strict=True)))
        return cls(nodes, np.cumsum([0, *(len(tree.nodes.jumps) for tree in trees[:-1])]))

    def predict(self, X: Floats) -> Floats:
        """The trees' mean prediction, as rows by outputs."""
        sums = np.zeros((len(X), self.nodes.values.shape[1]))
        add_leaves(np.require(X, np.float64, ["C", "W"]), self.roots, self.nodes, sums)
        return sums / len(self.roots)


class Grower:
    """Grows any number of trees on one matrix. Each split minimises the summed squared error.

    Args:
        X: Rows by predictors, without gaps.
        best_cuts: Try every cut of a predictor, as a random forest does, and not one at random.
        outputs: How many columns the target has; random cuts allow several. Indicators of classes
            give the Gini criterion.

    Examples:
        >>> X, rng = np.arange(4.0)[:, None], np.random.default_rng(0)
        >>> tree = Grower(X, Rules(tries=1, most_depth=1), rng, best_cuts=True).tree([0, 0, 5, 7])
        >>> tree.predict(X).ravel().tolist()
        [0.0, 0.0, 6.0, 6.0]
    """

    def __init__(
        self,
        X: Floats,
        rules: Rules,
        rng: np.random.Generator,
        best_cuts: bool = False,
        outputs: int = 1,
    ) -> None:
        rows, width = X.shape
        self._rules, self._rng = rules._replace(damping=float(rules.damping)), rng
        self._columns = np.array(X.T, np.float64, order="C")
        self._orders = self._columns.argsort(kind="stable").astype(np.uint32) if best_cuts else None
        features, jumps = np.empty((2, 2 * rows), np.int32)
        self._space = Workspace(
            lists=np.empty(((width if best_cuts else 1) + 2, rows), np.uint32),
            spans=np.empty((2 * rows, 3), np.int64),
            excess=np.empty((outputs + 1, rows)),
            constant=np.empty((rows, width), bool),
            candidates=np.empty(width, np.int64),
            nodes=Nodes(features, np.empty((2 * rows, outputs)), jumps),
        )

    def tree(self, y: Any, weights: Any = 1.0) -> Forest:
        """A tree of ``y`` (rows, or rows by outputs). With random cuts, weights are 0 or 1."""
        space, rows = self._space, self._columns.shape[1]
        outputs = np.array(np.transpose(y), np.float64, order="C").reshape(-1, rows)
        weights = np.full(rows, weights, np.float64)
        if len(outputs) != len(space.excess) - 1 or not weights.max() > 0:
            raise ValueError("A tree needs some rows, and as many outputs as its grower expects.")
        size = grow(self._columns, self._orders, outputs, weights, self._rules, self._rng, space)
        nodes = Nodes._make(array[:size].copy() for array in space.nodes)
        return Forest(nodes, np.zeros(1, np.int64))


def out_of_bag(X: Floats, trees: Sequence[Forest], bags: Iterable[Any]) -> Floats:
    """Rows by outputs: the mean prediction of the trees that gave a row no weight; NaN if none."""
    sums, counts = np.zeros((len(X), trees[0].nodes.values.shape[1])), np.zeros((len(X), 1))
    for tree, weights in zip(trees, bags, strict=True):
        unseen = np.flatnonzero(weights == 0)
        sums[unseen] += tree.predict(X.take(unseen, axis=0))
        counts[unseen] += 1
    return sums / np.where(counts, counts, np.nan)
