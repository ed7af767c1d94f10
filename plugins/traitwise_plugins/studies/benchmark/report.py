"""The report of ``benchmark``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from traitwise import listing
from traitwise.report import COLOURS, GREY, Plot, Report, Section, Table, log_axis, panels, themed
from traitwise_plugins.studies.benchmark.scoring import LEVEL
from traitwise_plugins.studies.benchmark.suite import Suite

_MARKERS = "osD^vP"


def make_report(suite: Suite, tables: Mapping[str, pd.DataFrame]) -> Report:
    metrics, ranks = tables["metrics"], tables["ranks"]
    with themed():
        trade_off, by_task = _error_against_time(ranks), _tasks(metrics, ranks["model"].tolist())
    ranking: list[Table | Plot] = [
        Table(
            ranks,
            "Rank 1 is best. Relative error is the RMSE over that of the training mean. "
            f"Coverage is that of {LEVEL:.0%} intervals. Seconds are those of the median task.",
        ),
        Plot("error_and_time", trade_off, "Lower is more accurate, and further left is faster."),
        Table(tables["ratios"], "A ratio below 1 favours the model over the other; 95% intervals."),
    ]
    tasks: list[Table | Plot] = [
        Plot(
            "tasks",
            by_task,
            "Each task's geometric mean; 1 is the error of the training mean.",
        ),
        Table(metrics.dropna(axis=1, how="all"), "Every trait and splitter of every task."),
    ]
    kind = "simulated prediction tasks" if suite.simulated else "prediction tasks"
    methods = (
        f"We compared {listing(ranks['model'], 50)} on {len(suite.tasks)} {kind} (the suite "
        f"“{suite.name}”). Within a task, all models had the same cross-validation folds, every "
        "fitted step was refitted in each, and held-out cells were given the patterns of the "
        "table's real gaps. Error was the RMSE of pooled held-out predictions over that of the "
        "training mean. Ranks and log ratios of error were averaged within each task, and their "
        f"95% intervals are Student's across tasks. Each {LEVEL:.0%} prediction interval was "
        "calibrated on the errors of other folds."
    )
    sections = [Section("Ranking", ranking), Section("Tasks", tasks)]
    return Report(f"Benchmark: {suite.name}", sections, methods)


def _style(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place % len(COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}


def _error_against_time(ranks: pd.DataFrame) -> Figure:
    figure, [axes] = panels(width=7, height=3.2)
    for place, line in enumerate(ranks.itertuples()):
        seconds = np.maximum(line.seconds, 1e-3)
        axes.plot(seconds, line.relative_error, linestyle="", label=line.model, **_style(place))
    log_axis(axes, "x")
    axes.set(xlabel="processor seconds for a task (median)", ylabel="relative error (mean)")
    axes.margins(0.15)
    figure.legend(loc="outside right upper")
    return figure


def _geometric_mean(errors: pd.Series) -> float:
    """As in the ratios, so that a task's winner is the same in both."""
    return float(np.exp(np.log(errors.clip(lower=1e-12)).mean()))


def _tasks(metrics: pd.DataFrame, models: list[str]) -> Figure:
    errors = metrics.pivot_table("relative_error", "task", "model", _geometric_mean, sort=False)
    figure, [axes] = panels(height=1.1 + 0.3 * len(errors))
    for place, model in enumerate(models):
        if model in errors:
            rows = np.arange(len(errors)) + 0.5 * ((place + 0.5) / len(models) - 0.5)
            axes.plot(
                errors[model], rows, linestyle="", markersize=4.5, label=model, **_style(place)
            )
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set_yticks(np.arange(len(errors)), errors.index)
    axes.set_yticks(np.arange(len(errors) + 1) - 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color="#e2e6ea")
    axes.set(xlabel="relative error", ylim=(len(errors) - 0.5, -0.5))
    axes.set_xlim(0, min(axes.get_xlim()[1], 2))
    figure.legend(loc="outside right upper")
    return figure
