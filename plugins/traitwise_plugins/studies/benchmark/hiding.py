"""A task that hides fixed cells and gives the table to ``predict``, as another program can be."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeVar

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, TraitTable, declared, listing, load
from traitwise.validation import scores
from traitwise_plugins.evaluation.schemes import describe_error
from traitwise_plugins.evaluation.states import Forecasts
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.benchmark import scoring
from traitwise_plugins.studies.benchmark.entrants import NUMBERS, Contest, Entrant
from traitwise_plugins.studies.benchmark.suite import TaskOptions

T = TypeVar("T")
R = TypeVar("R")
Tables = Mapping[str, pd.DataFrame]


@attrs.frozen(eq=False)
class Hidden:
    """A table with a quarter of its answers taken out.

    Attributes:
        answers: The targets of the rows that are scored, indexed by position from 0.
        logged: The targets that are scored on the log scale.
    """

    options: TaskOptions
    task: Task
    table: TraitTable
    answers: pd.DataFrame
    logged: Sequence[str]

    @classmethod
    def of(cls, options: TaskOptions, task: Task) -> Self:
        """The rule is a hash, so that any language and any release choose the same rows."""
        frame, species = task.table.frame, task.table.species
        if options.hide == "species" and species is None:
            raise InputError('hide = "species" needs a species column; name it, or hide "rows".')
        keys = species if species and options.hide == "species" else range(len(frame))
        digests = (hashlib.sha256(f"{options.hide_seed}:{key}".encode()).digest() for key in keys)
        scored = np.array([digest[0] < 64 for digest in digests])
        # A copy of a scored individual would give its answers away.
        emptied = np.isin(task.copies.individuals, task.copies.individuals[scored])
        # A code, such as a zero among sizes, is no measurement.
        is_measured = task.copies.table[task.targets].notna().to_numpy()
        answers, shown = frame[task.targets].where(is_measured)[scored], frame.copy()
        shown.loc[emptied, task.targets] = np.nan
        if few := [t for t in task.targets if min(answers[t].count(), shown[t].count()) < 2]:
            raise InputError(f"too few values of {listing(few)} to hide a quarter; leave hide out.")
        logged = [task.table.column(name) for name in options.log]
        table = attrs.evolve(task.table, frame=shown)
        return cls(options, task, table, answers.set_axis(np.flatnonzero(scored)), logged)

    def cells(self) -> pd.DataFrame:
        """The row, from 1, and the trait of each cell that is scored."""
        rows, columns = np.nonzero(self.answers.notna())
        return pd.DataFrame(
            {"row": self.answers.index[rows] + 1, "trait": self.answers.columns[columns]}
        )

    def lines(self, context: Context, contests: Sequence[Contest]) -> Iterator[scoring.Line]:
        """Each model's scores for each target."""
        done: dict[int, tuple[Tables | str, float]] = {}
        for contest in contests:
            score = self._number_scores if contest.predicts == NUMBERS else self._state_scores
            for entrant, model in zip(contest.entrants, contest.pipelines, strict=True):
                if id(entrant) not in done:
                    done[id(entrant)] = self._predict(context, entrant)
                found, seconds = done[id(entrant)]
                for trait in contest.task.targets:
                    line = {
                        "trait": trait,
                        "predicts": contest.predicts,
                        "splitter": f"hidden {self.options.hide}",
                        "model": model.label,
                        "seconds": seconds / len(self.task.targets),
                    }
                    if isinstance(found, str):
                        yield line | scoring.failure(found)
                    else:
                        yield line | scoring.success(score(found, trait))

    def _predict(self, context: Context, entrant: Entrant) -> tuple[Tables | str, float]:
        """The tables of ``predict``, or why it failed; and the processor time of its fits."""
        study: Any = context.registry.find("study", "predict").component
        names = {field.name for field in declared(load(study.options))}
        given = {n: v for n, v in attrs.asdict(self.options, recurse=False).items() if n in names}
        given |= {"table": self.table, "targets": self.task.targets, "level": scoring.LEVEL}
        options = load(study.options)(**given | attrs.asdict(entrant, recurse=False))
        inner = _Within(options, context.registry, outer=context)
        try:
            return load(study.factory)(options, inner).tables, inner.seconds
        except Exception as error:
            return describe_error(error), inner.seconds

    def _number_scores(self, found: Tables, trait: str) -> scoring.Line:
        truth, cells = self.answers[trait].dropna(), found["predictions"]
        cells = cells[cells["trait"] == trait].set_index("row").reindex(truth.index + 1)
        estimates = cells["unrounded"].fillna(cells["estimate"])
        values = np.array([truth, estimates, cells["lower"], cells["upper"]], float)
        baseline = self.table.frame[trait].dropna().to_numpy()
        if is_logged := trait in self.logged:
            values, baseline = np.log(values), np.log(baseline)
        observed, predicted, lower, upper = values
        own = scores(observed, predicted, np.full(len(truth), baseline.mean()))
        return own | {
            "scale": "log" if is_logged else "raw",
            "relative_error": own["rmse"] / (observed.std(ddof=1) or np.nan),
            "coverage": np.mean((lower <= observed) & (observed <= upper)),
            "width": np.mean(upper - lower),
        }

    def _state_scores(self, found: Tables, trait: str) -> scoring.Line:
        kind, cells = self.task.kinds[trait], found["probabilities"]
        truth, states = kind.encode(self.answers[trait]).dropna(), pd.Index(kind.states)
        chances = cells[cells["trait"] == trait].pivot(index="row", columns="state")["probability"]
        chances = chances.reindex(index=truth.index + 1, columns=states, fill_value=0.0)
        shares = kind.encode(self.table.frame[trait]).value_counts(normalize=True)
        shares = np.tile(shares.reindex(states, fill_value=0.0), (len(truth), 1))
        observed, weights = states.get_indexer(truth), np.ones(len(truth))
        forecasts = Forecasts(observed, chances.to_numpy(), shares, weights)
        return {"scale": kind.scale, **scoring.forecast_scores(forecasts)}


@attrs.define
class _Within(Context):
    """Runs a study's folds as the benchmark's own, so that they share its workers and resume."""

    outer: Context = attrs.field(kw_only=True)
    seconds: float = 0

    def note(self, *findings: str) -> None:
        """The benchmark has read the whole table, and said what it found."""

    def run_folds(self, work: Callable[[T], R], tasks: Sequence[T], label: str) -> list[R]:
        done = self.outer.run_folds(partial(_timed, work), tasks, label)
        self.seconds += sum(seconds for _, seconds in done)
        return [result for result, _ in done]


def _timed(work: Callable[[T], R], task: T) -> tuple[R, float]:
    start = time.thread_time()
    return work(task), time.thread_time() - start
