"""Phylogenetic eigenvectors, found by walking the tree."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from traitwise import Floats, InputError, Ints, Tree, species_codes
from traitwise.phylo import sum_down, sum_up
from traitwise_methods.learning.limits import check_limits

_GRAIN = 1e-9


class PhyloEigenvectors(TransformerMixin, BaseEstimator):
    """Appends each species' principal coordinates on the tree to a table indexed by species.

    The axes are the eigenvectors of the training species' double-centred matrix of shared path
    lengths, which is −½ of their double-centred cophenetic distances. Any other tip is projected
    onto them; a species that the tree lacks is put at the centre.
    """

    def __init__(self, n_components: int = 10, tree: Tree | None = None) -> None:
        self.n_components = n_components
        self.tree = tree

    def fit(self, X: Any, y: Any = None) -> Self:
        check_limits(vars(self))
        tree, tips = self._tips(X)
        known = np.unique(tips[tips >= 0])
        count = min(self.n_components, len(known) - 1)
        # The last row serves species that the tree lacks, whose position is -1.
        self.coordinates_ = np.zeros((tree.n_tips + 1, self.n_components))
        if count > 0 and np.count_nonzero(tree.prune(known).lengths):
            self.coordinates_[:-1, :count] = _coordinates(tree, known, count)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        names = [f"phylo_eigenvector_{axis + 1}" for axis in range(self.n_components)]
        added = pd.DataFrame(self.coordinates_[self._tips(X)[1]], X.index, names)
        return pd.concat([X, added], axis=1)

    def _tips(self, X: Any) -> tuple[Tree, Ints]:
        coded = species_codes(X)
        if self.tree is None or coded is None:
            raise InputError(
                "phylo-eigenvectors needs a tree and each row's species; give --tree and a species "
                "column or, in Python, a DataFrame indexed by species."
            )
        return self.tree, self.tree.locate(coded[1])[coded[0]]


def _coordinates(tree: Tree, known: Ints, count: int) -> Floats:
    """Every tip's place on the leading axes of the known tips."""

    def spread(vectors: Floats) -> Floats:
        """The shared path lengths of all tips with the known, times vectors; centred twice."""
        at_nodes = np.zeros((tree.n_nodes, *vectors.shape[1:]))
        at_nodes[tree.tips[known]] = vectors - vectors.mean(axis=0)
        products = sum_down(tree, (sum_up(tree, at_nodes).T * tree.lengths).T)[tree.tips]
        centred: Floats = products - products[known].mean(axis=0)
        return centred

    size = len(known)
    if size <= 4 * count:
        # Lanczos iteration needs far more tips than axes.
        values, vectors = np.linalg.eigh(spread(np.eye(size))[known])
    else:
        matrix = LinearOperator((size, size), lambda vector: spread(vector)[known], dtype=float)
        rng = np.random.default_rng(0)
        values, vectors = eigsh(matrix, count, which="LA", v0=rng.normal(size=size), tol=1e-10)
    leading = np.argsort(-values)[:count]
    values, vectors = values[leading], vectors[:, leading]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    coordinates: Floats = spread(vectors) / np.sqrt(
        np.where(values > 1e-10 * values[0], values, np.inf)
    )
    # An axis can be constant over the rows that a regressor is fitted to. Standardised, the noise
    # of arithmetic on it would become a predictor, and any other species a huge extrapolation.
    grain = _GRAIN * float(np.sqrt(values[0]))
    return np.asarray(np.round(coordinates / grain) * grain)
