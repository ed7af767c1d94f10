"""Phylogenetic signal: Blomberg's K and Pagel's λ, of one trait or of many together."""

import math

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Tree, match_tree, phylo
from traitwise_methods.comparative.evolution import PagelLambda
from traitwise_methods.comparative.gls import fit_gls
from traitwise_methods.comparative.roster import with_tips
from traitwise_methods.comparative.species_means import tip_means

#: Permutations go in batches of about this many numbers, which stay in the processor's cache.
_BATCH_CELLS = 2**15


@attrs.frozen
class Signal:
    """K and λ, which Brownian motion makes 1, each with a test against no signal.

    Attributes:
        k: NaN if two tips are at distance zero, which Brownian motion cannot explain.
        k_p_value: From shuffling the tips; NaN without permutations.
        lambda_p_value: From the likelihood ratio to λ = 0, on one degree of freedom, as in
            phytools. It errs on the safe side, since 0 is λ's bound. NaN for several traits.
        log_likelihood: Per trait, at λ.
    """

    k: float
    lambda_: float
    k_p_value: float
    lambda_p_value: float
    log_likelihood: float


def signal(
    values: ArrayLike,
    tree: Tree,
    *,
    errors: pd.Series | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Signal:
    """K, as `blomberg_k` defines it, and the λ of greatest likelihood, from 0 to 1.

    ``values`` is a Series or DataFrame indexed by species. Tips without a value are left out.
    A Series may have several individuals of a species, and ``errors`` are its standard errors:
    λ allows for the resulting errors of the means, and K takes the means as exact.

    >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], list("abcd"))
    >>> found = signal(pd.Series({"a": 1.0, "b": 2, "c": 6, "d": 8}), tree)
    >>> round(found.k, 2), found.lambda_
    (1.56, 1.0)
    """
    noise = None
    if isinstance(values, pd.Series):
        means, noise = tip_means(values, errors, tree)
        known = np.flatnonzero(~np.isnan(means))
        tree, values = with_tips(tree, known), means[known]
        noise = None if noise is None else noise[known]
    elif isinstance(values, pd.DataFrame):
        complete = values.dropna()
        tree, values = match_tree(complete.index, tree).pruned()[0], complete
    tips, ones = phylo.tip_values(tree, values), np.ones((tree.n_tips, 1))
    best, star = (
        fit_gls(tips, ones, tree, PagelLambda(value, vary_rates=False), noise=noise)
        for value in (None, 0)
    )
    gain = max(best.log_likelihood - star.log_likelihood, 0)
    try:
        ks = blomberg_k(tips, tree, permutations, seed)
    except InputError:
        ks, permutations = np.array([math.nan]), 0
    return Signal(
        k=float(ks[0]),
        lambda_=best.parameters["lambda"],
        k_p_value=float(np.mean(ks >= ks[0] * (1 - 1e-9))) if permutations else math.nan,
        lambda_p_value=math.erfc(math.sqrt(gain)) if tips.shape[1] == 1 else math.nan,
        log_likelihood=best.log_likelihood,
    )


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
        rows = np.ascontiguousarray(np.transpose(np.linalg.qr(rows.T, mode="r")))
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
