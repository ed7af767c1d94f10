"""Posteriors that are no surer than held-out specimens justify.

A posterior is proportional to prior × exp(weight × evidence). Textbook LDA has weight 1, and reads
100% whenever there are nearly as many variables as specimens.
"""

import numpy as np

from traitwise import Floats, Ints

_STEPS = np.geomspace(1e-5, 1, 36)
_MOST_CELLS = 2**16
_QUANTILES = (np.arange(7) + 0.5) / 7


def posteriors(evidence: Floats, priors: Floats, weight: float = 1) -> Floats:
    """Rows × groups. Evidence of −∞ rules a group out."""
    logs = weight * evidence + np.log(priors)
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def tempered(evidence: Floats, priors: Floats, weights: Floats) -> Floats:
    """Posteriors from the mean over weights: if the weight is in doubt, so is a certain answer."""
    flat = np.ones_like(priors)
    odds = priors * sum(posteriors(evidence, flat, weight) for weight in weights)
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def evidence_weights(held_out: Floats, groups: Ints, most: float) -> Floats:
    """Equally likely weights, from held-out evidence and a flat prior up to a limit."""
    rows = np.flatnonzero(np.isfinite(held_out[np.arange(len(groups)), groups]))
    rows = rows[:: max(1, held_out.size // _MOST_CELLS)]
    shares = np.maximum(np.bincount(groups, minlength=held_out.shape[1]), 1) / len(groups)
    relative = (held_out[rows] - held_out[rows].max(axis=1, keepdims=True)).T
    own = relative[groups[rows], np.arange(len(rows))].sum()
    weights = most * _STEPS
    fit = weights * own - np.log(shares @ np.exp(weights[:, None, None] * relative)).sum(axis=1)
    belief = np.exp(fit - fit.max()) * np.gradient(weights)
    below = (belief.cumsum() - belief / 2) / belief.sum()
    return np.asarray(np.interp(_QUANTILES, below, weights))
