"""Scores of held-out assignments. The copies of an individual share its one vote."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, betaincinv

from traitwise import Floats, Ints


def scores(probabilities: Floats, groups: Ints, individuals: Ints) -> dict[str, float]:
    """The error rate with its exact 95% interval, balanced accuracy and the Brier score.

    ``groups`` is for each individual; the others are for each specimen.
    """
    wrong = errors(probabilities, groups, individuals)
    own = probabilities[np.arange(len(individuals)), groups[individuals]]
    missed, hit = wrong.sum(), len(wrong) - wrong.sum()
    return {
        "error_rate": float(wrong.mean()),
        "error_lower": float(betaincinv(missed, hit + 1, 0.025)) if missed else 0.0,
        "error_upper": float(betaincinv(missed + 1, hit, 0.975)) if hit else 1.0,
        "balanced_accuracy": float(1 - _means(wrong, groups).mean()),
        "brier": float(_means((probabilities**2).sum(axis=1) - 2 * own + 1, individuals).mean()),
    }


def errors(probabilities: Floats, groups: Ints, individuals: Ints) -> Floats:
    """The share of each individual's copies that were assigned wrongly."""
    return _means(1.0 * (probabilities.argmax(axis=1) != groups[individuals]), individuals)


def sign_test(first: Floats, second: Floats) -> float:
    """McNemar's exact two-sided P, from two classifiers' errors on the same individuals."""
    better, worse = int((first < second).sum()), int((first > second).sum())
    return float(min(2 * bdtr(min(better, worse), better + worse, 0.5), 1)) if better + worse else 1


def confusion(probabilities: Floats, groups: Ints, names: tuple[str, ...]) -> pd.DataFrame:
    """Counts of specimens: a row for each true group, and a column for each assigned one."""
    cells = groups * len(names) + probabilities.argmax(axis=1)
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)
    return pd.DataFrame({"group": names} | {f"as_{n}": counts[:, at] for at, n in enumerate(names)})


def _means(values: Floats, classes: Ints) -> Floats:
    return np.asarray(np.bincount(classes, values) / np.bincount(classes))
