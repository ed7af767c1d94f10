"""The sizes of contrasts as a regression on groups, with independent errors.

Branches and clades have rates of their own, and related species share a group. So contrasts that
are near each other are alike in both, which a plain test would take for an effect of the group.
"""

import math

import numpy as np

from traitwise import Floats, Ints, Tree, phylo
from traitwise.contracts import Rescaling
from traitwise_methods import comparative
from traitwise_methods.comparative.likelihood import LinearLikelihood
from traitwise_methods.search import maximise

#: The gain in log-likelihood from which clades count as having rates of their own. It is slight,
#: because overlooking them costs far more in false positives than supposing them does in power.
_EVIDENCE = 0.1


def contrast_sizes(tree: Tree, values: Floats, groups: Ints) -> tuple[Floats, Floats, bool]:
    """The response and the design, whitened, and whether rates were found to run in clades.

    The tree is binary. The design is an intercept, then the share of each group but the first.
    """
    found = phylo.contrasts(tree, values)
    # The cube root of a sum of squares is nearly normal (Wilson and Hilferty 1931).
    sizes = np.cbrt(np.square(found.values).sum(axis=1, keepdims=True))[found.nodes.argsort()]
    inner = np.flatnonzero(~tree.is_tip)
    shares = _branch_shares(tree, np.eye(groups.max() + 1)[groups])[inner]
    design = np.column_stack([np.ones(len(inner)), shares[:, 1:]])

    # Each contrast hangs from its node as a tip: its size is a Brownian part plus its own error.
    above = inner.searchsorted(tree.parents[inner[1:]])
    places = 2 * np.arange(len(inner))
    parents = np.column_stack([np.append(-1, places[above]), places]).ravel()
    lengths = np.column_stack([tree.lengths[inner] / tree.height, 0 * places]).ravel()
    hung = Tree(parents, lengths, list(map(str, places)))
    likelihood = LinearLikelihood(hung, design, sizes, noise=None, reml=True)

    def model(log_ratio: float) -> Rescaling:
        return Rescaling(math.exp(log_ratio) * hung.lengths + hung.is_tip)

    best = model(maximise(lambda log_ratio: likelihood(model(log_ratio)), -6, 5, rounds=2))
    if likelihood(best) > likelihood(model(-math.inf)) + _EVIDENCE:
        rows, _ = likelihood.covariance(best, 1).whiten(np.hstack([sizes, design]))
        return rows[:, :1], rows[:, 1:], True

    # A fast branch still enters both the contrast at its foot and the one before that.
    residuals = sizes - design @ np.linalg.lstsq(design, sizes)[0]
    alike = np.clip(
        np.vdot(residuals[1:], residuals[above]) / np.vdot(residuals, residuals), 0, 0.9
    )
    for columns in (sizes, design):
        columns[1:] -= alike * columns[above]
    return sizes, design, False


def _branch_shares(tree: Tree, membership: Floats) -> Floats:
    """For each node, the groups' shares of the two branches that leave it, from the tips'."""
    changes = comparative.branch_scores(tree, membership)[0] * tree.lengths[:, None]
    states = phylo.sum_down(tree, changes) + phylo.contrasts(tree, membership).root
    weights = tree.lengths[1:, None] + 1e-12 * tree.height
    sums = np.zeros_like(states)
    np.add.at(sums, tree.parents[1:], weights * (states[1:] + states[tree.parents[1:]]))
    shares: Floats = sums / np.where(tree.is_tip, 1, sums.sum(axis=1))[:, None]
    return shares
