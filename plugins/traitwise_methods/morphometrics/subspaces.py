"""The directions that the projections remove or keep, in plain numpy. Directions are columns."""

import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.groups import group_means

#: Variance below this share of the largest is rounding error.
_NEGLIGIBLE = 1e-11


def allometry_contrasts(log_sizes: Floats, cells: Ints, variables: int) -> Floats:
    """Log size within each cell of three or more, a column each: Burnaby's (1966) slopes.

    If so many slopes would take more than half of the variables, the cells share one.
    """
    deviations = _within(log_sizes[:, None], cells)
    sloped = np.flatnonzero(np.bincount(cells) >= 3)
    if 0 < len(sloped) <= variables / 2:
        return np.asarray(deviations * (cells[:, None] == sloped))
    return deviations


def confounder_contrasts(confounder: Floats | Ints, groups: Ints) -> Floats:
    """A measurement, or a column for each level of whole-number codes, within groups.

    Within groups, an uneven sex ratio cannot pass a difference of groups off as one of sexes.
    """
    design = confounder[:, None]
    if confounder.dtype.kind != "f":
        design = design == np.unique(confounder)
    return _within(design.astype(float), groups)


def orthonormal(contrasts: Floats) -> Floats:
    """A basis of what some columns span, without those that are only rounding error."""
    lengths = np.linalg.norm(contrasts, axis=0)
    real = lengths > 1e-7
    basis, sizes, _ = np.linalg.svd(contrasts[:, real] / lengths[real], full_matrices=False)
    return basis[:, sizes > 1e-7]


def effect_directions(values: Floats, contrasts: Floats) -> Floats:
    """A basis of the regressions of values on contrasts, which are orthonormal and sum to zero."""
    centred = values - values.mean(axis=0)
    basis, sizes, _ = np.linalg.svd(centred.T @ contrasts, full_matrices=False)
    return basis[:, sizes > 1e-9 * np.linalg.norm(centred)]


def without(values: Floats, directions: Floats) -> Floats:
    """Rows projected to the space at right angles to orthonormal directions."""
    return values - values @ directions @ directions.T


def principal_directions(centred: Floats) -> tuple[Floats, Floats]:
    """The principal axes along which centred rows vary, and the sums of squares on them."""
    wide = centred.shape[1] > len(centred)
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(squares > max(_NEGLIGIBLE * squares[-1], 1e-24))[::-1]
    squares, axes = squares[kept], vectors[:, kept]
    if wide:
        axes = centred.T @ axes / np.sqrt(squares)
    largest = np.abs(axes).argmax(axis=0)
    return axes * np.sign(axes[largest, np.arange(len(kept))]), squares


def _within(values: Floats, groups: Ints) -> Floats:
    deviations: Floats = values - group_means(values, groups)[groups]
    return deviations
