"""Intervals from held-out errors (cross-conformal prediction)."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from traitwise import Floats

#: Steps of a quarter of a 90% interval's half-width.
_NORMAL_SCORES = special.ndtri(0.95) * np.arange(13) / 4


@attrs.frozen
class Calibration:
    """Maps a standard normal score to the held-out error that is as rare, of the same sign.

    Attributes:
        sizes: The absolute errors that match a fixed, rising series of normal scores.
    """

    sizes: Sequence[float]

    @classmethod
    def from_errors(
        cls, errors: ArrayLike, independent: int, weights: ArrayLike | None = None
    ) -> Self:
        """From errors of which only some number are independent, such as one per species.

        Quantiles are raised for that number. Where it is too small to show one, Student's t does.
        """
        sizes, shares = np.abs(np.asarray(errors)), 2 * special.ndtr(_NORMAL_SCORES) - 1
        levels = shares * (1 + 1 / independent)
        order = np.argsort(sizes)
        mass = np.ones(len(sizes)) if weights is None else np.asarray(weights)[order]
        places = mass.cumsum() - mass / 2 - mass[0] / 2
        found = np.interp(levels * places[-1], places, sizes[order])
        student = np.sqrt(mass @ sizes[order] ** 2 / mass.sum()) * special.stdtrit(
            independent, (1 + shares) / 2
        )
        found[levels > 1] = np.maximum(found, np.minimum(student, 5 * sizes.max()))[levels > 1]
        found[0] = 0
        return cls(found.tolist())

    def half_width(self, level: float = 0.9) -> float:
        """Half the width of the interval that holds some share of the errors."""
        return float(self.error(special.ndtri((1 + level) / 2)))

    def error(self, normal_scores: ArrayLike) -> Floats:
        """Turn Gaussian draws into draws with the held-out errors' scale and tails."""
        scores = np.asarray(normal_scores)
        errors: Floats = np.sign(scores) * np.interp(np.abs(scores), _NORMAL_SCORES, self.sizes)
        return errors
