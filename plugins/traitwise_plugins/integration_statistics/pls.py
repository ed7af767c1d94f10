"""The two-block partial least squares correlation."""

import numpy as np

from traitwise import Floats
from traitwise_methods.morphometrics.lanczos import leading_vectors


class PlsCorrelation:
    """uᵀS₁₂v / √(uᵀS₁₁u · vᵀS₂₂v), for the first singular vectors u and v of S₁₂."""

    symbol = "r"
    rotation_invariant = True

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        correlations: Floats = self.with_covariance(first, between, second)[0]
        return correlations

    def with_covariance(self, first: Floats, between: Floats, second: Floats) -> Floats:
        """Two rows: r, and the covariance uᵀS₁₂v over the root of the blocks' total variances."""
        # The right vectors come scaled by the singular values.
        left, right = leading_vectors(between)
        squares = np.einsum("ri,ri->r", right, right)
        spread = np.sqrt(_variances(first, left) * _variances(second, right))
        correlations = np.minimum(squares / np.where(spread > 0, spread, np.inf), 1)
        totals = np.einsum("rii->r", first) * np.einsum("rii->r", second)
        return np.array([correlations, np.sqrt(squares / totals)])


def _variances(covariances: Floats, axes: Floats) -> Floats:
    images = axes.reshape(len(covariances), -1, axes.shape[1]) @ covariances
    variances: Floats = np.einsum("ri,ri->r", images.reshape(axes.shape), axes)
    return variances
