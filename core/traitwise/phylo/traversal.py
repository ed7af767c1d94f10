"""Sums along a tree."""

import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.jit import kernel


def sum_down(tree: Tree, values: ArrayLike) -> Floats:
    """For each node, the sum of its own and its ancestors' values (nodes first, any shape)."""
    sums = np.array(values, dtype=np.float64, order="C")
    _accumulate(tree.parents, sums.reshape(tree.n_nodes, -1), True)
    return sums


def sum_up(tree: Tree, values: ArrayLike) -> Floats:
    """For each node, the sum of its own and its descendants' values (nodes first, any shape)."""
    sums = np.array(values, dtype=np.float64, order="C")
    _accumulate(tree.parents, sums.reshape(tree.n_nodes, -1), False)
    return sums


@kernel
def _accumulate(parents: Ints, sums: Floats, downwards: bool) -> None:
    for step in range(1, len(parents)):
        node = step if downwards else len(parents) - step
        source, target = (parents[node], node) if downwards else (node, parents[node])
        for column in range(sums.shape[1]):
            sums[target, column] += sums[source, column]
