"""One task's lines of ``metrics.csv``."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from traitwise_methods.learning import Calibration
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.validation import HeldOut

COLUMNS = [
    "task",
    "trait",
    "splitter",
    "model",
    "scale",
    "n",
    "relative_error",
    "r2",
    "skill",
    "rmse",
    "coverage",
    "width",
    "seconds",
    "status",
    "error",
]
LEVEL = 0.9
_PARTS = 5


def lines(held_out: HeldOut, models: Sequence[Pipeline]) -> Iterator[dict[str, Any]]:
    """Each model's scores for one target under one splitter."""
    for at, model in enumerate(models):
        line = {
            "trait": held_out.target,
            "splitter": held_out.scheme.label,
            "model": model.label,
            "scale": held_out.task.scale(held_out.target),
            "seconds": held_out.seconds[at],
        }
        if at in held_out.errors:
            yield line | {"n": 0, "status": "failed", "error": held_out.errors[at]}
            continue
        scores = held_out.scores(at) | _intervals(held_out, at)
        relative = (1 - scores["skill"]) ** 0.5
        yield line | scores | {"relative_error": relative, "status": "ok", "error": ""}


def _intervals(held_out: HeldOut, at: int) -> dict[str, float]:
    """The coverage and mean width of intervals that are each calibrated on other folds' errors."""
    answer, weights = held_out.answers[at], held_out.weights
    errors = (answer["predicted"] - held_out.observed) / answer["spread"]
    units = (
        held_out.rows
        if held_out.scheme.holds_out == "rows"
        else held_out.task.species[held_out.rows]
    )
    # A unit keeps to one part, even if several folds test it.
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    order = held_out.folds[firsts] if np.ptp(held_out.folds) else np.arange(len(firsts))
    parts, reach = order[codes] % _PARTS, np.zeros(len(errors))
    if not np.ptp(parts):
        return {}
    for part in np.unique(parts):
        others = parts != part
        independent = len(np.unique(codes[others]))
        calibration = Calibration.from_errors(errors[others], independent, weights[others])
        reach[~others] = calibration.half_width(LEVEL)
    return {
        "coverage": float(np.average(np.abs(errors) <= reach, weights=weights)),
        "width": float(np.average(2 * reach * answer["spread"], weights=weights)),
    }
