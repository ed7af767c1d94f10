"""Tail probabilities that follow from the incomplete beta function.

Importing scipy's takes a tenth of a small command's time.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats


def beta_below(x: ArrayLike, a: float, b: float) -> Floats:
    """P(X ≤ x) for X ~ Beta(a, b): the regularised incomplete beta function.

    >>> beta_below([0.0, 0.5, 1.0], 2, 1).round(9).tolist()
    [0.0, 0.25, 1.0]
    """
    x = np.asarray(x, dtype=np.float64)
    # The fraction converges quickly below the mean; above it, that of 1 − X does.
    low, found = x < (a + 1) / (a + b + 2), np.empty(x.shape)
    found[low], found[~low] = _by_fraction(x[low], a, b), 1 - _by_fraction(1 - x[~low], b, a)
    return found


def beta_quantile(share: float, a: float, b: float) -> float:
    """The x at which `beta_below` is some share.

    >>> round(beta_quantile(0.25, 2, 1), 9)
    0.5
    """
    low, high = 0.0, 1.0
    for _ in range(5):
        grid = np.linspace(low, high, 65)
        below = beta_below(grid, a, b)
        at = int(np.searchsorted(below, share).clip(1, 64))
        low, high = grid[at - 1 : at + 1]
    return float(np.interp(share, below, grid))


def f_above(f: ArrayLike, numerator: float, denominator: float) -> Floats:
    """P(F ≥ f), given the two degrees of freedom."""
    x = denominator / (denominator + numerator * np.asarray(f))
    return beta_below(x, denominator / 2, numerator / 2)


def t_below(t: ArrayLike, freedom: float) -> Floats:
    """P(T ≤ t) for Student's T."""
    tail = f_above(np.square(t), 1, freedom) / 2
    return np.where(np.less(t, 0), tail, 1 - tail)


def _by_fraction(x: Floats, a: float, b: float) -> Floats:
    """The continued fraction of Abramowitz and Stegun (26.5.8), summed from its far end."""
    fraction = np.ones(len(x))
    for m in reversed(range(20 + int(math.sqrt(min(a, b)) + math.log1p(max(a, b)) ** 2))):
        even = (m + 1) * (b - m - 1) / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd * x / (1 + even * x / fraction)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(a * np.log(x) + b * np.log1p(-x) - log_beta) / (a * fraction))
