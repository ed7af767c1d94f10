"""The colour scales of rates and of time."""

import matplotlib
import numpy as np
from matplotlib.colors import ListedColormap, LogNorm, Normalize

from traitwise import Floats

# Both stop short of the yellow that vanishes on white.
RATES = ListedColormap(matplotlib.colormaps["plasma"](np.linspace(0, 0.88, 256)))
TIMES = ListedColormap(matplotlib.colormaps["viridis"](np.linspace(0, 0.9, 200)))


def rate_scale(rates: Floats) -> Normalize:
    """A log scale of at least fourfold, so that a nearly constant rate looks nearly constant."""
    high = float(rates.max()) or 1.0
    low = max(float(rates.min()), high / 100)
    widening = max(4 * low / high, 1) ** 0.5
    return LogNorm(low / widening, high * widening, clip=True)
