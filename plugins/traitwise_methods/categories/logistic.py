"""Multinomial logistic regression with a ridge penalty."""

import numpy as np
from scipy import optimize

from traitwise import Floats

_MOST_STEPS = 60


def softmax(logits: Floats) -> Floats:
    """Each row's probabilities."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fit_logistic(
    X: Floats, counts: Floats, offsets: Floats, penalty: float, start: Floats | None = None
) -> Floats:
    """The B that minimises −Σ counts · log softmax(offsets + XB) + penalty · ‖B‖² / 2."""
    weights, states = counts.sum(axis=1, keepdims=True), counts.shape[1]
    # The search runs in coordinates where the curvature is nearly even.
    variances, axes = np.linalg.eigh((X * weights).T @ X)
    scales = 1 / np.sqrt(0.1 * variances.clip(0) + penalty)[:, None]
    # States go first, as sums over a short last axis are slow.
    rotated, counts, offsets = X @ axes, counts.T.copy(), np.atleast_2d(offsets).T.copy()

    def loss(flat: Floats) -> tuple[float, Floats]:
        slopes = scales * flat.reshape(-1, states)
        logits = slopes.T @ rotated.T + offsets
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        value = np.log(totals) @ weights[:, 0] - np.vdot(counts, logits)
        gradient = ((odds * (weights[:, 0] / totals) - counts) @ rotated).T + penalty * slopes
        return value + penalty * np.vdot(slopes, slopes) / 2, (scales * gradient).ravel()

    first = np.zeros((len(scales), states)) if start is None else axes.T @ start / scales
    settings = {"maxiter": _MOST_STEPS, "gtol": 0.001 * np.sqrt(weights.sum())}
    found = optimize.minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options=settings)
    return np.asarray(axes @ (scales * found.x.reshape(-1, states)))
