"""The figures of regions' mean rates and of the morphospace."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from traitwise import Floats
from traitwise.report import COLOURS, GREY, INK, log_axis, panels
from traitwise_plugins.studies.drawing.charts import named_corners
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.colours import TIMES

_SLICES = 6


def _broken(lines: Floats) -> Floats:
    """Many segments as one line with gaps."""
    return np.pad(lines, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)


def regions_compared(regions: pd.DataFrame, ages: Ages) -> Figure:
    """Each region's mean rate per character, with its interval."""
    rows = regions[regions.rate > 0].sort_values("rate_per_character")
    figure, [axes] = panels(height=0.22 * len(rows) + 0.8)
    places = np.arange(len(rows))
    lower = rows.lower_per_character.clip(lower=rows.rate_per_character / 100)
    axes.hlines(places, lower, rows.upper_per_character, color=COLOURS[0])
    axes.plot(rows.rate_per_character, places, "o", markersize=4)
    names = [f"{name[:50]} ({n:,})" for name, n in zip(rows.region, rows.characters, strict=True)]
    axes.set_yticks(places, names)
    axes.set(xlabel=f"Changes per character and {ages.unit}", ylim=(-0.6, len(rows) - 0.4))
    log_axis(axes, "x")
    return figure


def dated_morphospace(points: pd.DataFrame, ages: Ages) -> Figure:
    """The phenotypes visited, coloured by when, with the species marked."""
    figure, [axes] = panels(height=5.6)
    dots, tips = _draw_visited(axes, points, ages, ages.youngest, 1), points[points.kind == "tip"]
    size = np.clip(3000 / len(tips), 4, 24)
    axes.scatter(tips.x, tips.y, size, "none", marker="^", edgecolors=INK, lw=0.6, zorder=3)
    axes.plot(points.x[0], points.y[0], "o", color=INK, markerfacecolor="none", markersize=10)
    axes.set(xlabel="Axis 1", ylabel="Axis 2")
    axes.margins(0.12)
    axes.set_aspect("equal", "datalim")
    figure.colorbar(dots, ax=axes, shrink=0.5, label=ages.label).ax.invert_yaxis()
    axes.apply_aspect()
    _name_points(axes, tips[["x", "y"]].to_numpy(), tips.tip_a.tolist())
    return figure


def morphospace_slices(points: pd.DataFrame, ages: Ages) -> Figure:
    """The phenotypes visited by each of some times, with the lineages then alive ringed."""
    figure, grid = panels(_SLICES, height=2.4)
    before = points.iloc[points.previous[1:] - 1]
    for axes, age in zip(grid, np.linspace(ages.root, ages.youngest, _SLICES + 1)[1:], strict=True):
        _draw_visited(axes, points, ages, age, 0.4)
        now = age + 1e-3 * (ages.root - ages.youngest)
        alive = before[(before.age.to_numpy() > now) & (points.age[1:].to_numpy() <= now)]
        size = np.clip(3000 / len(points[points.kind == "tip"]), 3, 14)
        axes.scatter(alive.x, alive.y, size, "none", edgecolors=INK, linewidths=0.5, zorder=3)
        axes.update_datalim(points[["x", "y"]].to_numpy())
        axes.set(title=ages.in_words(age), xticks=[], yticks=[])
        axes.set_aspect("equal", "datalim")
    return figure


def _name_points(axes: Axes, points: Floats, names: list[str]) -> None:
    size = np.array(axes.bbox.size)
    pixels = (axes.transLimits.transform(points) * [1, -1] + [0, 1]) * size
    for row, name, right, down in named_corners(pixels, size, names):
        axes.annotate(
            name, tuple(points[row]), (4 * right, -2 * down), textcoords="offset points",
            ha="left" if right > 0 else "right", va="top" if down > 0 else "bottom",
            fontsize=7, in_layout=False,
        )  # fmt: skip


def _draw_visited(
    axes: Axes, points: pd.DataFrame, ages: Ages, until: float, scale: float
) -> PathCollection:
    places, reached = points[["x", "y"]].to_numpy(), points.age >= until - 1e-9 * ages.root
    steps = np.stack([places[points.previous[1:] - 1], places[1:]], axis=1)[reached[1:]]
    axes.plot(*_broken(steps).T, color=GREY, linewidth=0.3, rasterized=True, zorder=1)
    dated, size = points[reached].sort_values("time"), scale * np.clip(2e4 / len(points), 1.5, 16)
    shades, span = TIMES.reversed(), Normalize(ages.youngest, ages.root)
    return axes.scatter(
        dated.x, dated.y, size, dated.age, cmap=shades, norm=span, lw=0, rasterized=True
    )
