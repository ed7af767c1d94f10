"""The tables of a comparison of categories."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from traitwise import Floats, Ints
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.resampling import units_of
from traitwise_plugins.evaluation.states import BASELINE, Forecasts, as_written
from traitwise_plugins.evaluation.validation import HeldOut


def state_tables(
    held_out: Sequence[HeldOut], models: Sequence[Pipeline]
) -> dict[str, pd.DataFrame]:
    """Every output table. The states' shares in training count as one more model."""
    lines, pairs, cells = [], [], []
    for each in held_out:
        states = each.task.kinds[each.target].states
        frames = {at: each.frame(at, models[at].label) for at in each.answers}
        found = {models[at].label: Forecasts.of(frame, states) for at, frame in frames.items()}
        cells += [as_written(frame, states) for frame in frames.values()]
        own = [
            {"model": models[at].label, "n": 0, "status": "failed", "error": error}
            for at, error in each.errors.items()
        ]
        names = {"splitter": each.scheme.label, "trait": each.target}
        if found:
            found[BASELINE] = next(iter(found.values())).baseline()
            own += _scores(each, found)
            pairs += [names | pair for pair in _differences(each, found)]
        lines += [names | {"scale": each.task.scale(each.target)} | line for line in own]
    return {
        "metrics": pd.DataFrame(lines),
        "differences": pd.DataFrame(pairs),
        "held_out_states": pd.concat(cells, ignore_index=True),
    }


def _scores(held_out: HeldOut, found: dict[str, Forecasts]) -> Iterator[dict[str, Any]]:
    naive, units = found[BASELINE].squared_errors(), units_of(held_out)[1]
    for label, each in found.items():
        lower, upper = _interval(naive - each.squared_errors(), naive, units)
        limits = {"skill_lower": lower, "skill_upper": min(upper, 1)}
        yield {"model": label} | each.scores() | limits | {"status": "ok", "error": ""}


def _differences(held_out: HeldOut, found: dict[str, Forecasts]) -> Iterator[dict[str, Any]]:
    """Every pair, the best first."""
    errors = {label: each.squared_errors() for label, each in found.items()}
    (unit, units), naive = units_of(held_out), errors[BASELINE]
    for one, other in itertools.combinations(sorted(errors, key=lambda m: errors[m].sum()), 2):
        lower, upper = _interval(errors[other] - errors[one], naive, units)
        yield {
            "model": one,
            "other": other,
            "skill_difference": (lower + upper) / 2,
            "skill_lower": lower,
            "skill_upper": upper,
            "resampled": unit,
            "units": len(np.unique(units)),
        }


def _interval(saved: Floats, naive: Floats, units: Ints) -> tuple[float, float]:
    """The 95% interval of the ratio of two sums over independent units, by the delta method."""
    codes = np.unique(units, return_inverse=True)[1]
    sizes, total = np.bincount(codes), naive.sum() or np.nan
    ratio, freedom = saved.sum() / total, max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1)
    variance = np.square(np.bincount(codes, saved - ratio * naive)).sum() / total**2
    reach = stdtrit(freedom, 0.975) * np.sqrt(variance * (1 + 1 / freedom))
    return ratio - reach, ratio + reach
