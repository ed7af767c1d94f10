"""Which traits are modelled as logarithms."""

import numpy as np

from traitwise import Bools, Floats

HIGHEST_RATING = 12
#: More zeros than this share are part of the trait.
_MOST_STRAYS = 0.05


def is_size_like(values: Floats) -> bool:
    """Whether measured values are positive and vary by proportion, as sizes and forces do.

    Ratings on a short scale, and traits that pile up against a ceiling, such as body temperatures
    and percentages, are not.
    """
    if values.min() <= 0 or np.ptp(values) == 0:
        return False
    raw, logged = _skewness(values), _skewness(np.log(values))
    if values.max() <= HIGHEST_RATING and (values == values.round()).all():
        return abs(logged) < abs(raw)
    return raw > 0.5 or (raw > -0.5 and logged > -1.5)


def stray_zeros(values: Floats, never_zero: bool = False) -> Bools:
    """The few zeros, or codes such as -1, that alone keep a trait from being size-like.

    A count or a rounded value reaches zero by its own steps, and has none, unless it is known to
    be ``never_zero``, as a mass is.
    """
    strays, sizes = values <= 0, values[values > 0]
    steps = np.diff(np.unique(sizes))
    is_apart = (
        0 < strays.sum() <= max(1, _MOST_STRAYS * len(sizes))
        and (values[strays] % 1 == 0).all()
        and len(steps) > 2
        and (never_zero or np.quantile(sizes, 0.1) > 4 * steps.min())
    )
    return strays & (is_apart and is_size_like(sizes))


def negative_codes(values: Floats) -> Bools:
    """The few cells, all of one whole number such as -1, that alone are below zero."""
    codes = values[values < 0]
    is_code = 0 < len(codes) <= max(1, _MOST_STRAYS * len(values)) and len(codes) < len(values)
    return (values < 0) & (is_code and np.ptp(codes) == 0 and codes[0] % 1 == 0)


def _skewness(values: Floats) -> float:
    centred = values - values.mean()
    centred /= np.abs(centred).max()
    return float(np.mean(centred**3) / centred.std() ** 3)
