"""How good probabilities of states were. Each function takes cells by states, and codes from 0."""

from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise_methods.distributions import beta_below, beta_quantile

#: A state that was ruled out and then seen costs as much as this probability would.
_LEAST_PROBABILITY = 1e-4


def state_scores(
    observed: Ints, probabilities: Floats, baseline: Floats, weights: Any = None
) -> dict[str, float]:
    """Scores of held-out probabilities, beside those of the training data's shares.

    Returns:
        ``brier``, the mean of Σ(p − y)² over states; ``skill``, one less its ratio to the
        baseline's; ``log_loss``, the mean of −log p of the observed state; ``accuracy``, the
        share of cells whose likeliest state is right; and ``balanced_accuracy``, the mean of that
        share over the observed states.

    Examples:
        >>> found = state_scores(np.array([0, 1]), np.eye(2) * 0.6 + 0.2, np.full((2, 2), 0.5))
        >>> round(found["skill"], 2), found["accuracy"]
        (0.84, 1.0)
    """
    weights = np.ones(len(observed)) if weights is None else np.asarray(weights)
    truth = np.eye(probabilities.shape[1])[observed]
    brier, by_shares = (
        np.average(np.square(p - truth).sum(axis=1), weights=weights)
        for p in (probabilities, baseline)
    )
    given = (probabilities * truth).sum(axis=1).clip(_LEAST_PROBABILITY)
    right, totals = probabilities.argmax(axis=1) == observed, np.bincount(observed, weights)
    recalls = np.bincount(observed, weights * right)[totals > 0] / totals[totals > 0]
    return {
        "brier": float(brier),
        "skill": float(1 - brier / by_shares) if by_shares else np.nan,
        "log_loss": float(np.average(np.log(1 / given), weights=weights)),
        "accuracy": float(np.average(right, weights=weights)),
        "balanced_accuracy": float(recalls.mean()),
    }


def error_interval(errors: Floats) -> tuple[float, float]:
    """The exact 95% interval of an error rate (Clopper and Pearson), from each unit's error.

    Examples:
        >>> np.round(error_interval(np.arange(20) < 3), 3).tolist()
        [0.032, 0.379]
    """
    missed, hit = errors.sum(), len(errors) - errors.sum()
    lower = beta_quantile(0.025, missed, hit + 1) if missed else 0.0
    return lower, beta_quantile(0.975, missed + 1, hit) if hit else 1.0


def sign_test(first: Floats, second: Floats) -> float:
    """McNemar's exact two-sided P, from two classifiers' errors on the same units.

    Examples:
        >>> round(sign_test(np.arange(9) < 2, np.arange(9) >= 2), 4)
        0.1797
    """
    fewer, more = sorted([(first < second).sum(), (first > second).sum()])
    # That is the chance of so few heads, or fewer, in all those tosses of a coin.
    return min(2 * float(beta_below(0.5, more, fewer + 1)), 1.0) if more else 1.0


def confusion(observed: Ints, probabilities: Floats) -> Ints:
    """Counts of cells, with a row for each observed state and a column for each likeliest one.

    Examples:
        >>> confusion(np.array([0, 1]), np.array([[0.9, 0.1], [0.6, 0.4]])).tolist()
        [[1, 0], [1, 0]]
    """
    states = probabilities.shape[1]
    pairs = observed * states + probabilities.argmax(axis=1)
    return np.bincount(pairs, minlength=states**2).reshape(states, states)


def calibration_curve(
    observed: Ints, probabilities: Floats, weights: Any = None, bins: int = 10
) -> pd.DataFrame:
    """For each band of ``probability``, how often (``frequency``) the state came true in ``cases``.

    Examples:
        >>> calibration_curve(np.array([0, 1]), np.full((2, 2), 0.5)).to_numpy().tolist()
        [[0.5, 0.5, 4.0]]
    """
    states, given = probabilities.shape[1], probabilities.ravel()
    weights = np.repeat(np.ones(len(observed)) if weights is None else weights, states)
    bands, truth = (given * bins).astype(int).clip(max=bins - 1), np.eye(states)[observed].ravel()
    totals = np.bincount(bands, weights)
    used = totals > 0
    return pd.DataFrame(
        {
            "probability": np.bincount(bands, weights * given)[used] / totals[used],
            "frequency": np.bincount(bands, weights * truth)[used] / totals[used],
            "cases": np.bincount(bands)[used],
        }
    )
