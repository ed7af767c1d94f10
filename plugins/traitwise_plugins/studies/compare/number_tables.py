"""The tables of a comparison of numbers."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.resampling import resample
from traitwise_plugins.evaluation.validation import HeldOut

Row = dict[str, Any]
_METRICS = (
    "splitter model trait scale n r2 skill r rmse mae r2_lower r2_upper control_r2 control_skill "
    "imputer transform status error"
)
_DIFFERENCES = (
    "splitter trait model other r2_difference r2_lower r2_upper rmse_difference rmse_lower "
    "rmse_upper resampled units"
)


def number_tables(
    held_out: Sequence[HeldOut], controls: Sequence[HeldOut], models: Sequence[Pipeline], seed: int
) -> dict[str, pd.DataFrame]:
    """Every output table."""
    metrics, differences, timings = [], [], []
    control_of = {(control.scheme.label, control.target): control for control in controls}
    for each in held_out:
        control = control_of.get((each.scheme.label, each.target))
        rows = [_metrics(each, control, at, model) for at, model in enumerate(models)]
        metrics += rows
        differences += _compare(each, rows, seed) if each.answers else []
        timings += [
            _names(each, model) | {"folds": len(set(each.folds)), "seconds": seconds}
            for model, seconds in zip(models, each.seconds, strict=True)
        ]
    cells = [each.frame(at, models[at].label) for each in held_out for at in each.answers]
    return {
        "metrics": pd.DataFrame(metrics, columns=_METRICS.split()),
        "held_out": pd.concat(cells, ignore_index=True).drop(
            columns=["spread", "alone"], errors="ignore"
        ),
        "differences": pd.DataFrame(differences, columns=_DIFFERENCES.split()),
        "splits": pd.DataFrame([_split(each) for each in held_out if len(each.rows)]),
        "timings": pd.DataFrame(timings),
    }


def _names(held_out: HeldOut, model: Pipeline) -> Row:
    return {"splitter": held_out.scheme.label, "model": model.label, "trait": held_out.target}


def _metrics(held_out: HeldOut, control: HeldOut | None, at: int, model: Pipeline) -> Row:
    row = _names(held_out, model) | {
        "scale": held_out.task.scale(held_out.target),
        "imputer": model.imputer.label if model.imputer else "",
        "transform": " + ".join(choice.label for choice in model.transforms),
    }
    if at in held_out.errors:
        return row | {"n": 0, "status": "failed", "error": held_out.errors[at]}
    if control is not None and at in control.answers:
        row |= {f"control_{name}": value for name, value in control.scores(at).items()}
    return row | held_out.scores(at) | {"status": "ok", "error": ""}


def _compare(held_out: HeldOut, rows: Sequence[Row], seed: int) -> list[Row]:
    """Give each model's row its interval, and return the differences of all pairs, best first."""
    resamples, differences = resample(held_out, seed), []
    working = sorted(held_out.answers, key=lambda at: rows[at]["rmse"])
    for at in working:
        lower, upper = resamples.interval(rows[at]["r2"], resamples.r2[at])
        rows[at].update(r2_lower=lower, r2_upper=min(upper, 1))
    for one, other in itertools.combinations(working, 2):
        pair = {name: rows[one][name] for name in ("splitter", "trait", "model")}
        pair.update(other=rows[other]["model"], resampled=resamples.unit, units=resamples.units)
        for name, drawn in {"r2": resamples.r2, "rmse": resamples.rmse}.items():
            pair[f"{name}_difference"] = difference = rows[one][name] - rows[other][name]
            interval = resamples.interval(difference, drawn[one] - drawn[other])
            pair[f"{name}_lower"], pair[f"{name}_upper"] = interval
        differences.append(pair)
    return differences


def _split(held_out: HeldOut) -> Row:
    """Each tested species counts once, with the measured species that trained its prediction."""
    task, scheme = held_out.task, held_out.scheme
    species = task.species if task.has_species else np.arange(len(task.data))
    folds = np.unique(held_out.folds * len(species) + species[held_out.rows]) // len(species)
    measured = task.measured[held_out.target]
    sizes = np.array(
        [np.count_nonzero(np.bincount(species, f.training & measured)) for f in scheme.folds]
    )
    return {
        "splitter": scheme.label,
        "threshold": np.nan if scheme.threshold is None else scheme.threshold,
        "min_train_species": sizes[folds].min(),
        "median_train_species": np.median(sizes[folds]),
        "trait": held_out.target,
        "holds_out": scheme.holds_out,
        "training_sets": len({scheme.folds[number].bits for number in set(folds)}),
    }
