"""The numeric targets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, Ints, Tree
from traitwise.report import Section
from traitwise_methods import imputation
from traitwise_methods.imputation import Calibrator, Completion, Learnt
from traitwise_methods.imputation.calibration import Calibrations, like
from traitwise_methods.imputation.estimates import gap_spreads
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.like_the_gaps import cells_like_the_gaps, like_the_gaps
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline
from traitwise_plugins.evaluation.schemes import plan
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.predict import number_report
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.part import UNKNOWN, Fit, Part, Tables, grade, tested_cases

#: Predictors are shuffled in the first fold, and in the second too if it tests fewer rows.
_ENOUGH_SHUFFLED = 60


@attrs.frozen(eq=False)
class NumberFit:
    """A model of the whole table, what it makes of the gaps, and how far to trust that."""

    completer: Completer
    completion: Completion
    calibrator: Calibrator

    def draw(self, tables: Sequence[pd.DataFrame], seed: list[int]) -> list[pd.DataFrame]:
        """The model's own draws, whose parameters differ from one to the next, if it has them."""
        rng, targets = np.random.default_rng(seed), self.calibrator.training.targets
        stream = self.completer.draws(targets, rng) or self.calibrated_draws(rng)
        drawn = zip(tables, list(islice(stream, len(tables))), strict=True)
        return [imputation.drawn_table(self.calibrator, *each, rng) for each in drawn]

    def calibrated_draws(self, rng: np.random.Generator) -> Iterator[Floats]:
        errors = self.completer.errors(self.calibrator.training.targets, rng)
        return imputation.calibrated_draws(self.calibrator, self.completion, errors, rng)


