"""Cophenetic distances, without the matrix of all pairs."""

import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.jit import light_kernel


def nearest_marked(tree: Tree, marked: ArrayLike) -> Floats:
    """Each tip's distance to the nearest of some tips, given by position; infinite if none."""
    distances = np.full(tree.n_nodes, np.inf)
    distances[tree.tips[np.asarray(marked, dtype=np.int64)]] = 0
    _spread(tree.parents, tree.lengths, distances)
    return distances[tree.tips]


def distances_from(tree: Tree, tip: int) -> Floats:
    """Each tip's distance from one tip, given by position."""
    return nearest_marked(tree, [tip])


@light_kernel
def _spread(parents: Ints, lengths: Floats, distances: Floats) -> None:
    for node in range(len(parents) - 1, 0, -1):
        distances[parents[node]] = min(distances[parents[node]], distances[node] + lengths[node])
    for node in range(1, len(parents)):
        distances[node] = min(distances[node], distances[parents[node]] + lengths[node])
