"""Scores of pooled held-out predictions."""

import numpy as np
from numpy.typing import ArrayLike


def scores(
    observed: ArrayLike, predicted: ArrayLike, baseline: ArrayLike, weights: ArrayLike | None = None
) -> dict[str, float]:
    """``n``, ``r2``, ``skill``, ``r``, ``rmse`` and ``mae``; NaN where one is undefined.

    ``r2`` is 1 − SSE over the observations' own sum of squares. ``skill`` is 1 − SSE over the SSE
    of the baseline, which is the mean of the training fold behind each prediction. With
    ``weights``, such as one over an individual's number of copies, ``n`` is their sum.
    """
    truth, estimate = np.asarray(observed, dtype=float), np.asarray(predicted, dtype=float)
    mass = np.ones(len(truth)) if weights is None else np.asarray(weights, dtype=float)
    errors, naive = estimate - truth, np.asarray(baseline) - truth
    total, squared = mass.sum(), mass @ errors**2
    spread, estimate_spread = (v - _ratio(mass @ v, total) for v in (truth, estimate))
    variation = mass @ spread**2 if np.ptp(truth if len(truth) else 0) else 0
    return {
        "n": round(total),
        "r2": 1 - _ratio(squared, variation),
        "skill": 1 - _ratio(squared, mass @ naive**2),
        "r": _ratio(
            mass @ (spread * estimate_spread), np.sqrt(variation * (mass @ estimate_spread**2))
        ),
        "rmse": _ratio(squared, total) ** 0.5,
        "mae": _ratio(mass @ np.abs(errors), total),
    }


def _ratio(numerator: ArrayLike, denominator: ArrayLike) -> float:
    above, below = np.asarray(numerator).item(), np.asarray(denominator).item()
    return float(above / below) if below > 0 else np.nan
