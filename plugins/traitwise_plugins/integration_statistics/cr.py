"""Adams's covariance ratio."""

import numpy as np

from traitwise import Bools, Floats, InputError


class CovarianceRatio:
    """√(‖S₁₂‖² / (‖S₁₁‖ ‖S₂₂‖)), in Frobenius norms, with the variances set to zero."""

    symbol = "CR"

    def measure_partitions(self, covariance: Floats, first: Bools, second: Bools) -> Floats:
        if min(first[0].sum(), second[0].sum()) < 2:
            raise InputError("cr needs two or more traits in every block; use --statistic pls.")
        squares = covariance**2
        np.fill_diagonal(squares, 0)
        with_first, with_second = first @ squares, second @ squares
        within = (with_first * first).sum(axis=1) * (with_second * second).sum(axis=1)
        values: Floats = np.sqrt((with_first * second).sum(axis=1) / np.sqrt(within))
        return values
