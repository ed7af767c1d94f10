"""Posteriors that are no surer than held-out specimens justify.

A posterior is proportional to prior × exp(weight × evidence). Textbook LDA has weight 1, and reads
100% whenever there are nearly as many variables as specimens.
"""

import numpy as np

from traitwise import Floats, Ints

_STEPS = np.geomspace(1e-5, 1, 36)
_MOST_CELLS = 2**16


def posteriors(evidence: Floats, priors: Floats, weight: float = 1) -> Floats:
    """Rows × groups. Evidence of −∞ rules a group out."""
    logs = weight * evidence + np.log(priors)
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def evidence_weight(held_out: Floats, groups: Ints, most: float = 1) -> float:
    """The weight's posterior mean, from held-out evidence and a flat prior up to a limit."""
    rows = np.flatnonzero(np.isfinite(held_out[np.arange(len(groups)), groups]))
    rows = rows[:: max(1, held_out.size // _MOST_CELLS)]
    shares = np.maximum(np.bincount(groups, minlength=held_out.shape[1]), 1) / len(groups)
    relative = (held_out[rows] - held_out[rows].max(axis=1, keepdims=True)).T
    own = relative[groups[rows], np.arange(len(rows))].sum()
    weights = most * _STEPS
    fit = weights * own - np.log(shares @ np.exp(weights[:, None, None] * relative)).sum(axis=1)
    belief = np.exp(fit - fit.max()) * np.gradient(weights)
    return float(weights @ belief / belief.sum())
