"""Scores of pooled held-out predictions."""

import numpy as np
from numpy.typing import ArrayLike


def scores(observed: ArrayLike, predicted: ArrayLike, baseline: ArrayLike) -> dict[str, float]:
    """``n``, ``r2``, ``skill``, ``r``, ``rmse`` and ``mae``; NaN where one is undefined.

    ``r2`` is 1 − SSE over the observations' own sum of squares. ``skill`` is 1 − SSE over the SSE
    of the baseline, which is the mean of the training fold behind each prediction.
    """
    truth, estimate = np.asarray(observed, dtype=float), np.asarray(predicted, dtype=float)
    errors, naive = estimate - truth, np.asarray(baseline) - truth
    count, squared = len(truth), errors @ errors
    spread, estimate_spread = (v - v.sum() / max(count, 1) for v in (truth, estimate))
    return {
        "n": count,
        "r2": 1 - _ratio(squared, spread @ spread),
        "skill": 1 - _ratio(squared, naive @ naive),
        "r": _ratio(
            spread @ estimate_spread, np.linalg.norm(spread) * np.linalg.norm(estimate_spread)
        ),
        "rmse": _ratio(squared, count) ** 0.5,
        "mae": _ratio(np.abs(errors).sum(), count),
    }


def _ratio(numerator: ArrayLike, denominator: ArrayLike) -> float:
    above, below = np.asarray(numerator).item(), np.asarray(denominator).item()
    return float(above / below) if below > 0 else np.nan
