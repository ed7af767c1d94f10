"""The benchmark study: every model on the same folds of every task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, events, listing
from traitwise_methods import learning
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline, distinct
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import plan, usual_splitters
from traitwise_plugins.evaluation.validation import validate
from traitwise_plugins.studies.benchmark import scoring
from traitwise_plugins.studies.benchmark.options import BenchmarkOptions
from traitwise_plugins.studies.benchmark.suite import Suite, TaskOptions, read_suite

if TYPE_CHECKING:
    from traitwise.report import Report


def run(options: BenchmarkOptions, context: Context) -> Result:
    models = distinct(_pipeline(spec, context) for spec in options.model)
    suite = read_suite(options, context)
    lines = []
    for number, (name, task) in enumerate(suite.tasks.items(), 1):
        with _within(name, f"Task {number} of {len(suite.tasks)}", context):
            lines += [{"task": name} | line for line in _score(task, models, context)]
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


def _pipeline(spec: object, context: Context) -> Pipeline:
    """A model as a label writes it: ``ridge + knn + phylo-eigenvectors``."""
    model, *steps = spec.split(" + ") if isinstance(spec, str) else [spec]
    imputers = {entry.component.name for entry in context.registry.entries("imputer")}
    imputer = steps.pop(0) if steps and steps[0].partition("(")[0].strip() in imputers else None
    return choose_pipeline(context, model, imputer, steps)


def _score(
    options: TaskOptions, models: Sequence[Pipeline], context: Context
) -> list[dict[str, object]]:
    reading = Context(options, context.registry, used=context.used)
    tree = None if options.tree is None else reading.tree(options.tree)
    task = pose(options, reading, tree, options.drop_unmatched)
    schemes = plan(task, options.splitter or usual_splitters(task), reading)
    held_out = validate(context, task, models, schemes).held_out
    return [line for each in held_out for line in scoring.lines(each, models)]


@contextmanager
def _within(task: str, place: str, context: Context) -> Iterator[None]:
    """Make progress, findings and errors say which task they are of."""
    outer, findings = events.listener(), []

    def listen(event: events.Event) -> None:
        if isinstance(event, events.Finding):
            findings.append(f"{task}: {event.text}")
        else:
            outer(attrs.evolve(event, label=place) if isinstance(event, events.Progress) else event)

    try:
        with events.listening(listen):
            yield
    except InputError as error:
        raise InputError(f"{task}: {error}", "suite") from None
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
    is_clear = len(own) and (own["upper"] < 1).all()
    standing = "is clearly ahead of" if is_clear else "is not clearly ahead of"
    yield (
        f"{first.model} has the best mean rank {over} ({first.mean_rank:.2f}), and {standing} "
        "every other model."
    )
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
