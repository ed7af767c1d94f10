"""What changed where, tallied over stochastic maps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import Floats, Histories, Ints, kernel
from traitwise_methods.markov.character import node_names

_LEAST_PROBABILITY = 0.1


class ChangeTables(NamedTuple):
    """The changes in some characters' maps.

    Attributes:
        by_character: The mean number of changes in a map, with the range of 95% of the maps.
        by_branch: Each branch, character and pair of states ``before`` and ``after`` the branch,
            with the share of maps in which it starts and ends so, if that is a tenth or more.
    """

    by_character: pd.DataFrame
    by_branch: pd.DataFrame


def tally_changes(characters: Iterable[Histories]) -> ChangeTables:
    """From the maps of one character at a time, so that they need not all be held at once."""
    totals, rows = [], []
    for histories in characters:
        tree, [name], [states], [maps] = (
            histories.tree,
            histories.names,
            histories.states,
            histories.maps,
        )
        counts = np.diff(maps.offsets)
        totals.append((name, counts.mean(), *np.quantile(counts, [0.025, 0.975])))
        shares = np.zeros((tree.n_nodes, len(states), len(states)))
        _count_ends(tree.parents, maps.roots, maps.offsets, maps.nodes, maps.states, shares)
        shares /= histories.n_maps
        rows += [
            (node, name, states[before], states[after], shares[node, before, after])
            for node, before, after in np.argwhere(shares >= _LEAST_PROBABILITY).tolist()
        ]
    found = pd.DataFrame(rows, columns=["node", "character", "before", "after", "probability"])
    found = found.sort_values(["node", "probability"], ascending=[True, False], ignore_index=True)
    named = pd.DataFrame(node_names(tree, found.pop("node").to_numpy(dtype=np.int64)))
    columns = ["character", "changes", "changes_lower", "changes_upper"]
    return ChangeTables(pd.DataFrame(totals, columns=columns), named.join(found))


@kernel
def _count_ends(
    parents: Ints,
    roots: NDArray[np.uint8],
    offsets: Ints,
    nodes: NDArray[np.int32],
    states: NDArray[np.uint8],
    counts: Floats,
) -> None:
    reached = np.empty(len(parents), dtype=np.int64)
    for number in range(len(roots)):
        reached[0], change = roots[number], offsets[number]
        for node in range(1, len(parents)):
            before = reached[node] = reached[parents[node]]
            while change < offsets[number + 1] and nodes[change] == node:
                reached[node] = states[change]
                change += 1
            if reached[node] != before:
                counts[node, before, reached[node]] += 1
