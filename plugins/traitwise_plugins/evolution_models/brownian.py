"""Brownian motion, and the likelihood by which the other models are fitted."""

import numpy as np

from traitwise import Floats, InputError, Tree, phylo


class Brownian:
    """Leaves the tree as it is."""

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        return tree, {}


def log_likelihood(tree: Tree, values: Floats, lengths: Floats) -> float:
    """The restricted log-likelihood per trait, up to a constant, with one rate for all traits.

    One rate makes it the same however the traits are rotated, and defined for any number of them.
    """
    try:
        found = phylo.contrasts(tree, values, lengths)
    except InputError:
        return -np.inf
    squares = np.vdot(found.values, found.values)
    return -0.5 * float(len(found.variances) * np.log(squares) + np.log(found.variances).sum())
