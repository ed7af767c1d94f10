"""Trees of the R package ape, which reticulate hands over as dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from traitwise.data.tree import Tree, Trees
from traitwise.errors import InputError


def trees_from_r(value: Any) -> Trees:
    """A ``phylo``, or a ``multiPhylo`` with or without names."""
    if isinstance(value, Mapping):
        value = [value] if "edge" in value else list(value.values())
    if not value or not all(isinstance(each, Mapping) and "tip.label" in each for each in value):
        raise InputError("expected a file, a data frame or a phylo with its own tip labels.")
    return Trees([_tree(each) for each in value])


def _tree(phylo: Mapping[str, Any]) -> Tree:
    if "edge.length" not in phylo:
        raise InputError("the tree has no branch lengths; give it some with ape::compute.brlen.")
    above, below = np.asarray(phylo["edge"], dtype=np.int64).T - 1
    parents, lengths = np.full(len(below) + 1, -1), np.zeros(len(below) + 1)
    parents[below], lengths[below] = above, phylo["edge.length"]
    # ape numbers the tips first.
    return Tree.from_parents(parents.tolist(), lengths.tolist(), list(map(str, phylo["tip.label"])))
