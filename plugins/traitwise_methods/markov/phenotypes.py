"""The phenotypes that one history visits, dated and laid out in a plane."""

import numpy as np
import pandas as pd

from traitwise import Histories
from traitwise.contracts import Embedding
from traitwise_methods.markov.character import node_names
from traitwise_methods.markov.scaling import ClassicalScaling

_MOST_CHANGES = 20_000


def morphospace(histories: Histories, embedding: Embedding | None = None) -> pd.DataFrame:
    """The phenotypes that the characters' first map visits, laid out in a plane.

    Args:
        histories: The maps of some characters.
        embedding: By default `ClassicalScaling` of the numbers of characters that differ.

    Returns:
        A row for each node and change (of many changes, 20,000), with its ``time`` from the root,
        its place ``x`` and ``y``, and as ``previous`` the point that led to it.

    Examples:
        >>> from traitwise_methods import markov
        >>> tree, matrix = markov.simulate(tips=20, characters=5, rate=1)
        >>> points = morphospace(markov.reconstruct(matrix, tree, "er").histories(1))
        >>> int((points.kind == "tip").sum())
        20
    """
    embedding = embedding or ClassicalScaling()
    tree, changes = histories.tree, histories.amalgamate(0)
    count = len(changes.nodes)
    shown = np.linspace(0, count - 1, min(count, _MOST_CHANGES)).astype(np.int64)
    at_nodes, after = changes.phenotypes(shown)
    nodes = np.append(changes.nodes[shown], np.arange(tree.n_nodes))
    order = np.argsort(nodes, kind="stable")
    nodes, is_node = nodes[order], order >= len(shown)
    starts_branch = np.append(True, is_node[:-1])
    previous = np.arange(len(nodes)) - 1
    previous[starts_branch] = np.flatnonzero(is_node)[tree.parents]
    previous[0] = -1
    x, y = np.asarray(embedding.embed(np.vstack([after, at_nodes])[order].astype(np.int64))).T
    return pd.DataFrame(
        {
            "point": np.arange(len(nodes)) + 1,
            "previous": previous + 1,
            "kind": np.where(is_node, np.where(tree.is_tip[nodes], "tip", "node"), "change"),
            **node_names(tree, nodes),
            "time": np.append(changes.times[shown], tree.depths)[order],
            "x": x,
            "y": y,
        }
    )
