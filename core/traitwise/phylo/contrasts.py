"""Felsenstein's (1985) independent contrasts."""

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.errors import InputError
from traitwise.jit import kernel


@attrs.frozen(eq=False)
class Contrasts:
    """Tip values whitened under Brownian motion.

    Attributes:
        values: The N − 1 standardised contrasts, by trait.
        variances: The variance by which each was standardised.
        nodes: The node at which each was taken.
        root: The generalised least-squares mean of each trait.
        root_variance: The variance of that mean at rate 1. With ``variances``, it multiplies to
            the determinant of the tips' covariance matrix.
    """

    values: Floats
    variances: Floats
    nodes: Ints
    root: Floats
    root_variance: float


def contrasts(tree: Tree, values: ArrayLike, lengths: Floats | None = None) -> Contrasts:
    """The contrasts of tips-by-traits values, on the tree's branch lengths or on others.

    A polytomy is treated as resolved with zero-length branches; use `Tree.resolved` first where
    the single contrasts, and not only their cross-products, must not depend on child order.
    """
    tips = np.asarray(values, dtype=np.float64).reshape(tree.n_tips, -1)
    means = np.empty((tree.n_nodes, tips.shape[1]))
    means[tree.tips] = tips
    spreads = np.where(tree.is_tip, 0.0, -1.0)
    count = tree.n_tips - 1
    found, variances = np.empty((count, tips.shape[1])), np.empty(count)
    nodes = np.empty(count, dtype=np.int64)
    branches = np.array(tree.lengths if lengths is None else lengths)
    _prune(tree.parents, branches, means, spreads, found, variances, nodes)
    if not (variances > 0).all():
        raise InputError(
            f"Tips below {tree.describe_node(int(nodes[np.argmin(variances)]))} are at distance "
            "zero from each other; remove one or give them branch lengths."
        )
    return Contrasts(found, variances, nodes, means[0].copy(), float(spreads[0]))


@kernel
def _prune(
    parents: Ints,
    lengths: Floats,
    means: Floats,
    spreads: Floats,
    found: Floats,
    variances: Floats,
    nodes: Ints,
) -> None:
    """Fold each node into its parent; a negative spread marks a parent with no child yet."""
    row = 0
    for node in range(len(parents) - 1, 0, -1):
        parent, spread = parents[node], spreads[node] + lengths[node]
        if spreads[parent] < 0:
            spreads[parent] = spread
            for trait in range(means.shape[1]):
                means[parent, trait] = means[node, trait]
            continue
        total = spread + spreads[parent]
        share = spreads[parent] / total if total > 0 else 0.0
        scale = 1 / np.sqrt(total)
        for trait in range(means.shape[1]):
            difference = means[node, trait] - means[parent, trait]
            found[row, trait] = difference * scale
            means[parent, trait] += share * difference
        spreads[parent] = share * spread
        variances[row], nodes[row] = total, parent
        row += 1
