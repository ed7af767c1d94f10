"""Gamma multipliers of mean 1 on Poisson counts: between branches, and between characters."""

import numpy as np
from scipy.special import gammainc, gammainccinv, gammaln

from traitwise import Floats, Ints
from traitwise_methods.markov.adaptive.patterns import choose

#: A gamma of this shape is as good as constant.
NO_NOISE = 1e6
_SHAPES = np.array([NO_NOISE, 64, 32, 16, 8, 4, 2, 1, 0.5])[:, None]
#: Half of the prior is on no variation at all.
_LOG_PRIOR = np.log([len(_SHAPES) - 1] + [1] * (len(_SHAPES) - 1))


def log_likelihood(counts: Floats, expected: Floats, shape: float) -> float:
    """The negative binomial's log-likelihood, less the terms without ``expected``."""
    return float(counts @ np.log(expected + 1e-300) - (shape + counts) @ np.log1p(expected / shape))


def shape_scores(counts: Floats) -> dict[float, float]:
    """Each shape's log prior, with the terms that `log_likelihood` leaves out."""
    return dict(zip(_SHAPES[:, 0].tolist(), _shape_scores(counts).tolist(), strict=True))


def _shape_scores(counts: Floats) -> Floats:
    tallies = np.bincount(counts.astype(np.int64))
    seen = np.flatnonzero(tallies)
    terms = gammaln(_SHAPES + seen) - gammaln(_SHAPES) - seen * np.log(_SHAPES)
    return np.asarray(terms @ tallies[seen] + _LOG_PRIOR)


def draw_noise(counts: Floats, expected: Floats, rng: np.random.Generator) -> tuple[float, Floats]:
    """The shape and the multipliers, from their joint posterior."""
    logs = np.log1p(expected / _SHAPES)
    scores = _shape_scores(counts) - _SHAPES[:, 0] * logs.sum(axis=1) - logs @ counts
    shape = float(_SHAPES[choose(scores, rng), 0])
    return shape, rng.standard_gamma(shape + counts) / (shape + expected)


def quantiles(noise: Floats, counts: Floats, expected: Floats, shape: float) -> tuple[Ints, Floats]:
    """The branches with many changes, and where their noise lies in its posterior."""
    busy = np.flatnonzero(counts >= 20)
    found = gammainc(shape + counts[busy], noise[busy] * (shape + expected[busy]))
    return busy, found.clip(1e-9, 1 - 1e-9)


def reflected(quantiles: Floats, counts: Floats, expected: Floats, shape: float) -> Floats:
    """The noise at the opposite quantiles (Adler 1981).

    Where changes hide each other, the counts mostly echo the noise that they were mapped under, and
    the two creep along together. Going to the far side of the posterior doubles their stride.
    """
    return np.asarray(gammainccinv(shape + counts, quantiles) / (shape + expected))
