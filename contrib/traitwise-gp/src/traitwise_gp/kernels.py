"""The ways in which two individuals can be alike."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from traitwise import Floats, InputError, Tree, phylo

KERNELS = ("linear", "smooth", "phylogeny", "species")


def kernels(
    rows: pd.DataFrame, columns: pd.DataFrame, length: float, tree: Tree | None
) -> Iterator[Floats]:
    """Each of `KERNELS` between two sets of standardised individuals, indexed by species."""
    if tree is None:
        raise InputError("gp needs a tree; give one with --tree.")
    first, second, traits = rows.to_numpy(float), columns.to_numpy(float), max(rows.shape[1], 1)
    yield first @ second.T / traits
    yield np.exp(-cdist(first, second, "sqeuclidean") / (2 * traits * length**2))
    yield shared_history(tree, rows.index, columns.index)
    codes, _ = pd.factorize(rows.index.append(columns.index))
    yield np.equal.outer(codes[: len(rows)], codes[len(rows) :]) * np.asarray(columns.index != "")


def shared_history(tree: Tree, rows: pd.Index, columns: pd.Index) -> Floats:
    """The path from the root that species share, over the tree's height; 0 if one is not in it."""
    tips, others, depths = tree.locate(rows), tree.locate(columns), tree.depths[tree.tips]
    shared = np.zeros((len(tips), len(others)))
    for tip in np.unique(tips[tips >= 0]):
        paths = (depths[tip] + depths - phylo.distances_from(tree, tip)) / 2
        shared[tips == tip] = np.where(others >= 0, paths[others], 0)
    return shared / (tree.height or 1)
