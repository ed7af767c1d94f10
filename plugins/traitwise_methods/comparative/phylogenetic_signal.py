"""Phylogenetic signal: Blomberg's K and Pagel's λ, of one trait or of many together."""

from functools import partial

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, Tree, match_tree, phylo
from traitwise_methods.comparative.evolution import best_lambda, log_likelihood

#: Permutations go in batches of about this many numbers, which stay in the processor's cache.
_BATCH_CELLS = 2**15


@attrs.frozen
class Signal:
    """K and λ. Brownian motion gives 1 for both."""

    k: float
    lambda_: float


def signal(values: ArrayLike, tree: Tree) -> Signal:
    """K, as `blomberg_k` defines it, and the λ of greatest likelihood.

    ``values`` is a Series or DataFrame indexed by species. Tips without a value are left out.
    """
    if hasattr(values, "dropna"):
        values = values.dropna()
        tree, _ = match_tree(values.index, tree).pruned()  # type: ignore[union-attr]
    tips = phylo.tip_values(tree, values)
    likelihood = partial(log_likelihood, tree, tips, restricted=False)
    return Signal(float(blomberg_k(tips, tree)[0]), best_lambda(tree, likelihood, rounds=6))


def blomberg_k(
    values: ArrayLike, tree: Tree, permutations: int = 0, seed: int | np.random.Generator = 0
) -> Floats:
    """Blomberg's K, or for several traits Adams's (2014), followed by K with the tips shuffled.

    K is the tips' sum of squares about the root over the contrasts' sum of squares, divided by
    what Brownian motion expects of that ratio: ``(tr C − N / 1ᵀC⁻¹1) / (N − 1)``.

    >>> tree = Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["a", "b", "c"])
    >>> blomberg_k([1.0, 2.0, 6.0], tree).round(3)
    array([1.35])
    """
    rows, tips, rng = phylo.tip_values(tree, values), tree.n_tips, np.random.default_rng(seed)
    rows = rows - rows.mean(axis=0)
    if permutations and rows.shape[1] > tips:
        rows = np.ascontiguousarray(np.linalg.qr(rows.T, mode="r").T)
    scatter, ratios = np.vdot(rows, rows), np.empty(permutations + 1)
    step = max(1, _BATCH_CELLS // rows.size)
    for start in range(0, len(ratios), step):
        orders = np.tile(np.arange(tips), (len(ratios[start : start + step]), 1))
        shuffled = orders[int(start == 0) :]
        rng.permuted(shuffled, axis=1, out=shuffled)
        found = phylo.contrasts(tree, rows.take(orders.T, axis=0))
        contrasts = found.values.reshape(tips - 1, len(orders), -1)
        about_root = scatter + tips * np.square(found.root).reshape(len(orders), -1).sum(axis=1)
        ratios[start : start + step] = about_root / np.einsum("irj,irj->r", contrasts, contrasts)
    return ratios * (tips - 1) / float(tree.depths[tree.tips].sum() - tips * found.root_variance)