@attrs.frozen(eq=False, slots=False)
class Numbers(Part):
    """Each gap gets an estimate, and an interval from the held-out errors.

    Attributes:
        held_out: The predictions of the model and its baselines, a line each.
        shuffled: The errors with each predictor shuffled, in the folds where that was tried.
    """

    fit: NumberFit
    held_out: pd.DataFrame
    shuffled: Sequence[Floats]
    learnt: Learnt

    @classmethod
    def learn(cls, task: Task, options: PredictOptions, context: Context) -> Self:
        model = choose_pipeline(context, options.model, options.imputer, options.transform)
        baseline = attrs.evolve(Pipeline.of(context.registry, "stepwise"), label="ols")
        models = [model] if model.label == baseline.label else [model, baseline]
        schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)

        everything = Fold.of(np.arange(len(task.data)), np.arange(0), len(task.data))
        folds = schemes[0].folds
        to_shuffle = folds[: 1 if folds and len(folds[0].tested) >= _ENOUGH_SHUFFLED else 2]
        inspect = partial(_inspect, task, options.seed)
        validation = validate(context, task, models, schemes, inspect, [everything, *to_shuffle])
        (completer, completion, learnt), *shuffled = validation.inspections

        cells = cells_like_the_gaps(task, model.label, validation.held_out)
        calibrations = {trait: imputation.calibrate(own) for trait, own in cells.items()}
        fit = NumberFit(completer, completion, Calibrator(task, calibrations, options.level))
        held_out = _lines(models, validation.held_out)
        return cls(task, options, schemes, cells, model, fit, held_out, shuffled, learnt)

    @property
    def calibrations(self) -> Calibrations:
        return self.fit.calibrator.calibrations

    def fill(self, tables: Tables) -> Tables:
        predictions = self.fit.calibrator.predictions(self.task.copies, self.fit.completion)
        return imputation.with_numbers(tables, self.task, predictions)

    def tables(self) -> Tables:
        fit, (metrics, by_species) = self.fit, self._scores()
        draws = fit.calibrated_draws(np.random.default_rng(self.options.seed))
        means = imputation.species_means(fit.calibrator, fit.completion, draws, self.learnt.noise)
        own = self.held_out[self.held_out["model"] == self.model.label]
        return {
            "accuracy": self.accuracy,
            "metrics": metrics,
            "species_means": means,
            "species_metrics": by_species,
            "held_out": own.drop(columns=["model", "spread", "alone"], errors="ignore"),
            "importance": imputation.shuffling_costs(self.task, self.shuffled),
            **self.learnt.tables,
        }

    def _scores(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A line for each target, splitter and model; and the chosen model's for each species."""
        groups = dict(iter(self.held_out.groupby(["trait", "splitter", "model"])))
        splitters, models = (self.held_out[column].unique() for column in ("splitter", "model"))
        pooled, by_species = [], []
        for trait, splitter, model in product(self.task.targets, splitters, models):
            if (cells := groups.get((trait, splitter, model))) is None:
                continue
            names = {"splitter": splitter, "model": model, "trait": trait}
            names["scale"] = self.task.scale(trait)
            overall, own = imputation.scores_by_species(self.task, trait, cells)
            pooled.append(names | overall | {"case": tested_cases(cells)})
            if model == self.model.label:
                by_species.append(pd.DataFrame({**names, **own}))
        return pd.DataFrame(pooled), pd.concat(by_species)

    def summary(self) -> dict[str, Any]:
        squares = self.over_the_gaps(self.accuracy["expected_rmse"] ** 2)
        return {"expected_rmse": squares.pow(0.5).to_dict()}

    def refitting(self) -> Callable[[Tree], Fit]:
        return partial(_refit, self.model, self.fit.calibrator, self.options.seed)

    def judge(self, trait: str, case: str) -> dict[str, Any]:
        task, column, cells = (
            self.task,
            self.task.targets.index(trait),
            like(self.cells[trait], case),
        )
        gaps, spreads = gap_spreads(task.copies, trait, self.fit.completion.spreads[:, column])
        spreads = spreads[task.cases[task.copies.individuals[gaps], column] == case]
        scores = imputation.expected_error(cells, spreads, task.kinds[trait])
        # A training mean can be far off under a buffer, so skill alone would flatter.
        verdict = grade(min(scores["r2"], scores.pop("skill")), 0.8, 0.5, "the mean")
        line = {"tested": cells["individual"].nunique(), **scores, "verdict": verdict}
        if not self.calibrations[trait][case].validated:
            line |= {"r2": np.nan, "typical_error": np.nan, "verdict": UNKNOWN}
        return line

    def in_words(self, line: Any) -> str:
        if np.isnan(line.r2):
            return ""
        r2, error = f"{line.r2:.3f}" if line.r2 >= 0.995 else f"{line.r2:z.2f}", line.typical_error
        if self.task.scale(line.trait) != "log":
            off = f"{error:.3g} {self.task.table.units.get(line.trait, '')}".strip()
        elif error >= 1:
            off = f"a factor of {1 + error:,.1f}"
        else:
            off = f"{error:.0%}" if error >= 0.01 else f"{error:.2%}"
        return f"R² {r2}, typically off by {off}"

    def describe(self, tables: Tables) -> tuple[list[Section], str]:
        return number_report.sections(self, tables), number_report.methods(self)


def _inspect(task: Task, seed: int, fitted: Completer, tested: Ints) -> Any:
    """Of a fold's fit, what matters to it; of the whole table's, all that the outputs need."""
    if len(tested):
        return imputation.shuffled_errors(task, seed, fitted.complete, tested)
    return fitted, fitted.complete(None, task.targets), imputation.learn(task)


def _lines(models: Sequence[Pipeline], held_out: Sequence[HeldOut]) -> pd.DataFrame:
    """Every fold's cells, with the training mean as one more model."""
    cells = pd.concat(each.frame(at, models[at].label) for each in held_out for at in each.answers)
    own = cells[(cells["model"] == models[0].label) & (models[0].label != "mean")]
    mean = own.assign(model="mean", predicted=own["baseline"])
    return pd.concat([cells, mean], ignore_index=True)


def _refit(model: Pipeline, calibrator: Calibrator, seed: int, tree: Tree) -> NumberFit:
    completer = model.fit(calibrator.training.on(tree), seed)
    return NumberFit(completer, completer.complete(None, calibrator.training.targets), calibrator)
