"""The colour scales of rates and of ages."""

from traitwise import Floats
from traitwise_plugins.studies.drawing.colours import PLASMA, VIRIDIS, ColourScale
from traitwise_plugins.studies.phenome.ages import Ages


def rate_colours(rates: Floats) -> ColourScale:
    """A log scale of at least fourfold, so that a nearly constant rate looks nearly constant."""
    high = float(rates.max()) or 1.0
    low = max(float(rates.min()), high / 100)
    widening = max(4 * low / high, 1) ** 0.5
    return ColourScale(low / widening, high * widening, True, PLASMA)


def age_colours(ages: Ages) -> ColourScale:
    """Dark at the root, and light at the youngest tip."""
    return ColourScale(ages.youngest, ages.root, shades=VIRIDIS[::-1])
