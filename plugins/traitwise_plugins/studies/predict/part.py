"""What ``predict`` does alike for numeric and for categorical targets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Tree
from traitwise.report import Section
from traitwise_methods.imputation.calibration import LEAST_SKILL, Calibrations
from traitwise_methods.imputation.training import CASES
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict.options import PredictOptions

Tables = dict[str, pd.DataFrame]
UNKNOWN = "accuracy unknown"


class Fit(Protocol):
    """A model that is fitted to the whole table, on one tree."""

    def draw(self, tables: Sequence[pd.DataFrame], seed: list[int]) -> list[pd.DataFrame]:
        """Each table with a draw of its own in the gaps of the model's targets."""


@attrs.frozen(eq=False, slots=False)
class Part(ABC):
    """The targets that one model predicts, validated and fitted.

    Attributes:
        task: With only those targets.
        cells: By target, its held-out cells, weighted to resemble the real gaps.
    """

    task: Task
    options: PredictOptions
    schemes: Sequence[Scheme]
    cells: Mapping[str, pd.DataFrame]
    model: Pipeline
    fit: Fit

    @classmethod
    @abstractmethod
    def learn(cls, task: Task, options: PredictOptions, context: Context) -> Self:
        """Run the folds, and fit the whole table."""

    @abstractmethod
    def fill(self, tables: Tables) -> Tables:
        """``filled``, ``predictions`` and any ``probabilities``, with these targets added."""

    @abstractmethod
    def tables(self) -> Tables:
        """Its other tables, starting with `accuracy`."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Its entries of ``summary.json``."""

    @abstractmethod
    def refitting(self) -> Callable[[Tree], Fit]:
        """What a worker needs to fit the model on another tree."""

    @abstractmethod
    def judge(self, trait: str, case: str) -> dict[str, Any]:
        """The scores and ``verdict`` for one kind of gap in a target."""

    @abstractmethod
    def in_words(self, line: Any) -> str:
        """The scores in a line of `accuracy`; nothing if it has none."""

    @abstractmethod
    def describe(self, tables: Tables) -> tuple[list[Section], str]:
        """Its sections of the report, and its methods."""

    @property
    def calibrations(self) -> Calibrations:
        """What a model file must keep of the validation."""
        return {}

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A line for each target and kind of its gaps or, if it has none, of its held-out cells."""
        copies, lines = self.task.copies, []
        for trait, cases in zip(self.task.targets, self.task.cases.T, strict=True):
            gaps = cases[copies.individuals[copies.table[trait].isna()]]
            present = set(gaps if len(gaps) else self.cells[trait]["case"])
            lines += [
                {"trait": trait, "case": case, "gaps": int(np.sum(gaps == case))}
                | self.judge(trait, case)
                for case in CASES
                if case in present
            ]
        return pd.DataFrame(lines)

    def over_the_gaps(self, scores: pd.Series) -> pd.Series:
        """For each target, the mean over its gaps of a score that each line of `accuracy` has."""
        weights, traits = self.accuracy["gaps"].clip(lower=1), self.accuracy["trait"]
        sums = (weights * scores).groupby(traits, sort=False).sum(min_count=1)
        return sums / (weights * scores.notna()).groupby(traits, sort=False).sum()


def grade(score: float, well: float, fairly: float, baseline: str) -> str:
    """A score in words, given the least for each of the two best grades."""
    grades = {well: "well", fairly: "fairly", LEAST_SKILL: "poorly"}
    earned = (f"predicted {words}" for least, words in grades.items() if score >= least)
    return next(earned, f"no better than {baseline}")


def tested_cases(cells: pd.DataFrame) -> str:
    """The kinds of gap that some held-out cells stand for."""
    return " and ".join(sorted(cells["case"].unique()))
