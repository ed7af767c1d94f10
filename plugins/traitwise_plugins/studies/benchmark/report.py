"""The report of ``benchmark``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import listing
from traitwise.report import Block, Plot, Report, Section, Table
from traitwise_plugins.studies.benchmark.entrants import CATEGORIES, NUMBERS
from traitwise_plugins.studies.benchmark.ranking import Ranking
from traitwise_plugins.studies.benchmark.scoring import LEVEL
from traitwise_plugins.studies.benchmark.suite import Suite
from traitwise_plugins.studies.drawing.charts import Chart, panel
from traitwise_plugins.studies.drawing.colours import look
from traitwise_plugins.studies.drawing.rows import named_rows
from traitwise_plugins.studies.drawing.sketch import FAINT, Look, shortened

#: Worse errors are drawn at this edge, so that they do not squeeze the rest.
_CEILING = 2.0
_CAPTIONS = {
    NUMBERS: "Relative error is the RMSE over that of guessing the mean. Coverage is that of "
    f"{LEVEL:.0%} intervals.",
    CATEGORIES: "Relative error is the Brier score over that of guessing the states' shares. "
    "Confidence, the mean probability of the likeliest state, should be near the accuracy.",
}


def make_report(suite: Suite, rankings: Sequence[Ranking], metrics: pd.DataFrame) -> Report:
    sections = [
        Section(f"Ranking for {each.predicts}", _blocks(each, f"_{each.predicts}" * bool(at)))
        for at, each in enumerate(rankings)
    ]
    lines = Table(metrics.dropna(axis=1, how="all"), "Every trait and splitter of every task.")
    sections.append(Section("All scores", [lines]))
    return Report(f"Benchmark: {suite.name}", sections, _methods(suite, rankings, metrics))


def _blocks(ranking: Ranking, suffix: str) -> list[Block]:
    best_first = dict.fromkeys([*ranking.ranks["model"], *ranking.errors])
    looks = {model: look(at) for at, model in enumerate(best_first)}
    ranks = ranking.ranks.dropna(axis=1, how="all").rename(columns=lambda c: c.replace("_", " "))
    caption = f"Rank 1 is best. {_CAPTIONS[ranking.predicts]} Seconds are those of the median task."
    blocks: list[Block] = [
        Table(ranks, caption),
        Plot(
            f"error_and_time{suffix}",
            _error_against_time(ranking.ranks.dropna(subset="seconds"), looks),
            "Lower is more accurate, and further left is faster.",
        ),
        Plot(
            f"tasks{suffix}",
            _by_task(ranking.errors, looks),
            f"Each task's mean over its traits and splitters, cut off at {_CEILING:g}.",
        ),
    ]
    ahead = ranking.ratios[ranking.ratios["ratio"] <= 1]
    pairs = Table(ahead, "The model's error over the other's, with its 95% interval.")
    return [*blocks, pairs] if len(ahead) else blocks


def _error_against_time(ranks: pd.DataFrame, looks: dict[str, Look]) -> str:
    points = np.column_stack([ranks.seconds.clip(1e-3), ranks.relative_error.clip(0, _CEILING)])
    # On narrow axes, trifling differences would look large.
    chart = Chart.around(*panel(320), [*points * (0.7, 0), *points * (1.4, 1)], log_x=True)
    for model, point in zip(ranks.model, points, strict=True):
        chart.dots(point, looks[model][0], 9, looks[model][1])
    chart.axes("Processor seconds for the median task", "Mean relative error")
    chart.sketch.legend({shortened(model, 80): looks[model] for model in ranks.model})
    return chart.sketch.svg()


def _by_task(errors: pd.DataFrame, looks: dict[str, Look]) -> str:
    errors, rows = errors.clip(0, _CEILING), np.arange(len(errors))
    sketch, box = panel(56 + min(20 + 3 * len(looks), 60) * len(errors))
    shown = [0, 1, errors.max(axis=None)]
    chart = named_rows(sketch, box, list(errors.index), shown, "Relative error")
    between = chart.y(rows[1:] - 0.5)
    sketch.lines(chart.x.start, between, chart.x.stop, between, FAINT, 0.6)
    chart.rule(x=1)
    for place, (model, (colour, marker)) in enumerate(looks.items()):
        staggered = rows + 0.7 * ((place + 0.5) / len(looks) - 0.5)
        chart.dots(np.column_stack([errors[model], staggered]), colour, 7, marker)
    sketch.legend({shortened(model, 80): own for model, own in looks.items()})
    return sketch.svg()


def _methods(suite: Suite, rankings: Sequence[Ranking], metrics: pd.DataFrame) -> str:
    hides = [bool(task.hide) for task in suite.tasks.values()]
    recorded = dict.fromkeys(name for task in suite.tasks.values() for name in task.recorded_errors)
    sorts, kind = [each.predicts for each in rankings], "simulated " * suite.simulated
    sentences = [
        f"We compared {listing(metrics['model'].unique(), 50)} on {len(hides)} {kind}prediction "
        f"tasks (the suite “{suite.name}”)."
    ]
    if not all(hides):
        sentences += [
            "In a cross-validated task all models had the same folds, every fitted step was "
            "refitted in each, and held-out cells were given the patterns of the real gaps.",
            "A number's error was the RMSE of the pooled predictions over that of the training "
            f"mean, and each {LEVEL:.0%} interval was calibrated on the errors of other folds."
            * (NUMBERS in sorts),
        ]
    if any(hides):
        sentences += [
            "In a task with hidden cells, the targets of a fixed quarter of the rows or species "
            "were removed, and each model filled them from the rest of the table.",
            "A number's error there was the RMSE over the standard deviation of the hidden values."
            * (NUMBERS in sorts),
        ]
    sentences += [
        "A category's error was the Brier score over that of the states' shares in training."
        * (CATEGORIES in sorts),
        f"The errors of {listing(recorded, 50)} are as the suite records them." * bool(recorded),
        "Errors were averaged within each task, and the 95% intervals of their ranks and log "
        "ratios are Student's across tasks.",
    ]
    return " ".join(filter(None, sentences))
