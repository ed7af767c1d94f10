"""A rate for each branch, by empirical Bayes.

A burst on one branch leaks into several contrasts, in every block at once, and so looks like
integration. Lengthening that branch puts the burst back into one contrast.
"""

import numpy as np

from traitwise import Floats, Ints, Tree, light_kernel, phylo

_LOG_RATES = np.linspace(-4, 4, 17)
#: Standard deviations of the log rate; the first stands for one rate everywhere.
_SPREADS = np.array([1e-3, 0.25, 0.5, 0.75, 1, 1.4, 2])
_PRIORS = np.exp(-0.5 * (_LOG_RATES / _SPREADS[:, None]) ** 2)
_PRIORS /= _PRIORS.sum(axis=1, keepdims=True)
#: The gain in log-likelihood without which rates stay equal.
_EVIDENCE = 5.0
#: Neighbouring branches each take the whole blame for one burst, so full steps overshoot.
_DAMPING = 0.8


def with_fitted_rates(tree: Tree, values: Floats) -> tuple[Tree, float]:
    """The tree with each branch scaled by its rate, and the standard deviation of log rates."""
    rates, spread = fitted_rates(tree, phylo.tip_values(tree, values), tree.lengths)
    return (tree.with_lengths(tree.lengths * rates) if spread else tree), spread


def fitted_rates(tree: Tree, values: Floats, lengths: Floats) -> tuple[Floats, float]:
    """Each branch's rate, and their spread; 1 and 0 without good evidence that rates vary."""
    contrasts = phylo.contrasts(tree, values, lengths).values
    likelihoods = _rate_likelihoods(tree, values, lengths, contrasts)
    support = np.log(_PRIORS @ likelihoods).sum(axis=1)
    best = int(support.argmax())
    if not support[best] > support[0] + _EVIDENCE:
        return np.ones(tree.n_nodes), 0.0
    log_rates = (_PRIORS[best] * _LOG_RATES) @ likelihoods / (_PRIORS[best] @ likelihoods)
    return np.append(1, np.exp(_DAMPING * log_rates)), float(_SPREADS[best])


def expected_rates(tree: Tree, values: Floats, lengths: Floats) -> tuple[Floats, float]:
    """Each branch's mean rate, were log rates to spread by 1, and the evidence that rates vary."""
    contrasts = phylo.contrasts(tree, values, lengths).values
    sizes = np.linalg.norm(contrasts, axis=0)
    likelihoods = _rate_likelihoods(tree, values / sizes, lengths, contrasts / sizes)
    support = np.log(_PRIORS @ likelihoods).sum(axis=1)
    [prior] = _PRIORS[_SPREADS == 1]
    rates = (prior * np.exp(_LOG_RATES)) @ likelihoods / (prior @ likelihoods)
    return np.append(1, rates), float(support.max() - support[0])


def _rate_likelihoods(tree: Tree, values: Floats, lengths: Floats, contrasts: Floats) -> Floats:
    """Rates × branches: the likelihood of each rate on one branch, the others being as they are."""
    scores, precisions = (part[1:] for part in branch_scores(tree, values, lengths))
    # The change across each branch, as the rest of the tree sees it, in units of its variance.
    changes = np.einsum("ij,ij->i", scores, scores) / np.where(precisions > 0, precisions, 1)
    changes *= len(contrasts) / np.vdot(contrasts, contrasts)
    widening = np.outer(np.expm1(_LOG_RATES), np.minimum(lengths[1:] * precisions, 1))
    widening += 1
    logs: Floats = changes / widening
    dimensions = _dimensions(contrasts)
    is_one_trait = dimensions == 1
    # The widening's own factor is a power, which for one trait needs no slow logarithm.
    if not is_one_trait:
        logs += np.log(widening, out=widening)
    logs -= logs.min(axis=0)
    logs *= -0.5 * dimensions
    likelihoods: Floats = np.exp(np.maximum(logs, -600, out=logs), out=logs)
    if is_one_trait:
        likelihoods /= np.sqrt(widening, out=widening)
    return likelihoods


def branch_scores(
    tree: Tree, values: Floats, lengths: Floats | None = None
) -> tuple[Floats, Floats]:
    """For each branch, aᵀPY and aᵀPa, where a marks its tips and P whitens and centres them.

    A branch's length times its score is the expected change along it.
    """
    values = phylo.tip_values(tree, values)
    means = np.empty((tree.n_nodes, values.shape[1]))
    means[tree.tips] = values
    scores, precisions = np.zeros_like(means), np.zeros(tree.n_nodes)
    spreads, work = np.where(tree.is_tip, 0.0, -1.0), np.zeros((2, tree.n_nodes))
    branches = np.array(tree.lengths if lengths is None else lengths)
    _up_and_down(tree.parents, branches, means, spreads, work, scores, precisions)
    return scores, precisions


def _dimensions(contrasts: Floats) -> float:
    """How many independent traits the contrasts are worth, judged by their directions alone."""
    if contrasts.shape[1] == 1:
        return 1.0
    norms = np.linalg.norm(contrasts, axis=1)
    directions = contrasts[norms > 0] / norms[norms > 0, None]
    count, scatter = len(directions), directions.T @ directions
    alike = (np.vdot(scatter, scatter) - count) / max(count * (count - 1), 1)
    return float(1 / max(alike, 1 / contrasts.shape[1]))


@light_kernel
def _up_and_down(
    parents: Ints,
    lengths: Floats,
    means: Floats,
    spreads: Floats,
    work: Floats,
    scores: Floats,
    precisions: Floats,
) -> None:
    """Fold each node into its parent as for contrasts, then undo the folds with derivatives."""
    shares, left = work[0], work[1]
    for node in range(len(parents) - 1, 0, -1):
        parent, spread = parents[node], spreads[node] + lengths[node]
        if spreads[parent] < 0:
            shares[node] = 1.0
            for trait in range(means.shape[1]):
                means[parent, trait] = means[node, trait]
        else:
            precisions[node] = 1 / (spread + spreads[parent])
            shares[node] = spreads[parent] * precisions[node]
            for trait in range(means.shape[1]):
                difference = means[node, trait] - means[parent, trait]
                scores[node, trait] = difference * precisions[node]
                means[parent, trait] += shares[node] * difference
        spreads[parent] = shares[node] * spread
    # Each child takes its part from its parent's running totals, which the last child empties.
    totals = means
    for trait in range(means.shape[1]):
        totals[0, trait] = 0.0
    for node in range(1, len(parents)):
        parent, share, own = parents[node], shares[node], precisions[node]
        for trait in range(means.shape[1]):
            scores[node, trait] += share * totals[parent, trait]
            totals[node, trait] = scores[node, trait]
            totals[parent, trait] -= scores[node, trait]
        precisions[node] = left[node] = own + share * share * left[parent]
        left[parent] = own + (1 - share) * (1 - share) * left[parent]
