"""The covariances, the categories' effects and the slips, each in turn given the others."""

import itertools
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from traitwise import Bools, Floats, InputError, Tree
from traitwise_methods.comparative.mixed_model.categories import (
    Categories,
    EffectEquations,
    Effects,
    sum_levels,
)
from traitwise_methods.comparative.mixed_model.fitting import Covariances
from traitwise_methods.comparative.mixed_model.outliers import find_slips
from traitwise_methods.comparative.mixed_model.penalty import Penalty
from traitwise_methods.comparative.mixed_model.posterior import Sampling
from traitwise_methods.comparative.mixed_model.training import Training

#: Draws that are thrown away while the chain leaves the posterior's peak.
_BURN_IN = 2
#: The fit's floor would put false noise on the tips, which short branches magnify in an analysis.
_FLOOR_IN_DRAWS = 1e-5


@attrs.frozen
class Settings:
    """The arguments of `fit_mixed_model` that govern the fit."""

    shrinkage: float
    steps: int
    robust: bool
    small_samples: bool
    effects: bool
    floor: float

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.steps, int | np.integer) and self.steps >= 0):
            raise InputError(f"steps must be a whole number from 0 up, not {self.steps!r}.")
        if not (isinstance(self.shrinkage, int | float) and 0 <= self.shrinkage < np.inf):
            raise InputError(f"shrinkage must be a number from 0 up, not {self.shrinkage!r}.")


class Fit(NamedTuple):
    """The estimates, for standardised traits.

    Attributes:
        covariances: R, per mean root-to-tip distance, S and W.
        slips: What is taken off each training value as an outlier; nearly all are 0.
    """

    covariances: Floats
    effects: Effects
    slips: Floats


def estimate(
    tree: Tree | None,
    training: Training,
    categories: Categories,
    is_target: Bools,
    settings: Settings,
) -> Fit:
    """The peak of the posterior, or as near to it as the steps go."""
    values, levels = np.nan_to_num(training.values), training.levels
    effects, slips = Effects.none(categories, len(is_target)), np.zeros_like(values)
    if not len(is_target):
        return Fit(np.empty((3, 0, 0)), effects, slips)
    sampling = training.sampling(tree)
    penalty = Penalty(sampling, values, settings.shrinkage, settings.small_samples, settings.floor)
    covariances = Covariances(sampling, values, penalty)
    em, climb = covariances.maximise_expectation, covariances.climb
    half = settings.steps // 2
    # The same signs and probes for every table, so that the fit is not random.
    rng = np.random.default_rng(0)
    signs = rng.choice([-1.0, 1.0], effects.means.shape)
    for improve, steps in ((em, 2), (em, 1), (climb, half), (climb, settings.steps - half)):
        # Fitted effects leave too little variance; perturbing them by their errors gives it back.
        perturbed = effects.means + signs * np.sqrt(effects.variances)
        improve(values - slips - sum_levels(perturbed, levels), steps)
        if categories.levels and settings.effects:
            equations = EffectEquations(categories, levels, covariances, rng)
            effects = equations.refit(effects, values - slips)
        if settings.robust and improve == climb:
            rest = values - sum_levels(effects.means, levels)
            slips = find_slips(covariances.posterior, rest, is_target, np.arange(len(rest)))
    return Fit(covariances.current, effects, slips)


def impute(
    sampling: Sampling,
    training: Training,
    categories: Categories,
    fit: Fit,
    settings: Settings,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Endless draws of the table, each with parameters of its own, from a Gibbs sampler.

    Slips are left in: a later analysis sees them, so the drawn values must vary as much.
    """
    values, levels = np.nan_to_num(training.values), training.levels
    # Under one seed, many tables would otherwise share their luck, and it would never average out.
    digest = zlib.crc32((values.round(4) + 0.0).tobytes())
    rng = np.random.default_rng([int(rng.integers(2**63)), digest])
    floor = min(settings.floor, _FLOOR_IN_DRAWS)
    penalty = Penalty(sampling, values, settings.shrinkage, True, floor, for_draws=True)
    covariances = Covariances(sampling, values, penalty, fit.covariances)
    offsets = np.zeros_like(values)
    for number in itertools.count():
        if categories.levels and settings.effects:
            equations = EffectEquations(categories, levels, covariances, rng)
            offsets = sum_levels(equations.draw(fit.effects, values), levels)
        covariances.sample(values - offsets, rng)
        if number >= _BURN_IN:
            posterior = covariances.posterior
            yield offsets + posterior.fill(values - offsets)[0] + posterior.draw_errors(rng)
