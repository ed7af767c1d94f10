"""Sums and means of values, or of rows × columns, within groups that are numbered from 0.

Each result has a row for every group up to the highest, or else up to a ``count``.
"""

import numpy as np

from traitwise import Bools, Floats, Ints


def group_sums(values: Floats | Bools, groups: Ints, count: int = 0) -> Floats:
    """The sum of each group's rows."""
    if values.ndim == 1:
        return np.asarray(np.bincount(groups, values, count), dtype=np.float64)
    count, width = max(count, groups.max(initial=-1) + 1), values.shape[1]
    cells = groups[:, None] * width + np.arange(width)
    sums = np.bincount(cells.ravel(), values.ravel(), count * width)
    return np.asarray(sums, dtype=np.float64).reshape(count, width)


def group_means(values: Floats | Bools, groups: Ints, count: int = 0) -> Floats:
    """The mean row of each group; zeros for one that has no members."""
    sizes = np.maximum(np.bincount(groups, minlength=count), 1)
    return np.asarray((group_sums(values, groups, count).T / sizes).T)


def known_means(values: Floats, groups: Ints, count: int = 0) -> Floats:
    """`group_means` of the values that are not gaps; NaN where there are none.

    >>> known_means(np.array([[1, np.nan], [3, np.nan], [5, 6]]), np.array([0, 0, 1])).tolist()
    [[2.0, nan], [5.0, 6.0]]
    """
    known = ~np.isnan(values)
    sums, sizes = (group_sums(part, groups, count) for part in (np.where(known, values, 0), known))
    return np.asarray(sums / np.where(sizes, sizes, np.nan))
