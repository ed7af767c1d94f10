"""Whether a specimen could belong to any of the groups."""

import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats
from traitwise_methods.distributions import f_above, t_below
from traitwise_methods.morphometrics.discriminant import Discriminant
from traitwise_methods.morphometrics.labelled import in_order, labels_of, matrix
from traitwise_methods.morphometrics.projections import Pca

_LEADING_SHARE = 0.9


def typicality(references: ArrayLike, groups: ArrayLike, specimens: ArrayLike) -> Floats:
    """The chance that a new member of the nearest group would lie at least as far from it.

    Fisher's method joins two predictive tests: Hotelling's, on the principal components that hold
    90% of the variance, and one of all that lies outside them. Give uncorrected traits or aligned
    landmarks, as a correction could remove just what sets a stranger apart. pandas objects are
    matched by their labels. There is one probability for each of the specimens.

    Examples:
        >>> references = np.random.default_rng(0).normal(size=(40, 3))
        >>> typicality(references, ["east", "west"] * 20, [[0, 0, 0], [9, 9, 9]]) < 0.01
        array([False,  True])
    """
    values = matrix(in_order(specimens, labels_of(references, axis=1), axis=1))
    codes = np.unique(in_order(groups, labels_of(references)), return_inverse=True)[1]
    components = Pca().fit(references)
    known = components.transform(references)
    squares = (known**2).sum(axis=0)
    leading = int(np.searchsorted(squares.cumsum(), _LEADING_SHARE * squares.sum())) + 1
    k = max(min(leading, (len(codes) - codes.max() - 1) // 3), 1)
    scores = components.transform(values)[:, :k]

    fit = Discriminant.fit(known[:, :k], codes, codes.max() + 1)
    distances = (-2 * fit.evidence(scores, k) / (1 + 1 / np.maximum(fit.sizes, 1))).min(axis=1)
    freedom = fit.freedom - k + 1
    inside = f_above(np.maximum(distances, 0) * freedom / (k * fit.freedom), k, freedom)
    if k == len(squares):
        return inside

    # A reference pulls the components towards itself, which its leverage undoes.
    leverages = 1 / len(codes) + (known[:, :k] ** 2 / squares[:k]).sum(axis=1)
    usual = np.cbrt((known[:, k:] ** 2).sum(axis=1) / np.maximum(1 - leverages, 0.01) ** 2)
    rest = np.cbrt(((values - components.mean_) ** 2).sum(axis=1) - (scores**2).sum(axis=1))
    # Cube roots of sums of squares are close to normal (Wilson and Hilferty 1931).
    spread = max(usual.std(ddof=1) * np.sqrt(1 + 1 / len(usual)), 1e-9)
    outside = t_below((usual.mean() - rest) / spread, len(usual) - 1)
    # Fisher's χ² on four degrees of freedom has this tail.
    product = np.maximum(inside * outside, 1e-300)
    return np.asarray(product * (1 - np.log(product)))
