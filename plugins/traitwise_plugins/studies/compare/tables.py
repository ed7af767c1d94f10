"""The tables of a comparison."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from traitwise.validation import scores
from traitwise_plugins.studies.compare.resampling import resample
from traitwise_plugins.studies.compare.trials import Trial
from traitwise_plugins.studies.prediction.models import Model

Row = dict[str, Any]
_METRICS = (
    "splitter model trait scale n r2 skill r rmse mae r2_lower r2_upper control_r2 control_skill "
    "imputer transform status error"
)
_DIFFERENCES = (
    "splitter trait model other r2_difference r2_lower r2_upper rmse_difference rmse_lower "
    "rmse_upper resampled units"
)


def make_tables(
    trials: Sequence[Trial], controls: Mapping[int, Trial], models: Sequence[Model], seed: int
) -> dict[str, pd.DataFrame]:
    """Every output table. ``controls`` holds the control of each buffer, by its trial's place."""
    metrics, differences, timings = [], [], []
    for place, trial in enumerate(trials):
        rows = [_metrics(trial, controls.get(place), at, model) for at, model in enumerate(models)]
        metrics += rows
        if len(trial.errors) < len(models):
            differences += _compare(trial, rows, seed)
        timings += [
            _names(trial, model) | {"folds": len(trial.plan.splits), "seconds": trial.seconds[at]}
            for at, model in enumerate(models)
        ]
    held_out = [frame for trial in trials for frame in _held_out(trial, models)]
    return {
        "metrics": pd.DataFrame(metrics, columns=_METRICS.split()),
        "held_out": pd.concat(held_out, ignore_index=True),
        "differences": pd.DataFrame(differences, columns=_DIFFERENCES.split()),
        "splits": pd.DataFrame([_split(trial) for trial in trials if not trial.plan.error]),
        "timings": pd.DataFrame(timings),
    }


def score(trial: Trial, at: int) -> dict[str, float]:
    """One model's pooled scores."""
    return scores(trial.observed, trial.predicted[at], trial.baseline)


def _names(trial: Trial, model: Model) -> Row:
    return {"splitter": trial.plan.label, "model": model.label, "trait": trial.plan.case.target}


def _metrics(trial: Trial, control: Trial | None, at: int, model: Model) -> Row:
    row = _names(trial, model) | {
        "scale": trial.plan.case.scale,
        "imputer": model.imputer.label if model.imputer else "",
        "transform": " + ".join(choice.label for choice in model.transforms),
    }
    if at in trial.errors:
        return row | {"n": 0, "status": "failed", "error": trial.errors[at]}
    if control is not None and at not in control.errors:
        row |= {f"control_{name}": value for name, value in score(control, at).items()}
    return row | score(trial, at) | {"status": "ok", "error": ""}


def _compare(trial: Trial, rows: Sequence[Row], seed: int) -> list[Row]:
    """Give each model's row its interval, and return the differences of all pairs, best first."""
    resamples, differences = resample(trial, seed), []
    working = sorted(set(range(len(rows))) - set(trial.errors), key=lambda at: rows[at]["rmse"])
    for at in working:
        lower, upper = resamples.interval(rows[at]["r2"], resamples.r2[:, at])
        rows[at].update(r2_lower=lower, r2_upper=min(upper, 1))
    for one, other in itertools.combinations(working, 2):
        pair = {name: rows[one][name] for name in ("splitter", "trait", "model")}
        pair.update(other=rows[other]["model"], resampled=resamples.unit, units=resamples.units)
        for name, drawn in {"r2": resamples.r2, "rmse": resamples.rmse}.items():
            pair[f"{name}_difference"] = difference = rows[one][name] - rows[other][name]
            interval = resamples.interval(difference, drawn[:, one] - drawn[:, other])
            pair[f"{name}_lower"], pair[f"{name}_upper"] = interval
        differences.append(pair)
    return differences


def _held_out(trial: Trial, models: Sequence[Model]) -> Iterator[pd.DataFrame]:
    case = trial.plan.case
    columns = {
        "scale": case.scale,
        "fold": trial.folds + 1,
        "row": case.rows[trial.rows] + 1,
        "species": case.known.index[trial.rows] if case.has_species else "",
        "observed": trial.observed,
    }
    for at, model in enumerate(models):
        if at not in trial.errors:
            predictions = {"predicted": trial.predicted[at], "baseline": trial.baseline}
            yield pd.DataFrame(_names(trial, model) | columns | predictions)


def _split(trial: Trial) -> Row:
    plan = trial.plan
    return {
        "splitter": plan.label,
        "threshold": np.nan if plan.threshold is None else plan.threshold,
        "min_train_species": min(plan.training_species),
        "median_train_species": np.median(plan.training_species),
        "trait": plan.case.target,
        "holds_out": plan.splitter.holds_out,
        "training_sets": len({key for key, _ in plan.splits}),
    }
