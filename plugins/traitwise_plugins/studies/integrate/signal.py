"""Multivariate phylogenetic signal: K of Adams (2014)."""

import numpy as np

from traitwise import Floats, Tree, phylo
from traitwise_methods.morphometrics.resampling import batches, permuted_contrasts, shuffles
from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.studies.integrate.analysis import compact


def phylogenetic_signal(
    tree: Tree, values: Floats, count: int, rng: np.random.Generator
) -> NullDistribution:
    """K, which Brownian motion makes 1, for tips × traits and some permutations of the tips."""
    tips = tree.n_tips
    values = compact(values)[0] if count else values - values.mean(axis=0)
    root_variance = phylo.contrasts(tree, np.zeros(tips)).root_variance
    expected = (tree.depths[tree.tips].sum() - tips * root_variance) / (tips - 1)
    scatter, ratios = np.vdot(values, values), np.empty(count + 1)
    # Small batches stay in the processor's cache.
    for batch in batches(count + 1, 32 * values.size):
        contrasts, roots = permuted_contrasts(tree, values, shuffles(tips, batch, rng))
        about_root = scatter + tips * np.einsum("rj,rj->r", roots, roots)
        ratios[batch] = about_root / np.einsum("rij,rij->r", contrasts, contrasts)
    return NullDistribution(ratios / expected)
