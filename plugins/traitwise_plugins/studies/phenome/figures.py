"""The figures of regions' mean rates and of the morphospace."""

import numpy as np
import pandas as pd

from traitwise.report import COLOURS, GREY, INK
from traitwise_plugins.studies.drawing.charts import Chart, panel
from traitwise_plugins.studies.drawing.rows import BAR, intervals, named_rows
from traitwise_plugins.studies.drawing.sketch import Sketch, uncovered
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.colours import age_colours

_SLICES = 6


def regions_compared(regions: pd.DataFrame, ages: Ages) -> str:
    """Each region's mean rate per character, with its interval."""
    rows = regions[regions.rate > 0].sort_values("rate_per_character", ascending=False)
    lower = rows.lower_per_character.clip(lower=rows.rate_per_character / 100)
    ranges = np.column_stack([rows.rate_per_character, lower, rows.upper_per_character])
    names = [f"{name} ({n:,})" for name, n in zip(rows.region, rows.characters, strict=True)]
    sketch, box = panel(56 + BAR * len(rows))
    label = f"Changes per character and {ages.unit}"
    intervals(named_rows(sketch, box, names, ranges, label, log=True), ranges, COLOURS[0])
    return sketch.svg()


def dated_morphospace(points: pd.DataFrame, ages: Ages) -> str:
    """The phenotypes visited, coloured by when, with the species marked."""
    places, is_tip = points[["x", "y"]].to_numpy(), (points.kind == "tip").to_numpy()
    chart = Chart.to_scale(*panel(560), places)
    _draw_visited(chart, points, ages, ages.youngest, 1)
    size = float(np.clip(65 / is_tip.sum() ** 0.5, 3, 6.5))
    chart.dots(places[is_tip], "white", size, "triangle", stroke=INK, fill_opacity=0)
    for colour, width in (("white", 4), (INK, 1.6)):
        chart.dots(places[0], "white", 14, stroke=colour, stroke_width=width, fill_opacity=0)
    chart.axes("Axis 1", "Axis 2")
    chart.name(places[is_tip], points.tip_a[is_tip].tolist())
    age_colours(ages).key(chart.sketch, ages.label, high_first=True)
    return chart.sketch.svg()


def morphospace_slices(points: pd.DataFrame, ages: Ages) -> str:
    """The phenotypes visited by each of some times, with the lineages then alive ringed."""
    sketch, times = Sketch(), np.linspace(ages.root, ages.youngest, _SLICES + 1)[1:]
    places, before = points[["x", "y"]].to_numpy(), points.iloc[points.previous[1:] - 1]
    size = float(np.clip(70 / (points.kind == "tip").sum() ** 0.5, 2.4, 5))
    boxes = sketch.panels([ages.in_words(age) for age in times], 260, margin=8, foot=6)
    for box, age in zip(boxes, times, strict=True):
        chart = Chart.to_scale(sketch, box, places, room=0.03)
        sketch.frame(box)
        _draw_visited(chart, points, ages, age, 0.6)
        now = age + 1e-3 * (ages.root - ages.youngest)
        alive = before[(before.age.to_numpy() > now) & (points.age[1:].to_numpy() <= now)]
        chart.dots(alive[["x", "y"]], "white", size, stroke=INK, stroke_width=0.9, fill_opacity=0)
    return sketch.svg()


def _draw_visited(
    chart: Chart, points: pd.DataFrame, ages: Ages, until: float, zoom: float
) -> None:
    pixels = chart.pixels(points[["x", "y"]])
    reached = np.flatnonzero(points.age >= until - 1e-9 * ages.root)
    latest_first = reached[np.argsort(points.age.to_numpy()[reached], kind="stable")]
    ends = latest_first[latest_first > 0]
    steps = np.stack([pixels[points.previous.to_numpy()[ends] - 1], pixels[ends]], axis=1)
    chart.sketch.curves(steps[uncovered(steps)], GREY, 0.4)
    shown = latest_first[uncovered(pixels[latest_first])][::-1]
    size = zoom * float(np.clip(190 / len(points) ** 0.5, 1.7, 5.5))
    x, y = pixels[shown].T
    chart.sketch.dots(x, y, age_colours(ages)(points.age.to_numpy()[shown]), size)
