"""The odd trees that every tree algorithm is tested on, and dense versions of their matrices."""

import numpy as np
from hypothesis import strategies as st

from traitwise import Tree
from traitwise_plugins.readers.trees.mending import mended
from traitwise_plugins.readers.trees.newick import NewickReader


def parse_newick(text):
    """The trees in a text."""
    return [mended(raw)[0] for raw in NewickReader().scan(text)]


@st.composite
def trees(draw, min_tips=2, max_tips=12, zero_tips=False, ultrametric=False):
    """Trees with polytomies, tied and zero-length branches; tip branches are zero on request."""
    count = draw(st.integers(min_tips, max_tips))
    length = st.sampled_from([0.0, 0.25, 1.0, 1.0, 2.0]) | st.floats(0.01, 3)
    parents, loose = [-1] * count, list(range(count))
    while len(loose) > 1:
        for _ in range(min(len(loose), draw(st.sampled_from([2, 2, 2, 3, 4])))):
            parents[loose.pop(draw(st.integers(0, len(loose) - 1)))] = len(parents)
        loose.append(len(parents))
        parents.append(-1)
    lengths = [draw(length) for _ in parents]
    if not zero_tips:
        lengths[:count] = [value or 0.5 for value in lengths[:count]]
    tree = Tree.from_parents(parents, lengths, [f"t{node}" for node in range(len(parents))])
    if ultrametric:
        tree = tree.with_lengths(tree.lengths + tree.is_tip * (tree.height - tree.depths))
    return tree


def ancestry(tree):
    """Tips by nodes: 1 where the node is the tip or one of its ancestors."""
    matrix = np.zeros((tree.n_tips, tree.n_nodes))
    for row, node in enumerate(tree.tips):
        while node >= 0:
            matrix[row, node] = 1
            node = tree.parents[node]
    return matrix


def covariance(tree):
    """The path length that each pair of tips shares."""
    paths = ancestry(tree)
    return paths * tree.lengths @ paths.T


def cophenetic(tree):
    """The path length between each pair of tips."""
    paths = ancestry(tree)
    return np.abs(paths[:, None] - paths[None]) @ tree.lengths
