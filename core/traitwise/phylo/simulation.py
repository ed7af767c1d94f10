"""Simulated trees and traits."""

import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats
from traitwise.data.tree import Tree
from traitwise.phylo.traversal import sum_down


def pure_birth(tips: int, rng: np.random.Generator, prefix: str = "species_") -> Tree:
    """An ultrametric Yule tree of height 1, its tips numbered from 1 in preorder."""
    waits = rng.exponential(1 / np.arange(2, tips + 1))
    times = np.append(0, waits.cumsum() / waits.sum())
    parents, depths, growing = [-1], [1.0], [0]
    for count, (time, draw) in enumerate(zip(times[:-1], rng.random(tips - 1), strict=True), 1):
        place = int(draw * count)
        node = growing[place]
        depths[node], growing[place] = time, len(parents)
        growing.append(len(parents) + 1)
        parents += [node, node]
        depths += [1.0, 1.0]
    lengths = [depth - depths[parent] for depth, parent in zip(depths, parents, strict=True)]
    tree = Tree.from_parents(parents, lengths, [str(node) for node in range(len(parents))])
    names = tuple(f"{prefix}{number:0{len(str(tips))}}" for number in range(1, tips + 1))
    return Tree(tree.parents, tree.lengths, names)


def brownian(tree: Tree, rates: ArrayLike, rng: np.random.Generator) -> Floats:
    """Tips by traits under Brownian motion from zero, with a matrix of rates per unit length."""
    rates = np.atleast_2d(rates)
    steps = rng.multivariate_normal(np.zeros(len(rates)), rates, tree.n_nodes, method="eigh")
    return sum_down(tree, steps * np.sqrt(tree.lengths)[:, None])[tree.tips]
