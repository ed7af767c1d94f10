"""Intervals from held-out errors (cross-conformal prediction)."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from traitwise import Floats

#: The share of values that an interval should hold.
COVERAGE = 0.9
_EDGE = float(special.ndtri((1 + COVERAGE) / 2))
_NORMAL_SCORES = _EDGE * np.arange(13) / 4


@attrs.frozen
class Calibration:
    """Maps a standard normal score to the held-out error that is as rare, of the same sign.

    Attributes:
        sizes: The absolute errors that match a fixed, rising series of normal scores.
    """

    sizes: Sequence[float]

    @classmethod
    def from_errors(cls, errors: ArrayLike, independent: int) -> Self:
        """From errors of which only some number are independent, such as one per species.

        Quantiles are raised for that number. Where it is too small to show one, Student's t does.
        """
        sizes, shares = np.abs(np.asarray(errors)), 2 * special.ndtr(_NORMAL_SCORES) - 1
        levels = shares * (1 + 1 / independent)
        found = np.quantile(sizes, levels.clip(max=1))
        student = np.sqrt(np.mean(sizes**2)) * special.stdtrit(independent, (1 + shares) / 2)
        found[levels > 1] = np.maximum(found, np.minimum(student, 5 * sizes.max()))[levels > 1]
        found[0] = 0
        return cls(found.tolist())

    @property
    def half_width(self) -> float:
        """Half the width of the interval."""
        return float(self.error(_EDGE))

    def error(self, normal_scores: ArrayLike) -> Floats:
        """Turn Gaussian draws into draws with the held-out errors' scale and tails."""
        scores = np.asarray(normal_scores)
        errors: Floats = np.sign(scores) * np.interp(np.abs(scores), _NORMAL_SCORES, self.sizes)
        return errors
