"""The benchmark study: every model on the same folds of every task."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, events, listing
from traitwise_methods import learning
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline, distinct
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import Scheme, plan, usual_splitters
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import validate
from traitwise_plugins.studies.benchmark import scoring
from traitwise_plugins.studies.benchmark.options import BenchmarkOptions
from traitwise_plugins.studies.benchmark.suite import Suite, TaskOptions, as_keys, read_suite

if TYPE_CHECKING:
    from traitwise.report import Report

_PLUS = re.compile(r"\s*\+\s*(?![^(]*\))")


def run(options: BenchmarkOptions, context: Context) -> Result:
    models = distinct(_pipeline(spec, context) for spec in options.model)
    suite = read_suite(options, context)
    # A mistake in the last task is to be found before the first has run.
    posed, lines = {}, []
    for name, task in suite.tasks.items():
        with _within(name, name, context):
            posed[name] = _pose(task, context)
    for number, name in enumerate(suite.tasks, 1):
        with _within(name, f"Task {number} of {len(suite.tasks)}", context):
            problem, schemes = posed.pop(name)
            for held_out in validate(context, problem, models, schemes).held_out:
                lines += [{"task": name} | line for line in scoring.lines(held_out, models)]
    metrics = pd.DataFrame(lines, columns=scoring.COLUMNS)
    if metrics["relative_error"].isna().all():
        raise InputError(f"Nothing could be scored. {models[0].label}: {metrics['error'][0]}")
    errors = metrics.pivot(index=["task", "trait", "splitter"], columns="model")["relative_error"]
    errors = errors[[model.label for model in models]].astype(float).dropna(how="all")
    ranks = learning.mean_ranks(errors).join(_by_model(metrics), on="model")
    ratios = learning.paired_ratios(errors)
    tables = {"metrics": metrics, "ranks": ranks, "ratios": ratios}
    summary = {"suite": suite.name, "tasks": list(suite.tasks), "simulated": suite.simulated}
    verdicts = [*_verdicts(ranks, ratios, len(suite.tasks)), *_failures(metrics)]
    verdicts += ["The data of this suite is simulated."] * suite.simulated
    return Result(tables, summary, verdicts, partial(_report, suite, tables))


def _pipeline(spec: Any, context: Context) -> Pipeline:
    """A model as a label writes it: ``ridge + knn + phylo-eigenvectors``."""
    model, *steps = _PLUS.split(spec) if isinstance(spec, str) else [spec]
    if (asked := context.registry.choose("model", model)).role == "classifier":
        raise InputError(f"{asked.label} predicts categories; compare scores those.", "model")
    imputers = {entry.component.name for entry in context.registry.entries("imputer")}
    imputer = steps.pop(0) if steps and steps[0].partition("(")[0].strip() in imputers else None
    return choose_pipeline(context, model, imputer, steps)


def _pose(options: TaskOptions, context: Context) -> tuple[Task, Sequence[Scheme]]:
    reading = Context(options, context.registry, used=context.used)
    tree = None if options.tree is None else reading.tree(options.tree)
    task = pose(options, reading, tree, options.policy)
    return task, plan(task, options.splitter or usual_splitters(task), reading)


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


def _by_model(metrics: pd.DataFrame) -> pd.DataFrame:
    """Each task counts once. The median time is spared the first task's loading of code."""
    tasks = metrics.groupby(["model", "task"])
    worked = metrics.query("status == 'ok'").groupby(["model", "task"])
    means = worked[["relative_error", "coverage"]].mean().groupby("model").mean()
    failed = tasks["status"].agg(lambda statuses: (statuses != "ok").any())
    seconds = worked["seconds"].sum().groupby("model").median()
    return pd.concat([means, seconds, failed.groupby("model").sum().rename("failed_tasks")], axis=1)


def _verdicts(ranks: pd.DataFrame, ratios: pd.DataFrame, tasks: int) -> Iterator[str]:
    first, over = ranks.iloc[0], f"over {tasks} task{'s' * (tasks > 1)}"
    if len(ranks) == 1:
        yield f"{first.model} has {first.relative_error:.2f} of the training mean's error {over}."
        return
    own = ratios[(ratios["model"] == first.model) & (ratios["tasks"] > 0)].sort_values("ratio")
    close = own["other"][~(own["upper"] < 1)].tolist() if len(own) else ranks["model"][1:]
    standing = (
        f"but is not clearly ahead of {listing(close)}"
        if len(close)
        else "and is clearly ahead of every other model"
    )
    yield f"{first.model} has the best mean rank {over} ({first.mean_rank:.2f}), {standing}."
    for pair in own[::-1].itertuples():
        interval = f" (95% interval {pair.lower:.2f} to {pair.upper:.2f})" * (pair.tasks > 1)
        yield (
            f"Its error is {pair.ratio:.2f} of {pair.other}'s{interval}, and lower in "
            f"{pair.wins} of {pair.tasks}."
        )


def _failures(metrics: pd.DataFrame) -> Iterator[str]:
    for model, rows in metrics.query("status == 'failed'").groupby("model", sort=False):
        tasks = listing(rows.task.unique())
        yield f"{model} failed, and ranks last, in {tasks}: {rows.error.iloc[0]}"


def _report(suite: Suite, tables: dict[str, pd.DataFrame]) -> "Report":
    from traitwise_plugins.studies.benchmark.report import make_report

    return make_report(suite, tables)
