"""Simulated discrete characters."""

import numpy as np

from traitwise import Floats, Ints, Tree


def equal_rates(tree: Tree, changes: Floats, n_states: int, rng: np.random.Generator) -> Ints:
    """Tips by characters from state 0, given each one's expected changes above each node."""
    moves = rng.random(changes.shape) > np.exp(-changes * n_states / (n_states - 1))
    states = rng.integers(n_states, size=changes.shape)
    states[0] = 0
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        states[node] = np.where(moves[node], states[node], states[parent])
    return states[tree.tips]
