"""Principal component analysis."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, InputError
from traitwise_methods.morphometrics.subspaces import principal_directions


class Pca(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Scores on the principal components that have any variance.

    Args:
        n_components: The most to keep or, below 1, the share of the variance to keep.
    """

    def __init__(self, n_components: float | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        wanted = X.shape[1] if self.n_components is None else self.n_components
        if isinstance(wanted, str) or not wanted > 0:
            raise InputError(f"n_components must be a positive number, got {wanted!r}.")
        self.mean_ = X.mean(axis=0)
        axes, squares = principal_directions(X - self.mean_)
        if wanted < 1:
            wanted = np.searchsorted(squares.cumsum(), wanted * squares.sum()) + 1
        kept = self._n_features_out = int(min(wanted, len(squares)))
        self.components_, self.explained_variance_ = axes.T[:kept], squares[:kept] / (len(X) - 1)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        scores: Floats = (X - self.mean_) @ self.components_.T
        return scores
