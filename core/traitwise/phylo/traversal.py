"""Sums along a tree."""

import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.jit import light_kernel


def sum_down(tree: Tree, values: ArrayLike) -> Floats:
    """For each node, the sum of its own and its ancestors' values (nodes first, any shape)."""
    sums = np.array(values, dtype=np.float64, order="C")
    accumulate_down(tree.parents, sums.reshape(tree.n_nodes, -1))
    return sums


def sum_up(tree: Tree, values: ArrayLike) -> Floats:
    """For each node, the sum of its own and its descendants' values (nodes first, any shape)."""
    sums = np.array(values, dtype=np.float64, order="C")
    _accumulate_up(tree.parents, sums.reshape(tree.n_nodes, -1))
    return sums


@light_kernel
def accumulate_down(parents: Ints, sums: Floats) -> None:
    """`sum_down` in place, on any hierarchy in which parents precede their children."""
    for node in range(1, len(parents)):
        for column in range(sums.shape[1]):
            sums[node, column] += sums[parents[node], column]


@light_kernel
def _accumulate_up(parents: Ints, sums: Floats) -> None:
    for node in range(len(parents) - 1, 0, -1):
        for column in range(sums.shape[1]):
            sums[parents[node], column] += sums[node, column]
