"""Gamma multipliers of mean 1 on Poisson counts: between branches, and between characters."""

import numpy as np

from traitwise import Floats

#: The shapes that the gamma may have. The first is as good as no variation at all.
SHAPES = np.array([1e6, 64, 32, 16, 8, 4, 2, 1, 0.5])
#: Half of the prior is on no variation.
_LOG_PRIOR = np.log([len(SHAPES) - 1] + [1] * (len(SHAPES) - 1))
_INVERSES = 1 / SHAPES[:, None]


def shape_scores(counts: Floats) -> Floats:
    """Each shape's log prior, plus the terms of the negative binomial that have no mean in them."""
    above = len(counts) - np.bincount(counts.astype(np.int64)).cumsum()
    return np.asarray(np.log1p(_INVERSES * np.arange(len(above))) @ above + _LOG_PRIOR)


def draw_noise(
    counts: Floats, expected: Floats, scores: Floats, rng: np.random.Generator
) -> tuple[int, Floats]:
    """The place of the shape, and the multipliers, from their joint posterior."""
    logs = np.log1p(_INVERSES * expected)
    scores = scores - SHAPES * logs.sum(axis=1) - logs @ counts
    at = int((scores + rng.gumbel(size=len(SHAPES))).argmax())
    return at, rng.standard_gamma(SHAPES[at] + counts) / (SHAPES[at] + expected)
