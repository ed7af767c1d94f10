"""Whether a specimen could belong to any of the groups."""

import attrs
import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from traitwise import Floats
from traitwise_methods.morphometrics.discriminant import Discriminant
from traitwise_plugins.studies.assign.gaps import by_gaps
from traitwise_plugins.studies.assign.references import Components, References
from traitwise_plugins.studies.assign.variables import Landmarks, Traits, Variables

#: A specimen with a lower typicality is flagged.
ATYPICAL = 0.01
_LEADING_SHARE = 0.9


def typicality(kind: Landmarks | Traits, references: References, specimens: Variables) -> Floats:
    """Each specimen against the references, on only the landmarks or traits that it has."""
    chances = np.ones(len(specimens.values))
    for rows, kept in by_gaps(specimens.gaps):
        known, values = kind.on_kept(references.values, specimens.values[rows], kept)
        if known.size and known.std(axis=0).max() > 1e-10:
            chances[rows] = _chance(attrs.evolve(references, values=known), values)
    return chances


def _chance(references: References, values: Floats) -> Floats:
    """The chance that a new member of the nearest group would lie at least as far from it.

    No correction is made, as one could remove just what sets a stranger apart. Fisher's method
    joins two predictive tests: Hotelling's on the leading components, and one of all the rest.
    """
    components = Components.fit(references, allometry=False, remove=False)
    known, groups = components.scores(references.values), references.groups
    squares = (known**2).sum(axis=0)
    leading = int(np.searchsorted(squares.cumsum(), _LEADING_SHARE * squares.sum())) + 1
    k = max(min(leading, (len(groups) - len(np.unique(groups))) // 3), 1)
    scores = components.scores(values)[:, :k]

    fit = Discriminant.fit(known[:, :k], groups, groups.max() + 1)
    distances = (-2 * fit.evidence(scores, k) / (1 + 1 / np.maximum(fit.sizes, 1))).min(axis=1)
    freedom = fit.freedom - k + 1
    inside: Floats = fdtrc(k, freedom, np.maximum(distances, 0) * freedom / (k * fit.freedom))
    if k == len(squares):
        return inside

    # A reference pulls the components towards itself, which its leverage undoes.
    leverages = 1 / len(groups) + (known[:, :k] ** 2 / squares[:k]).sum(axis=1)
    usual = np.cbrt((known[:, k:] ** 2).sum(axis=1) / np.maximum(1 - leverages, 0.01) ** 2)
    rest = np.cbrt(((values - components.centre) ** 2).sum(axis=1) - (scores**2).sum(axis=1))
    # Cube roots of sums of squares are close to normal (Wilson and Hilferty 1931).
    spread = max(usual.std(ddof=1) * np.sqrt(1 + 1 / len(usual)), 1e-9)
    outside = stdtr(len(usual) - 1, (usual.mean() - rest) / spread)
    joint: Floats = chdtrc(4, -2 * np.log(np.maximum(inside * outside, 1e-300)))
    return joint
