"""Statistics of covariation between two blocks, from the covariances S₁₁, S₁₂ and S₂₂.

Each works on many resamples at once; `traitwise.contracts` gives the shapes of the arguments.
"""

import numpy as np

from traitwise import Bools, Floats, InputError
from traitwise_methods.morphometrics.lanczos import leading_vectors


class PlsCorrelation:
    """r = uᵀS₁₂v / √(uᵀS₁₁u · vᵀS₂₂v), for the first singular vectors u and v of S₁₂.

    Examples:
        >>> within = np.eye(2)[None]
        >>> PlsCorrelation().measure(within, np.diag([0.6, 0.3])[None], within)
        array([0.6])
    """

    capabilities = frozenset({"rotation_invariant", "symbol", "with_covariance"})
    symbol = "r"

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        """r for each resample."""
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


class RvCoefficient:
    """Escoufier's RV = ‖S₁₂‖² / (‖S₁₁‖ ‖S₂₂‖), in Frobenius norms.

    Examples:
        >>> within = np.eye(2)[None]
        >>> RvCoefficient().measure(within, np.diag([0.6, 0.3])[None], within)
        array([0.225])
    """

    capabilities = frozenset({"rotation_invariant", "symbol"})
    symbol = "RV"

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        """RV for each resample."""
        within_first, shared, within_second = (
            np.einsum("rij,rij->r", part, part) for part in (first, between, second)
        )
        values: Floats = shared / np.sqrt(within_first * within_second)
        return values


class CovarianceRatio:
    """Adams's CR = √(‖S₁₂‖² / (‖S₁₁‖ ‖S₂₂‖)), in Frobenius norms, with variances set to zero.

    Examples:
        >>> first = np.array([[True, True, False, False]])
        >>> CovarianceRatio().measure_partitions(np.full((4, 4), 0.5), first, ~first).round(3)
        array([1.414])
    """

    capabilities = frozenset({"symbol"})
    symbol = "CR"

    def measure_partitions(self, covariance: Floats, first: Bools, second: Bools) -> Floats:
        """CR for each partition."""
        if min(first[0].sum(), second[0].sum()) < 2:
            raise InputError("The covariance ratio needs two or more traits in every block.")
        squares = covariance**2
        np.fill_diagonal(squares, 0)
        with_first, with_second = first @ squares, second @ squares
        within = (with_first * first).sum(axis=1) * (with_second * second).sum(axis=1)
        values: Floats = np.sqrt((with_first * second).sum(axis=1) / np.sqrt(within))
        return values


def _variances(covariances: Floats, axes: Floats) -> Floats:
    images = axes.reshape(len(covariances), -1, axes.shape[1]) @ covariances
    variances: Floats = np.einsum("ri,ri->r", images.reshape(axes.shape), axes)
    return variances
