"""What the rest of a tree says about each node: one pass up and one down.

On the way down, a node's own message is taken out of its parent's belief. So every leaf gets its
leave-one-out prediction, and a leaf without data its ordinary one. The root is not estimated:
in a star tree its leave-one-out estimate would be a code for the very value that was left out.
"""

import numpy as np

from traitwise import Floats, Ints, kernel


@kernel
def brownian_from_others(
    parents: Ints, lengths: Floats, precisions: Floats, pulls: Floats, outside: Floats
) -> None:
    """Fill ``outside`` with means and variances (2, nodes, traits), for a root of 0.

    ``precisions`` and ``pulls`` (precision times value) are the data, and are overwritten.
    """
    nodes, traits = precisions.shape
    for node in range(nodes - 1, 0, -1):
        for k in range(traits):
            passed = 1 / (1 + lengths[node] * precisions[node, k])
            precisions[parents[node], k] += passed * precisions[node, k]
            pulls[parents[node], k] += passed * pulls[node, k]
    for node in range(1, nodes):
        parent = parents[node]
        for k in range(traits):
            passed = 1 / (1 + lengths[node] * precisions[node, k])
            siblings = precisions[parent, k] - passed * precisions[node, k]
            pull = pulls[parent, k] - passed * pulls[node, k]
            mean, variance = outside[0, parent, k], outside[1, parent, k]
            kept = 1 / (1 + variance * siblings)
            outside[0, node, k] = kept * (mean + variance * pull)
            outside[1, node, k] = kept * variance + lengths[node]


@kernel
def markov_from_others(
    parents: Ints, stays: Floats, shares: Floats, partials: Floats, outside: Floats
) -> None:
    """Fill ``outside`` (nodes, states), which starts as ``shares``, with state probabilities.

    Along a branch the state stays with probability ``stays``, or else is drawn afresh from
    ``shares`` (Felsenstein 1981). ``partials`` holds the data's likelihoods, and is overwritten.
    """
    nodes, states = partials.shape
    messages = np.empty((nodes, states))
    for node in range(nodes - 1, 0, -1):
        parent, afresh, total = parents[node], 0.0, 0.0
        for k in range(states):
            afresh += shares[k] * partials[node, k]
        weight = stays[node] / afresh
        for k in range(states):
            messages[node, k] = weight * partials[node, k] + (1 - stays[node])
            if parent:
                partials[parent, k] *= messages[node, k]
            total += partials[parent, k]
        scale = 1 / total
        for k in range(states):
            partials[parent, k] = scale * partials[parent, k] + 1e-100
    for node in range(1, nodes):
        parent, total = parents[node], 0.0
        if parent:
            for k in range(states):
                outside[node, k] = outside[parent, k] * partials[parent, k] / messages[node, k]
                total += outside[node, k]
            weight = stays[node] / total
            for k in range(states):
                outside[node, k] = weight * outside[node, k] + (1 - stays[node]) * shares[k]
