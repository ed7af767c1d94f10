"""The lines of ``metrics.csv`` for a task that is cross-validated."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from traitwise import Context
from traitwise_methods.learning import Calibration
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.states import Forecasts
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.benchmark.entrants import NUMBERS, Contest

Line = dict[str, Any]
COLUMNS = (
    "task trait predicts splitter model scale n relative_error r2 skill rmse coverage width "
    "log_loss accuracy confidence seconds status error"
)
LEVEL = 0.9
_PARTS = 5


def cross_validated(
    context: Context, contest: Contest, schemes: Sequence[Scheme]
) -> Iterator[Line]:
    """Each model's scores for each target under each splitter."""
    score = _number_scores if contest.predicts == NUMBERS else _state_scores
    for held_out in validate(context, contest.task, contest.pipelines, schemes).held_out:
        for at, model in enumerate(contest.pipelines):
            line = {
                "trait": held_out.target,
                "predicts": contest.predicts,
                "splitter": held_out.scheme.label,
                "model": model.label,
                "scale": contest.task.scale(held_out.target),
                "seconds": held_out.seconds[at],
            }
            error = held_out.errors.get(at)
            yield line | (failure(error) if error else success(score(held_out, at)))


def success(scores: dict[str, float]) -> Line:
    return scores | {"status": "ok", "error": ""}


def failure(error: str) -> Line:
    return {"n": 0, "status": "failed", "error": error}


def forecast_scores(forecasts: Forecasts) -> dict[str, float]:
    """``confidence`` is the mean probability of the likeliest state, to set beside ``accuracy``."""
    scores = forecasts.scores()
    confidence = np.average(forecasts.probabilities.max(axis=1), weights=forecasts.weights)
    return scores | {"relative_error": 1 - scores["skill"], "confidence": float(confidence)}


def _state_scores(held_out: HeldOut, at: int) -> dict[str, float]:
    states = held_out.task.kinds[held_out.target].states
    return forecast_scores(Forecasts.of(held_out.frame(at, ""), states))


def _number_scores(held_out: HeldOut, at: int) -> dict[str, float]:
    scores = held_out.scores(at) | _intervals(held_out, at)
    return scores | {"relative_error": (1 - scores["skill"]) ** 0.5}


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
