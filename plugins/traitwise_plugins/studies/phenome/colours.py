"""The colour scales of rates, times and states."""

import matplotlib
import numpy as np
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_hex

from traitwise import Floats
from traitwise.report import COLOURS
from traitwise_plugins.studies.drawing.charts import ColourScale

# Both stop short of the yellow that vanishes on white.
RATES = ListedColormap(matplotlib.colormaps["plasma"](np.linspace(0, 0.88, 256)))
TIMES = ListedColormap(matplotlib.colormaps["viridis"](np.linspace(0, 0.9, 200)))


def rate_scale(rates: Floats) -> Normalize:
    """A log scale of at least fourfold, so that a nearly constant rate looks nearly constant."""
    high = float(rates.max()) or 1.0
    low = max(float(rates.min()), high / 100)
    widening = max(4 * low / high, 1) ** 0.5
    return LogNorm(low / widening, high * widening, clip=True)


def rate_colours(rates: Floats) -> ColourScale:
    """`rate_scale` in its colours."""
    low, high = np.asarray(rate_scale(rates).inverse([0, 1]))
    return ColourScale(low, high, True, [to_hex(shade) for shade in RATES(np.linspace(0, 1, 64))])


def state_colours(count: int) -> list[str]:
    """A colour for each of a character's states."""
    if count <= len(COLOURS):
        return list(COLOURS[:count])
    return [to_hex(colour) for colour in matplotlib.colormaps["turbo"](np.linspace(0, 1, count))]
