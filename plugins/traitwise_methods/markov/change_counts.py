"""How often a character changed from each state to each other."""

import numpy as np

from traitwise import Histories, Ints, kernel


def count_changes(histories: Histories, character: int = 0) -> Ints:
    """Maps × states × states: each map's number of changes from the row to the column.

    >>> import pandas as pd
    >>> from traitwise import Tree
    >>> from traitwise_methods import markov
    >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], list("abcd"))
    >>> maps = markov.fit(pd.Series(list("uuvv"), list("abcd")), tree).maps(20)
    >>> bool((count_changes(maps).sum(axis=(1, 2)) == maps.counts[0]).all())
    True
    """
    maps, size = histories.maps[character], len(histories.states[character])
    counts = np.zeros((histories.n_maps, size, size), dtype=np.int64)
    roots, nodes, states = (part.astype(np.int64) for part in (maps.roots, maps.nodes, maps.states))
    parents = histories.tree.parents
    _count(parents, roots, maps.offsets, nodes, states, np.empty_like(parents), counts)
    return counts


@kernel
def _count(
    parents: Ints, roots: Ints, offsets: Ints, nodes: Ints, states: Ints, now: Ints, counts: Ints
) -> None:
    for number in range(len(roots)):
        now[0], change = roots[number], offsets[number]
        for node in range(1, len(parents)):
            now[node] = now[parents[node]]
            while change < offsets[number + 1] and nodes[change] == node:
                counts[number, now[node], states[change]] += 1
                now[node] = states[change]
                change += 1
