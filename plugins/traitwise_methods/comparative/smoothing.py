"""The state of every node under Brownian motion, given tips that may be noisy or unmeasured."""

import numpy as np

from traitwise import Floats, Ints, Tree, light_kernel


def smooth(tree: Tree, lengths: Floats, values: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Each node's mean, by column, and its variance, for a walk from zero at rate 1.

    ``values`` is tips × columns, and ``noise`` the error variance of each tip, infinite for a gap.
    """
    means, variances = np.zeros((tree.n_nodes, values.shape[1])), np.full(tree.n_nodes, np.inf)
    means[tree.tips], variances[tree.tips] = np.nan_to_num(values), noise
    _up_and_down(tree.parents, np.array(lengths), means, variances)
    return means, variances


@light_kernel
def _up_and_down(parents: Ints, lengths: Floats, means: Floats, variances: Floats) -> None:
    """Estimate each node from the tips below it, then move it towards its parent's final state."""
    for node in range(len(parents) - 1, 0, -1):
        parent, spread = parents[node], variances[node] + lengths[node]
        if spread < np.inf and variances[parent] > 0:
            share = 1 / (1 + spread / variances[parent])
            variances[parent] = share * spread
            for column in range(means.shape[1]):
                means[parent, column] += share * (means[node, column] - means[parent, column])
    variances[0] = 0.0
    for column in range(means.shape[1]):
        means[0, column] = 0.0
    for node in range(1, len(parents)):
        parent = parents[node]
        pull = 1 / (1 + lengths[node] / variances[node]) if variances[node] > 0 else 0.0
        variances[node] = pull * (pull * variances[parent] + lengths[node])
        for column in range(means.shape[1]):
            means[node, column] += pull * (means[parent, column] - means[node, column])
