"""Escoufier's RV coefficient."""

import numpy as np

from traitwise import Floats


class RvCoefficient:
    """‖S₁₂‖² / (‖S₁₁‖ ‖S₂₂‖), in Frobenius norms."""

    symbol = "RV"
    rotation_invariant = True

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        within_first, shared, within_second = (
            np.einsum("rij,rij->r", part, part) for part in (first, between, second)
        )
        values: Floats = shared / np.sqrt(within_first * within_second)
        return values
