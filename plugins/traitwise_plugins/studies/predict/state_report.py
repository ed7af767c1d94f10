"""The part of the report of ``predict`` that is about categories."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from traitwise import listing
from traitwise.report import COLOURS, Block, Plot, Section, Table
from traitwise_methods import categories
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.states import Forecasts, StatePipeline, offers_states
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.drawing.sketch import Axis, Sketch

_MOST_PANELS = 12
_HEADINGS = {
    **{name: name for name in ("trait", "splitter", "model", "n")},
    "skill": "Brier skill",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
}


def section(
    model: StatePipeline, forecasts: Mapping[str, Forecasts], metrics: pd.DataFrame
) -> Section:
    """The scores of every target, and the calibration and confusions of the first few."""
    drawn = dict(list(forecasts.items())[:_MOST_PANELS])
    scores = metrics[metrics["trait"].isin(forecasts)][list(_HEADINGS)]
    blocks: list[Block] = [
        Table(
            scores.round(3).rename(columns=_HEADINGS),
            "Held-out scores, beside those of always giving the commonest state, or each "
            "state's share. Brier skill is 0 for those shares and 1 for perfect probabilities. "
            "Balanced accuracy counts rare states as much as common ones.",
        ),
        Plot(
            "calibration",
            _calibration(drawn),
            "Probabilities can be taken at their word where the points lie on the line. Bars "
            "reach two standard errors of chance either way.",
        ),
    ]
    for trait, found in drawn.items():
        states = model.states[trait]
        wide = pd.DataFrame(
            categories.confusion(found.observed, found.probabilities), states, states
        )
        caption = f"{trait}: how the held-out cells of each observed state were filled."
        blocks.append(
            Table(wide.loc[:, wide.any()].add_prefix("as ").reset_index(names="observed"), caption)
        )
    return Section("Categories", blocks)


def _calibration(forecasts: Mapping[str, Forecasts]) -> str:
    sketch = Sketch()
    for box, found in zip(sketch.panels(list(forecasts), 260), forecasts.values(), strict=True):
        right = min(box.right, box.left + 240)
        x, y = Axis(-0.03, 1.03, box.left, right), Axis(-0.03, 1.03, box.bottom, box.top)
        sketch.x_axis(x, box.bottom, "Probability given")
        sketch.y_axis(y, box.left, "Share that came true")
        sketch.lines(x(0), y(0), x(1), y(1))
        curve = categories.calibration_curve(found.observed, found.probabilities, found.weights)
        given, shares, cases = curve.to_numpy().T
        reach = 2 * np.sqrt(given * (1 - given) / cases)
        sketch.lines(x(given), y(shares - reach), x(given), y(shares + reach), COLOURS[0])
        sketch.dots(x(given), y(shares), COLOURS[0], 7)
    return sketch.svg()


def methods(task: Task, model: StatePipeline, schemes: Sequence[Scheme]) -> str:
    per_species = [trait for trait in task.targets if model.by_species[trait]]
    folds = dict.fromkeys(f"{len(s.folds)} folds of {s.holds_out}" for s in schemes)
    learner = f"the classifier {model.label}"
    if model.predictor.role != "classifier":
        learner = "a blend of multinomial logistic regression and extremely randomised trees"
    how = (
        f"by {learner}, from the other traits"
        + ", and from relatives' states under Markov, Brownian and threshold models"
        * task.has_species
    )
    if offers_states(model.predictor):
        how = f"by {model.label}, from the other traits"
    sentences = [
        f"The probability of each state of {listing(task.targets, 40)} was predicted {how}.",
        f"Each species was taken to have one state of {listing(per_species, 40)}."
        * bool(per_species and len(set(task.species)) < len(task.data)),
        f"These probabilities were scored on recorded states in {listing(folds)}, with other cells "
        "hidden as in the real gaps. Gaps were filled with the likeliest state.",
    ]
    return " ".join(filter(None, sentences))
