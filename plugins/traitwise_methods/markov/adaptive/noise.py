"""Gamma multipliers of mean 1 on Poisson counts: between branches, and between characters."""

import numpy as np
from scipy.special import gammaln

from traitwise import Floats
from traitwise_methods.markov.adaptive.patterns import choose

#: A gamma of this shape is as good as constant.
NO_NOISE = 1e6
_SHAPES = np.array([NO_NOISE, 64, 32, 16, 8, 4, 2, 1, 0.5])[:, None]
#: Half of the prior is on no variation at all.
_LOG_PRIOR = np.log([len(_SHAPES) - 1] + [1] * (len(_SHAPES) - 1))


def log_likelihood(counts: Floats, expected: Floats, shape: float) -> float:
    """The negative binomial's log-likelihood, less the terms without ``expected``."""
    return float(counts @ np.log(expected + 1e-300) - (shape + counts) @ np.log1p(expected / shape))


def draw_noise(counts: Floats, expected: Floats, rng: np.random.Generator) -> tuple[float, Floats]:
    """The shape and the multipliers, from their joint posterior."""
    seen = counts[counts > 0]
    scores = (gammaln(_SHAPES + seen) - gammaln(_SHAPES) - seen * np.log(_SHAPES)).sum(axis=1)
    scores -= ((_SHAPES + counts) * np.log1p(expected / _SHAPES)).sum(axis=1)
    shape = float(_SHAPES[choose(scores + _LOG_PRIOR, rng), 0])
    return shape, rng.standard_gamma(shape + counts) / (shape + expected)
