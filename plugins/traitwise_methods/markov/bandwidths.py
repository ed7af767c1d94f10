"""The usual bandwidth selectors for a Gaussian kernel, with R's defaults.

See Silverman (1986), Scott (1992), Scott and Terrell (1987) and Sheather and Jones (1991).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from traitwise import Floats

_BINS = 1000
_ROOT_PI = math.sqrt(math.pi)


def nrd0(sample: Floats) -> float:
    """Silverman's rule of thumb."""
    return 0.9 * _spread(sample, 1.34) * math.pow(len(sample), -0.2)


def nrd(sample: Floats) -> float:
    """Scott's variation on it."""
    return 1.06 / 0.9 * nrd0(sample)


def ucv(sample: Floats) -> float:
    """Unbiased cross-validation."""
    return _cross_validated(sample, lambda z: np.exp(-z / 4) - math.sqrt(8) * np.exp(-z / 2))


def bcv(sample: Floats) -> float:
    """Biased cross-validation."""
    return _cross_validated(sample, lambda z: np.exp(-z / 4) * (z * z - 12 * z + 12) / 64)


def sheather_jones(sample: Floats) -> float:
    """Sheather and Jones's plug-in, by solving the equation."""
    n, (squares, counts) = len(sample), _pairs(sample)

    def roughness(h: float, hermite: list[int]) -> float:
        """The integrated square of the density's second or third derivative."""
        z = squares / h**2
        total = 2 * counts @ (np.polyval(hermite, z) * np.exp(-z / 2)) + n * hermite[-1]
        return abs(float(total)) / (n * (n - 1) * h ** (2 * len(hermite) - 1) * _ROOT_PI * 2**0.5)

    second, third, scale = [1, -6, 3], [1, -15, 45, -15], _spread(sample, 1.349)
    ratio = roughness(1.24 * scale * n ** (-1 / 7), second) / roughness(
        1.23 * scale * n ** (-1 / 9), third
    )

    def excess(h: float) -> float:
        pilot = 1.357 * ratio ** (1 / 7) * h ** (5 / 7)
        return math.pow(2 * _ROOT_PI * n * roughness(pilot, second), -0.2) - h

    high = 1.144 * scale * n**-0.2
    low = high / 10
    while excess(low) < 0:
        low /= 1.2
    while excess(high) > 0:
        high *= 1.2
    return float(brentq(excess, low, high, rtol=1e-4, xtol=1e-6 * low))


SELECTORS: dict[str, Callable[[Floats], float]] = {
    "nrd0": nrd0,
    "nrd": nrd,
    "ucv": ucv,
    "bcv": bcv,
    "SJ": sheather_jones,
}


def _spread(sample: Floats, quartiles_apart: float) -> float:
    deviation, (low, high) = float(sample.std(ddof=1)), np.quantile(sample, [0.25, 0.75])
    return min(deviation, float(high - low) / quartiles_apart) or deviation


def _pairs(sample: Floats) -> tuple[Floats, Floats]:
    """The squared distances that occur between binned values, and the number of pairs at each."""
    width = 1.01 * float(np.ptp(sample)) / _BINS
    bins = (sample / width).astype(np.int64)
    heights = np.bincount(bins - bins.min()).astype(np.float64)
    counts = np.correlate(heights, heights, "full")[len(heights) - 1 :]
    counts[0] = (counts[0] - len(sample)) / 2
    apart = np.flatnonzero(counts)
    return (apart * width) ** 2, counts[apart]


def _cross_validated(sample: Floats, term: Callable[[Floats], Floats]) -> float:
    n, (squares, counts) = len(sample), _pairs(sample)
    widest = 1.144 * float(sample.std(ddof=1)) * n**-0.2
    found = minimize_scalar(
        lambda h: (0.5 + counts @ term(squares / h**2) / n) / h,
        bounds=(widest / 10, widest),
        method="bounded",
        options={"xatol": widest / 100},
    )
    return float(found.x)
