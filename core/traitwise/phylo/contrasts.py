"""Felsenstein's (1985) independent contrasts."""

from typing import TYPE_CHECKING, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.errors import InputError
from traitwise.jit import light_kernel
from traitwise.names import listing

if TYPE_CHECKING:
    import pandas as pd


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


def tip_values(tree: Tree, values: ArrayLike) -> Floats:
    """Values as tips × traits, in the order of the tree's tips.

    A Series or DataFrame is matched by its labels, which must name each tip once. Anything
    without labels must have a row for each tip, in the order of `Tree.tip_names`.
    """
    rows = np.asarray(values, dtype=np.float64)
    labels = cast("pd.Series", values).index if hasattr(values, "iloc") else None
    if labels is not None and labels.tolist() != list(range(len(rows))):
        places = tree.locate(labels)
        counts, names = np.bincount(places + 1, minlength=tree.n_tips + 1)[1:], tree.tip_names
        for fault, which in [
            ("These are not tips of the tree", labels[places < 0]),
            ("These tips have no value", [names[tip] for tip in np.flatnonzero(counts == 0)]),
            ("These tips have several values", [names[tip] for tip in np.flatnonzero(counts > 1)]),
        ]:
            if len(which):
                raise InputError(f"{fault}: {listing(which)}; give one row for each tip.")
        rows = rows[np.argsort(places)]
    if rows.shape[:1] != (tree.n_tips,):
        raise InputError(f"The tree has {tree.n_tips:,} tips, but the values are {rows.shape}.")
    return rows.reshape(tree.n_tips, -1)


def contrasts(tree: Tree, values: ArrayLike, lengths: Floats | None = None) -> Contrasts:
    """The contrasts of tips-by-traits values, on the tree's branch lengths or on others.

    Values are matched to tips as by `tip_values`. A polytomy is treated as resolved with
    zero-length branches; use `Tree.resolved` first where the single contrasts, and not only their
    cross-products, must not depend on child order.
    """
    tips = tip_values(tree, values)
    # An inner node starts as any tip, as its first child replaces that.
    means = tips.take(tree.is_tip.cumsum() - 1, axis=0)
    spreads = tree.is_tip.astype(np.float64) - 1
    count = len(tips) - 1
    found, variances = np.empty((count, tips.shape[1])), np.empty(count)
    nodes = np.empty(count, dtype=np.int64)
    branches = np.array(tree.lengths if lengths is None else lengths)
    _prune(tree.parents, branches, means, spreads, found, variances, nodes)
    if not variances.min(initial=1) > 0:
        raise InputError(
            f"Tips below {tree.describe_node(int(nodes[np.argmin(variances)]))} are at distance "
            "zero from each other; remove one or give them branch lengths."
        )
    return Contrasts(found, variances, nodes, means[0].copy(), float(spreads[0]))


@light_kernel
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
