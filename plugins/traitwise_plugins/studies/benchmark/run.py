"""The benchmark study: every model on the same cells of every task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Self

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, events, listing
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import Scheme, plan, usual_splitters
from traitwise_plugins.studies.benchmark import scoring
from traitwise_plugins.studies.benchmark.entrants import CATEGORIES, NUMBERS, Contest, Entrant
from traitwise_plugins.studies.benchmark.hiding import Hidden
from traitwise_plugins.studies.benchmark.options import BenchmarkOptions
from traitwise_plugins.studies.benchmark.ranking import Ranking
from traitwise_plugins.studies.benchmark.report import make_report
from traitwise_plugins.studies.benchmark.suite import TaskOptions, as_keys, read_suite


def run(options: BenchmarkOptions, context: Context) -> Result:
    entrants = [Entrant.of(spec, context) for spec in options.model]
    suite = read_suite(options, context)
    # A mistake in the last task is to be found before the first has run.
    posed, lines = {}, list[scoring.Line]()
    for name, task in suite.tasks.items():
        with _within(name, name, context):
            posed[name] = _Posed.of(task, entrants, context)
    context.note(*_absences([contest for each in posed.values() for contest in each.contests]))
    for number, (name, each) in enumerate(posed.items(), 1):
        with _within(name, f"Task {number} of {len(posed)}", context):
            lines += [{"task": name} | line for line in each.lines(context)]
    metrics = pd.DataFrame(lines, columns=scoring.COLUMNS.split())
    if metrics["relative_error"].isna().all():
        raise InputError(f"Nothing could be scored. {lines[0]['model']}: {lines[0]['error']}")
    recorded = {name: task.recorded_errors for name, task in suite.tasks.items()}
    rankings = [
        Ranking.of(predicts, own, recorded)
        for predicts, own in metrics.groupby("predicts", sort=False)
        if own["relative_error"].notna().any()
    ]
    parts = [ranking.tables() for ranking in rankings]
    tables = {name: pd.concat([p[name] for p in parts], ignore_index=True) for name in parts[0]}
    if hidden := {name: each.hidden.cells() for name, each in posed.items() if each.hidden}:
        tables["hidden"] = pd.concat(hidden, names=["task"]).droplevel(1).reset_index()
    summary = {"suite": suite.name, "tasks": list(suite.tasks), "simulated": suite.simulated}
    verdicts = [*(line for each in rankings for line in each.verdicts()), *_failures(metrics)]
    verdicts += ["The data of this suite is simulated."] * suite.simulated
    report = partial(make_report, suite, rankings, metrics)
    return Result({"metrics": metrics, **tables}, summary, verdicts, report)


@attrs.frozen
class _Posed:
    """A task that is ready to run: with its hidden cells, or else with each contest's folds."""

    contests: Sequence[Contest]
    hidden: Hidden | None
    schemes: Sequence[Sequence[Scheme]] = ()

    @classmethod
    def of(cls, options: TaskOptions, entrants: Sequence[Entrant], context: Context) -> Self:
        reading = Context(options, context.registry, used=context.used)
        tree = None if options.tree is None else reading.tree(options.tree)
        policy = "place" if options.hide else options.policy
        task = pose(options, reading, tree, policy, with_states=True)
        parts = zip((NUMBERS, CATEGORIES), task.split(), strict=True)
        found = [Contest.of(sort, part, entrants, reading) for sort, part in parts if part.targets]
        if options.recorded and len(found) > 1:
            raise InputError("a recorded error is of numbers or of categories; make two tasks.")
        if options.hide:
            return cls(found, Hidden.of(options, task))
        folds = [plan(c.task, options.splitter or usual_splitters(c.task), reading) for c in found]
        return cls(found, None, folds)

    def lines(self, context: Context) -> Iterator[scoring.Line]:
        if self.hidden:
            yield from self.hidden.lines(context, self.contests)
        for contest, schemes in zip(self.contests, self.schemes, strict=False):
            if contest.pipelines:
                yield from scoring.cross_validated(context, contest, schemes)


@contextmanager
def _within(task: str, place: str, context: Context) -> Iterator[None]:
    """Make progress, findings and errors say which task they are of."""
    outer, findings = events.listener(), []

    def listen(event: events.Event) -> None:
        if isinstance(event, events.Finding):
            findings.append(f"{task}: {as_keys(event.text)}")
        else:
            outer(attrs.evolve(event, label=place) if isinstance(event, events.Progress) else event)

    try:
        with events.listening(listen):
            yield
    except InputError as error:
        raise InputError(f"{task}: {as_keys(str(error))}", "suite") from None
    context.note(*findings)


def _absences(contests: Sequence[Contest]) -> Iterator[str]:
    if not any(contest.pipelines for contest in contests):
        raise InputError(
            f"No model predicts the suite's {contests[0].predicts}; try auto.", "model"
        )
    for each in contests:
        if each.absent:
            names = listing(each.absent)
            yield f"Not ranked for {each.predicts}, having no way to predict them: {names}."


def _failures(metrics: pd.DataFrame) -> Iterator[str]:
    unscored = metrics.query("status == 'ok' and relative_error.isna()")
    for task, rows in unscored.groupby("task", sort=False):
        yield f"In {task}, {listing(rows.trait.unique())} varied too little to be scored."
    for model, rows in metrics.query("status == 'failed'").groupby("model", sort=False):
        tasks = listing(rows.task.unique())
        yield f"{model} failed, and ranks last, in {tasks}: {rows.error.iloc[0]}"
