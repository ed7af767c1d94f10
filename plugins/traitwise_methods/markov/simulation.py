"""Simulated discrete characters."""

import numpy as np
import pandas as pd

from traitwise import Floats, Ints, Tree, phylo


def simulate(tips: int, characters: int, rate: float, seed: int = 0) -> tuple[Tree, pd.DataFrame]:
    """A pure-birth tree of height 1, and binary characters that change on it at one rate.

    Examples:
        >>> simulate(tips=8, characters=3, rate=1)[1].columns.tolist()
        ['c1', 'c2', 'c3']
    """
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(tips, rng)
    states = equal_rates(tree, np.outer(tree.lengths, np.full(characters, rate)), 2, rng)
    names = [f"c{number + 1}" for number in range(characters)]
    return tree, pd.DataFrame(states, pd.Index(tree.tip_names, name="species"), names)


def equal_rates(tree: Tree, changes: Floats, n_states: int, rng: np.random.Generator) -> Ints:
    """Tips by characters from state 0, given each one's expected changes above each node."""
    moves = rng.random(changes.shape) > np.exp(-changes * n_states / (n_states - 1))
    states = rng.integers(n_states, size=changes.shape)
    states[0] = 0
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        states[node] = np.where(moves[node], states[node], states[parent])
    return states[tree.tips]
