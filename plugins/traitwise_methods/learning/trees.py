"""Regression trees as plain arrays, without scikit-learn."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Bools, Floats, Ints
from traitwise_methods.learning.growing import Nodes, Rules, Workspace, add_leaves, grow

#: The bag that holds each row once.
EVERY_ROW = 1.0


@attrs.frozen(eq=False)
class Forest:
    """Trees, one after another, and the node at which each starts."""

    nodes: Nodes
    roots: Ints

    @classmethod
    def of(cls, trees: Sequence[Nodes]) -> Self:
        """The forest of some single trees."""
        if len(trees) == 1:  # As in each round of boosting.
            return cls(trees[0], np.zeros(1, np.int64))
        nodes = Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        return cls(nodes, np.cumsum([0, *(len(tree.jumps) for tree in trees[:-1])]))

    def predict(self, X: Floats) -> Floats:
        """The trees' mean prediction, as rows by outputs."""
        return self._sums(X, np.empty((0, 0), bool)) / len(self.roots)

    def out_of_bag(self, X: Floats, bags: ArrayLike) -> Floats:
        """`predict` for the training rows, each by the trees whose bags lack it; NaN if none."""
        in_bag = np.array(bags, bool, order="C")
        counts = len(in_bag) - in_bag.sum(axis=0)
        return self._sums(X, in_bag) / np.where(counts, counts, np.nan)[:, None]

    def _sums(self, X: Floats, in_bag: Bools) -> Floats:
        sums = np.zeros((len(X), self.nodes.values.shape[1]))
        add_leaves(np.require(X, np.float64, ["C", "W"]), self.roots, *self.nodes, in_bag, sums)
        return sums


class Grower:
    """Grows any number of trees on one matrix. Each split minimises the summed squared error.

    Args:
        X: Rows by predictors, without gaps.
        best_cuts: Try every cut of a predictor, as a random forest does, and not one at random.

    Examples:
        >>> X, rng = np.arange(4.0)[:, None], np.random.default_rng(0)
        >>> grower = Grower(X, Rules(tries=1, most_depth=1), rng, best_cuts=True)
        >>> grower.forest([0, 0, 5, 7], bags=[EVERY_ROW]).predict(X).ravel().tolist()
        [0.0, 0.0, 6.0, 6.0]
    """

    def __init__(
        self, X: Floats, rules: Rules, rng: np.random.Generator, best_cuts: bool = False
    ) -> None:
        # A whole number would make another type of tuple, and so compile the kernel again.
        self._rules = rules._replace(damping=float(rules.damping))
        self._rng = rng
        self._columns = np.array(X.T, np.float64, order="C")
        self._orders = self._columns.argsort(kind="stable").astype(np.uint32) if best_cuts else None

    def forest(self, y: ArrayLike, bags: Iterable[ArrayLike]) -> Forest:
        """A tree for each bag, which gives each row a weight: 0 or 1, if the cuts are random.

        With random cuts, ``y`` may be rows by outputs; indicators of classes give the Gini
        criterion.
        """
        width, rows = self._columns.shape
        outputs = np.array(np.transpose(y), np.float64, order="C").reshape(-1, rows)
        space = Workspace.empty(rows, width, len(outputs), is_sorted=self._orders is not None)
        nodes, weights, trees = Nodes.empty(2 * rows, len(outputs)), np.empty(rows), []
        for bag in bags:
            weights[:] = bag
            size = grow(
                self._columns,
                self._orders,
                outputs,
                weights,
                self._rules,
                self._rng,
                *space,
                *nodes,
            )
            if not size:
                raise ValueError("A tree needs some rows.")
            trees.append(nodes.first(size))
        return Forest.of(trees)

    def bootstraps(self, count: int) -> Iterator[Ints]:
        """Bags of as many rows as there are, drawn with replacement as each is needed."""
        rows = self._columns.shape[1]
        for _ in range(count):
            yield np.bincount(self._rng.integers(rows, size=rows), minlength=rows)
