"""Scores of the held-out predictions: pooled, by species, and within and between species."""

from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise.validation import scores
from traitwise_methods.groups import group_means
from traitwise_methods.imputation.training import Training

#: A species' own r and R² mean little with fewer values.
_FEWEST_FOR_CORRELATION = 5
_BY_SPECIES = ["r2", "r", "rmse", "mae", "proportional_error"]


def scores_by_species(
    training: Training, trait: str, cells: pd.DataFrame
) -> tuple[dict[str, float], dict[str, Any]]:
    """One model's scores over all the held-out cells of a trait, and the columns for its species.

    ``cells`` has each one's ``row`` (from 1), ``observed``, ``predicted``, ``baseline`` and
    ``weight``.
    """
    rows = cells["row"].to_numpy() - 1
    observed, predicted = cells["observed"].to_numpy(), cells["predicted"].to_numpy()
    proportional = _proportional_errors(observed, predicted, training.scale(trait) == "log")
    species = training.species[training.copies.individuals[rows]]
    _, first, codes = np.unique(species, return_index=True, return_inverse=True)
    own = _species_scores(observed, predicted, proportional, codes)
    pooled = (
        scores(observed, predicted, cells["baseline"], cells["weight"])
        | {"proportional_error": proportional.mean(), "species": len(first)}
        | _within_and_between(observed, predicted, cells["baseline"].to_numpy(), codes)
        | {f"species_average_{name}": _mean_of_known(own[name]) for name in _BY_SPECIES}
    )
    names = training.copies.table.index[rows[first]] if training.has_species else ""
    return pooled, {"species": names, **own}


def _mean_of_known(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _proportional_errors(observed: Floats, predicted: Floats, logged: bool) -> Floats:
    """|predicted − observed| / observed in the trait's units; NaN unless the trait is positive."""
    if logged:
        ratios: Floats = np.exp((predicted - observed).clip(max=50))
    else:
        ratios = predicted / observed if observed.min() > 0 else observed * np.nan
    return np.abs(ratios - 1)


def _species_scores(
    observed: Floats, predicted: Floats, proportional: Floats, codes: Ints
) -> dict[str, Any]:
    errors, counts = predicted - observed, np.bincount(codes)
    x, y = (values - group_means(values, codes)[codes] for values in (observed, predicted))
    variance, predicted_variance = (
        np.where((counts >= _FEWEST_FOR_CORRELATION) & (v > 1e-20), v, np.nan)
        for v in (group_means(x * x, codes), group_means(y * y, codes))
    )
    return {
        "n": counts,
        "r2": 1 - group_means(errors**2, codes) / variance,
        "r": group_means(x * y, codes) / np.sqrt(variance * predicted_variance),
        "rmse": np.sqrt(group_means(errors**2, codes)),
        "mae": group_means(np.abs(errors), codes),
        "proportional_error": group_means(proportional, codes),
        "bias": group_means(errors, codes),
    }


def _within_and_between(
    observed: Floats, predicted: Floats, baseline: Floats, codes: Ints
) -> dict[str, float]:
    """Skill on the species' means, each counting once, and on individuals' departures from them."""
    means = [group_means(values, codes) for values in (observed, predicted, baseline)]
    within = scores(observed - means[0][codes], predicted - means[1][codes], 0.0)["skill"]
    between = scores(*means)["skill"] if codes.max() else np.nan
    return {"within_species_skill": within, "between_species_skill": between}
