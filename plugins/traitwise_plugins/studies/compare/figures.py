"""The leaderboard and the transferability curve."""

import numpy as np
import pandas as pd

from traitwise.report import COLOURS, Plot
from traitwise_plugins.studies.compare.verdicts import SCORES, best_first, clear_leaders
from traitwise_plugins.studies.drawing.charts import MARGIN, Chart
from traitwise_plugins.studies.drawing.colours import look
from traitwise_plugins.studies.drawing.rows import intervals, row_panels, rows_in
from traitwise_plugins.studies.drawing.sketch import Look, Sketch, shortened

_MOST_PANELS, _MOST_MODELS = 24, 30
#: Worse scores are drawn at this edge, so that they do not squeeze the rest.
_FLOOR = -1.0


def leaderboard(name: str, scored: pd.DataFrame, differences: pd.DataFrame, score: str) -> Plot:
    """Each model's score in its interval, with a panel for each trait and splitter."""
    models, leaders = best_first(scored, score)[:_MOST_MODELS], clear_leaders(differences, score)
    groups = list(scored.groupby(["trait", "splitter"], sort=False))[:_MOST_PANELS]
    sketch, columns = Sketch(), 3 if scored.splitter.nunique() % 3 == 0 else 2
    boxes = row_panels(sketch, [titles for titles, _ in groups], models, columns)
    for box, (titles, rows) in zip(boxes, groups, strict=True):
        ranges = rows.set_index("model")[[score, f"{score}_lower", f"{score}_upper"]]
        ranges = ranges.reindex(models).clip(_FLOOR)
        chart = rows_in(sketch, box, len(models), ranges, f"Held-out {SCORES[score]}")
        chart.rule(x=0)
        intervals(chart, ranges, [COLOURS[model == leaders.get(titles)] for model in models])
    caption = (
        f"Pooled predictive {SCORES[score]} with its 95% interval, cut off at {_FLOOR:g}. Each "
        "panel has its own scale. A model is orange only if it is clearly ahead of every other. "
        "Where clades are held out, each is one test, so a few large ones give wide intervals."
    )
    return Plot(name, sketch.svg(), caption + _left_out(scored))


def transferability(buffered: pd.DataFrame) -> Plot:
    """R² against the width of the buffer, beside each buffer's control."""
    traits, models = list(buffered.trait.unique()[:_MOST_PANELS]), best_first(buffered, "r2")
    looks = {model: look(at) for at, model in enumerate(models[:_MOST_MODELS])}
    # Without a buffer nothing is excluded, so the control starts where the model does.
    control = buffered.control_r2.where(buffered.threshold > 0, buffered.r2)
    drawn = buffered.assign(r2=buffered.r2.clip(_FLOOR), control_r2=control.clip(_FLOOR))
    drawn, sketch = drawn[drawn.model.isin(looks)].sort_values("threshold"), Sketch()
    boxes = sketch.panels(traits, 340, MARGIN, min(len(traits), 2))
    for box, trait in zip(boxes, traits, strict=True):
        rows = drawn[drawn.trait == trait]
        points = [rows[["threshold", score]] for score in ("r2", "control_r2")]
        chart = Chart.around(sketch, box, np.vstack([*points, (0, 0)]))
        chart.rule(y=0)
        for model, own in rows.groupby("model", sort=False):
            _curves(chart, own, looks[model])
        chart.axes("Buffer distance", "Held-out R²")
    entries = {shortened(model, 80): own for model, own in looks.items()}
    is_controlled = buffered.control_r2.notna().any()
    sketch.legend(
        entries | ({"random exclusion (dashed)": ("white", "circle")} if is_controlled else {})
    )
    caption = (
        "Each species is predicted from those farther than the buffer distance. Dashed lines leave "
        "out as many species at random, so the drop from dashed to solid is what relatives gave. "
        f"Scores are cut off at {_FLOOR:g}."
    )
    return Plot("transferability", sketch.svg(), caption + _left_out(buffered))


def _curves(chart: Chart, rows: pd.DataFrame, own: Look) -> None:
    colour, marker = own
    control, buffer = (rows[["threshold", score]].dropna() for score in ("control_r2", "r2"))
    if len(control) > 1:
        chart.lines(control, colour, 1.2, stroke_dasharray="5 3")
        chart.dots(control, "white", 6, marker, stroke=colour)
    if len(buffer) > 1:
        chart.lines(buffer, colour, 1.8)
    chart.dots(buffer, colour, 7, marker)


def _left_out(scored: pd.DataFrame) -> str:
    are_many = len(set(scored.model)) > _MOST_MODELS
    return f" Only the best {_MOST_MODELS} models are drawn." * are_many
