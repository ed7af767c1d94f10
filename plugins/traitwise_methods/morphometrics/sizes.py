"""Centroid sizes that were lost, or recorded in another unit than the rest."""

import numpy as np

from traitwise import Bools, Floats

#: No sample of one structure has a gap this wide between one size and the next.
_WIDEST_GAP = 8


def sizes_are_lost(log_sizes: Floats) -> bool:
    """Whether sizes are all alike, or are only what superimposition leaves of them.

    Projection to the tangent space leaves each size a little above 1, and a full Procrustes fit a
    little below. How far depends on the shape alone, so it would pass for allometry.

    >>> sizes_are_lost(np.log([1.001, 1.004, 1.03])), sizes_are_lost(np.log([0.97, 1.004, 1.03]))
    (True, False)
    """
    on_one_side = log_sizes.min() > -1e-4 or log_sizes.max() < 1e-4
    near_one = np.median(np.abs(log_sizes)) < 0.03 and np.abs(log_sizes).max() < 0.2
    return bool(np.ptp(log_sizes) < 0.01 or (on_one_side and near_one))


def detached_sizes(sizes: Floats) -> Bools:
    """Which sizes lie beyond a gap of eight times or more from the run that holds most of them.

    >>> detached_sizes(np.array([2.0, 3, 9, 250])).tolist()
    [False, False, False, True]
    """
    order = np.argsort(sizes)
    runs = np.append(0, sizes[order][1:] >= _WIDEST_GAP * sizes[order][:-1]).cumsum()
    detached: Bools = (runs != np.bincount(runs).argmax())[order.argsort()]
    return detached


def unit_factors(sizes: Floats) -> Floats:
    """For each size, the power of 1,000 that brings it among the others; for most, 1.

    Scanners save in micrometres, millimetres or metres. A size is mended only if it is detached,
    and that power puts it within twice the range of the rest; a power of ten could be a real giant.

    >>> unit_factors(np.array([2.0, 3, 9, 250, 4000])).tolist()
    [1.0, 1.0, 1.0, 1.0, 0.001]
    """
    detached = detached_sizes(sizes)
    usual = sizes[~detached]
    factors = 1000.0 ** np.round(np.log10(np.median(usual) / sizes) / 3)
    fits = (sizes * factors > usual.min() / 2) & (sizes * factors < usual.max() * 2)
    return np.where(detached & fits, factors, 1.0)
