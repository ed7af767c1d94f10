"""The prior on R, S and W, which matters only when the traits near the species in number."""

import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.comparative.mixed_model.posterior import Sampling

#: Imaginary observations, per trait, in favour of weak partial correlations and of R, S and W
#: having one shape.
_RIDGE, _COMMON_SHAPE = 1 / 3, 1.5
#: With this many traits, each counts once more in favour of one shape: the pairs grow faster.
_TRAITS_PER_MORE = 8
#: How far that shape ignores each trait's own variances, so that a trait without phylogenetic
#: signal is not given that of the others; at 1, only correlations are compared. It goes half as far
#: when some trait has only so many species, for which the others' signal is a fair guide.
_OWN_SCALE, _ENOUGH_SPECIES = 0.8, 30
#: A trait measured in about ten species or fewer is also drawn towards independence of the rest, by
#: this many imaginary observations per pair of traits: of species, and of individuals. Slopes
#: within species need more, since prediction stretches them over the distances between species.
_FEW_SPECIES, _APART_SPECIES, _APART_INDIVIDUALS = 10, 1 / 160, 1 / 8
#: Shrinkage that helps a prediction would bias a later analysis, so draws keep this share of it.
_SHARE_IN_DRAWS = 0.3
#: A sum of squares added to every standardised trait, which keeps collinear ones invertible.
FLOOR = 3e-3
#: A trait with less variance than this within species, such as their climate, belongs to the
#: species. Its W would distort the common shape, so the penalty sees an ordinary one instead.
_SPECIES_LEVEL, _ORDINARY = 1e-3, 0.1
#: Such a trait's W is kept above this, per row of the largest species, for the sake of arithmetic.
_NUGGET = 1e-6


class Penalty:
    """The log prior of those covariances that a table can show.

    Attributes:
        shown: Which of R, S and W those are.
        counts: The real and imaginary observations behind each, were nothing missing.
    """

    def __init__(
        self,
        sampling: Sampling,
        values: Floats,
        shrinkage: float,
        small_samples: bool,
        floor: float = FLOOR,
        for_draws: bool = False,
    ) -> None:
        rows, size = values.shape
        layout, self._small_samples = sampling.layout, small_samples
        species = layout.is_species.sum()
        has_replicates = 1 < species < rows
        self.shown = np.array([layout.lengths.any(), has_replicates, True])
        strength = shrinkage * _SHARE_IN_DRAWS if for_draws else shrinkage
        self._ridge = strength * size * _RIDGE

        # Without replicates, one shape keeps a thinly measured trait's W from adding noise to tips.
        per_trait = _COMMON_SHAPE + size / _TRAITS_PER_MORE if small_samples else _COMMON_SHAPE
        self._common = (strength if has_replicates else shrinkage) * size * per_trait
        counts = np.array([species, species, rows])[self.shown] + self._ridge + self._common

        seen = (sampling.rows_at @ sampling.measured > 0) if species else sampling.measured
        measured_species = seen.sum(axis=0)
        apart = np.full((len(counts), size), _APART_SPECIES)
        apart[-1] = _APART_INDIVIDUALS if has_replicates else _APART_SPECIES
        apart *= strength * size**2 if small_samples else 0
        self._apart = apart / (1 + (measured_species / _FEW_SPECIES) ** 2)
        self.counts = (counts + self._apart.max(axis=1))[:, None, None]

        # In draws, freeing the traits' scales would double the variance from one to the next.
        self._power = 0.0
        if small_samples and not for_draws:
            self._power = _OWN_SCALE / (1 + (_ENOUGH_SPECIES / max(measured_species.min(), 1)) ** 2)

        is_level = _is_species_level(sampling, values) & has_replicates
        self._stand_ins = np.zeros((len(counts), size, size))
        self._stand_ins[-1] = np.diag(_ORDINARY * is_level)
        self._floors = np.full((len(counts), size), floor)
        self._floors[-1] += _NUGGET * np.bincount(layout.node_of_row).max() * rows * is_level

    def __call__(self, covariances: Floats) -> tuple[float, Floats]:
        """Its value, and twice its gradient."""
        value, slopes = self._of_shapes(covariances + self._stand_ins)
        precisions = np.linalg.inv(covariances)
        value -= np.einsum("cii,ci", precisions, self._floors) / 2
        slopes += precisions @ (self._floors[:, :, None] * precisions)
        # The product of a trait's variance and its precision is 1 / (1 − R²) on the other traits.
        variances, partials = (np.einsum("cii->ci", each) for each in (covariances, precisions))
        value -= np.sum(self._apart * np.log(variances * partials)) / 2
        slopes += precisions @ ((self._apart / partials)[:, :, None] * precisions)
        slopes -= (self._apart / variances)[:, :, None] * np.eye(variances.shape[1])
        if self._small_samples and len(covariances) > 1:
            # The root's prior scales with R + S; undoing that makes the likelihood restricted.
            between = covariances[:-1].sum(axis=0)
            value += np.linalg.slogdet(between)[1] / 2
            slopes[:-1] += np.linalg.inv(between)
        return value, slopes

    def _of_shapes(self, covariances: Floats) -> tuple[float, Floats]:
        """`log_prior`, after dividing each variance by a power of itself."""
        variances = np.einsum("cii->ci", covariances)
        roots = variances ** (-self._power / 2)
        scales = roots[:, :, None] * roots[:, None]
        value, slopes = log_prior(covariances * scales, self._ridge, self._common)
        slopes *= scales
        through_scales = self._power * (slopes * covariances).sum(axis=2) / variances
        return value, slopes - through_scales[:, :, None] * np.eye(variances.shape[1])


def _is_species_level(sampling: Sampling, values: Floats) -> Bools:
    """Which traits are repeated within species, and hardly vary there."""
    counts, sums = sampling.rows_at @ sampling.measured, sampling.rows_at @ values
    squares = np.square(values).sum(axis=0) - (sums**2 / counts.clip(1)).sum(axis=0)
    freedom = (counts - 1).clip(0).sum(axis=0)
    is_level: Bools = (freedom > 0) & (squares < _SPECIES_LEVEL * freedom)
    return is_level


def log_prior(covariances: Floats, ridge: float, common: float) -> tuple[float, Floats]:
    """The penalty on a stack of covariances, and twice its gradient. Both parts ignore scale."""
    size = covariances.shape[1]
    precisions, log_determinants = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
    diagonals = np.einsum("cii->ci", precisions)
    value = ridge * (log_determinants.sum() + np.log(diagonals).sum())
    slopes = precisions @ ((ridge / diagonals)[:, :, None] * precisions)
    slopes -= ridge * precisions

    shapes = precisions * np.exp(log_determinants / size)[:, None, None]
    departures = shapes @ np.linalg.inv(shapes.mean(axis=0))
    value += common * len(shapes) * np.linalg.slogdet(shapes.mean(axis=0))[1]
    levels = np.einsum("cii->c", departures)[:, None, None] / size
    return -value / 2, slopes + common * (departures @ precisions - levels * precisions)
