"""Scores of the held-out predictions: pooled, by species, and within and between species."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise.validation import scores
from traitwise_plugins.evaluation.task import Task

#: A species' own r and R² mean little with fewer values.
_FEWEST_FOR_CORRELATION = 5
_BY_SPECIES = ["r2", "r", "rmse", "mae", "proportional_error"]


def score(held_out: pd.DataFrame, task: Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A line per splitter, trait and model; and the same for each species."""
    pooled, by_species = [], []
    species = task.species[task.copies.individuals]
    for keys, cells in _groups(held_out, task):
        rows = cells["row"].to_numpy() - 1
        observed, predicted = cells["observed"].to_numpy(), cells["predicted"].to_numpy()
        proportional = _proportional_errors(observed, predicted, keys["scale"] == "log")
        _, first, codes = np.unique(species[rows], return_index=True, return_inverse=True)
        own = _species_scores(observed, predicted, proportional, codes)
        pooled.append(
            keys
            | scores(observed, predicted, cells["baseline"], cells["weight"])
            | {"proportional_error": proportional.mean(), "species": len(own)}
            | _within_and_between(observed, predicted, cells["baseline"].to_numpy(), codes)
            | own[_BY_SPECIES].mean().add_prefix("species_average_").to_dict()
            | {"case": " and ".join(sorted(cells["case"].unique()))}
        )
        names = "" if not task.has_species else task.copies.table.index[rows[first]]
        by_species.append(pd.DataFrame({**keys, "species": names, **own}))
    return pd.DataFrame(pooled), pd.concat(by_species, ignore_index=True)


def _groups(held_out: pd.DataFrame, task: Task) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    groups = dict(iter(held_out.groupby(["trait", "splitter", "model"])))
    splitters, models = (held_out[column].unique() for column in ("splitter", "model"))
    for trait, splitter, model in itertools.product(task.targets, splitters, models):
        if (cells := groups.get((trait, splitter, model))) is None:
            continue
        keys = {"splitter": splitter, "model": model, "trait": trait}
        yield keys | {"scale": task.scale(trait)}, cells


def _proportional_errors(observed: Floats, predicted: Floats, logged: bool) -> Floats:
    """|predicted − observed| / observed in the trait's units; NaN unless the trait is positive."""
    if logged:
        ratios: Floats = np.exp((predicted - observed).clip(max=50))
    else:
        ratios = predicted / observed if observed.min() > 0 else observed * np.nan
    return np.abs(ratios - 1)


def _means(values: Floats, codes: Ints) -> Floats:
    return np.bincount(codes, values) / np.bincount(codes)


def _species_scores(
    observed: Floats, predicted: Floats, proportional: Floats, codes: Ints
) -> pd.DataFrame:
    errors, counts = predicted - observed, np.bincount(codes)
    x, y = (values - _means(values, codes)[codes] for values in (observed, predicted))
    variance, predicted_variance = (
        np.where((counts >= _FEWEST_FOR_CORRELATION) & (v > 1e-20), v, np.nan)
        for v in (_means(x * x, codes), _means(y * y, codes))
    )
    return pd.DataFrame(
        {
            "n": counts,
            "r2": 1 - _means(errors**2, codes) / variance,
            "r": _means(x * y, codes) / np.sqrt(variance * predicted_variance),
            "rmse": np.sqrt(_means(errors**2, codes)),
            "mae": _means(np.abs(errors), codes),
            "proportional_error": _means(proportional, codes),
            "bias": _means(errors, codes),
        }
    )


def _within_and_between(
    observed: Floats, predicted: Floats, baseline: Floats, codes: Ints
) -> dict[str, float]:
    """Skill on the species' means, each counting once, and on individuals' departures from them."""
    means = [_means(values, codes) for values in (observed, predicted, baseline)]
    within = scores(observed - means[0][codes], predicted - means[1][codes], 0.0)["skill"]
    between = scores(*means)["skill"] if codes.max() else np.nan
    return {"within_species_skill": within, "between_species_skill": between}
