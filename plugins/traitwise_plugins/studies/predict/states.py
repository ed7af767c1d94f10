"""The categorical targets."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Tree
from traitwise.report import Section
from traitwise_methods import categories, imputation
from traitwise_methods.imputation import Training
from traitwise_methods.imputation.calibration import FEWEST_ERRORS, like
from traitwise_methods.imputation.training import MEASURED_INDIVIDUAL, MEASURED_SPECIES
from traitwise_plugins.evaluation.like_the_gaps import cells_like_the_gaps, like_the_gaps
from traitwise_plugins.evaluation.schemes import plan
from traitwise_plugins.evaluation.states import BASELINE, Forecasts, StatePipeline, as_written
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import validate
from traitwise_plugins.studies.predict import state_report
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.part import UNKNOWN, Fit, Part, Tables, grade, tested_cases


@attrs.frozen(eq=False)
class StateFit:
    """Each target's prediction from the whole table."""

    training: Training
    predictions: Mapping[str, categories.StatePrediction]

    def draw(self, tables: Sequence[pd.DataFrame], seed: list[int]) -> list[pd.DataFrame]:
        """Each target is drawn in turn, to suit all that a table holds by then."""
        rng = np.random.default_rng([*seed, 1])
        drawers = {name: categories.draw_states(p, rng) for name, p in self.predictions.items()}
        return [imputation.drawn_states(self.training, table, drawers) for table in tables]


@attrs.frozen(eq=False, slots=False)
class States(Part):
    """Each gap gets the probability of each state, and is filled with the likeliest."""

    model: StatePipeline
    fit: StateFit

    @classmethod
    def learn(cls, task: Task, options: PredictOptions, context: Context) -> Self:
        states = {target: task.kinds[target].states for target in task.targets}
        model = StatePipeline.choose(context, options.model, options.classifier, task.data, states)
        asked = context.registry.choose("model", options.model).label
        if options.classifier is None and model.label != asked:
            context.note(f"{asked} predicts only numbers; categories were left to {model.label}.")
        schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)

        held_out = validate(context, task, [model], schemes).held_out
        cells = cells_like_the_gaps(task, model.label, held_out)

        found = context.run_folds(
            partial(_predict, model, task, options.seed), task.targets, "Fits"
        )
        fit = StateFit(task, dict(zip(task.targets, found, strict=True)))
        return cls(task, options, schemes, cells, model, fit)

    def fill(self, tables: Tables) -> Tables:
        found = {target: each.probabilities for target, each in self.fit.predictions.items()}
        task, level = self.task, self.options.level
        return imputation.with_states(tables, task.kinds, task.copies.table, found, level)

    def tables(self) -> Tables:
        metrics, states = [], self.model.states
        for target, cells in self.cells.items():
            for splitter, own in cells.groupby("splitter", sort=False):
                found = Forecasts.of(own, states[target])
                metrics += [
                    {"splitter": splitter, "model": label, "trait": target, "scale": "states"}
                    | each.scores()
                    | {"case": tested_cases(own)}
                    for label, each in {self.model.label: found, BASELINE: found.baseline()}.items()
                ]
        return {
            "accuracy": self.accuracy,
            "metrics": pd.DataFrame(metrics),
            "confusion": pd.concat(map(self._confusion, states)),
            "held_out_states": pd.concat(as_written(self.cells[t], states[t]) for t in states),
        }

    def _hardest(self, target: str) -> Forecasts:
        """Under the first splitter. By default it holds out whole species, if there are any."""
        cells = self.cells[target]
        first = cells[cells["splitter"] == cells["splitter"].iloc[0]]
        return Forecasts.of(first, self.model.states[target])

    def _confusion(self, target: str) -> pd.DataFrame:
        """A line for each pair of an observed and a predicted state."""
        found, states = self._hardest(target), self.model.states[target]
        pairs = pd.MultiIndex.from_product(
            [[target], states, states], names=["trait", "observed", "predicted"]
        )
        counts = categories.confusion(found.observed, found.probabilities).ravel()
        return pd.DataFrame({"count": counts}, pairs).reset_index()

    def summary(self) -> dict[str, Any]:
        return {
            "state_model": self.model.label,
            "one_state_per_species": [t for t in self.task.targets if self.model.by_species[t]],
            "expected_brier_skill": self.over_the_gaps(self.accuracy["skill"]).to_dict(),
        }

    def refitting(self) -> Callable[[Tree], Fit]:
        return partial(_refit, self.model, self.task, self.options.seed)

    def judge(self, trait: str, case: str) -> dict[str, Any]:
        cells = self.cells[trait]
        line = {"skill": np.nan, "tested": cells["individual"][cells["case"] == case].nunique()}
        if case == MEASURED_INDIVIDUAL or (
            case == MEASURED_SPECIES and self.model.by_species[trait]
        ):
            return line | {"verdict": "known from other rows"}
        if line["tested"] < FEWEST_ERRORS:
            return line | {"verdict": UNKNOWN}
        found = Forecasts.of(like(cells, case), self.model.states[trait])
        scores, totals = found.scores(), np.bincount(found.observed, found.weights)
        return line | {
            "verdict": grade(scores["skill"], 0.6, 0.3, "the states' shares"),
            "skill": scores["skill"],
            "accuracy": scores["accuracy"],
            "accuracy_of_commonest": totals.max() / totals.sum(),
        }

    def in_words(self, line: Any) -> str:
        if np.isnan(line.skill):
            return ""
        return (
            f"Brier skill {line.skill:z.2f}; {line.accuracy:.0%} right, against "
            f"{line.accuracy_of_commonest:.0%} for the commonest state"
        )

    def describe(self, tables: Tables) -> tuple[list[Section], str]:
        forecasts = {target: self._hardest(target) for target in self.task.targets}
        methods = state_report.methods(self.task, self.model, self.schemes)
        return [state_report.section(self.model, forecasts, tables["metrics"])], methods


def _predict(
    model: StatePipeline, training: Training, seed: int, target: str
) -> categories.StatePrediction:
    return model.fit(training, seed).predict(None, target, training.copies.individuals)


def _refit(model: StatePipeline, training: Training, seed: int, tree: Tree) -> StateFit:
    placed = training.on(tree)
    return StateFit(placed, {t: _predict(model, placed, seed, t) for t in training.targets})
