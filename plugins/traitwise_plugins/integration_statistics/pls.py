"""The two-block partial least squares correlation."""

import numpy as np

from traitwise import Floats
from traitwise_plugins.integration_statistics.lanczos import leading_vectors


class PlsCorrelation:
    """uᵀS₁₂v / √(uᵀS₁₁u · vᵀS₂₂v), for the first singular vectors u and v of S₁₂."""

    symbol = "r"
    rotation_invariant = True

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        # The right vectors come scaled by the singular values.
        left, right = leading_vectors(between)
        spread = np.sqrt(_variances(first, left) * _variances(second, right))
        values: Floats = np.einsum("ri,ri->r", right, right) / np.where(spread > 0, spread, np.inf)
        return np.minimum(values, 1)


def _variances(covariances: Floats, axes: Floats) -> Floats:
    images = axes.reshape(len(covariances), -1, axes.shape[1]) @ covariances
    variances: Floats = np.einsum("ri,ri->r", images.reshape(axes.shape), axes)
    return variances
