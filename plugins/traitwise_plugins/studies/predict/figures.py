"""The figures of ``predict``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from traitwise.report import COLOURS, GREY, log_axis, panels
from traitwise_plugins.evaluation.task import Task

_MOST_POINTS, _MOST_LABELS, _MOST_BARS = 3000, 70, 6


def _grid(traits: Sequence[str], height: float) -> tuple[Figure, list[Axes]]:
    if len(traits) < 3:
        figure, axes = panels(len(traits), width=4.2 * len(traits), height=1.3 * height)
    else:
        figure, axes = panels(len(traits), height=height)
    for panel, trait in zip(axes, traits, strict=True):
        panel.set_title(_short(trait, 34))
    return figure, axes


def _short(text: str, most: int = 26) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _legend(figure: Figure, splitters: Sequence[str], axes: Axes) -> None:
    marks = [axes.scatter([], [], s=20, color=colour) for colour in COLOURS[: len(splitters)]]
    labels = [f"{_short(name, 40)} folds" for name in splitters[: len(marks)]]
    figure.legend(marks, labels, loc="outside upper right", ncols=2)


def observed_against_predicted(task: Task, traits: Sequence[str], held_out: pd.DataFrame) -> Figure:
    figure, axes = _grid(traits, 2.6)
    splitters = list(held_out["splitter"].unique())
    for panel, trait in zip(axes, traits, strict=True):
        cells = held_out[held_out["trait"] == trait]
        cells = cells.sample(min(len(cells), _MOST_POINTS), random_state=0)
        points = cells[["predicted", "observed"]].to_numpy()
        points = np.exp(points.clip(-300, 300)) if trait in task.logged else points
        for name, colour in zip(splitters, COLOURS, strict=False):
            x, y = points[cells["splitter"] == name].T
            panel.plot(x, y, ".", ms=4, alpha=0.5, mew=0, color=colour, rasterized=len(x) > 500)
        ends = [points.min(), points.max()]
        panel.plot(ends, ends, color=GREY, linewidth=0.8)
        if trait in task.logged:
            log_axis(panel, "x")
            log_axis(panel, "y")
    figure.supxlabel("predicted", size=9)
    figure.supylabel("observed", size=9)
    _legend(figure, splitters, axes[0])
    return figure


def gap_map(task: Task) -> Figure:
    measured = task.data.notna().iloc[:, -_MOST_LABELS:]
    shares = measured.groupby(level=0, sort=False).mean()
    order = "rows" if not task.has_species else "species"
    if len(shares) == 1:
        shares, order = measured, "rows"
    elif task.tree is not None:
        shares = shares.iloc[np.argsort(task.tree.locate(shares.index), kind="stable")]
        order = "species, in the order of the tree"
    named = order != "rows" and len(shares) <= 40
    figure, [axes] = panels(height=0.9 + 1.3 * named + 0.16 * shares.shape[1])
    values = shares.to_numpy(float).T
    exact = "none" if len(shares) < 1000 else "auto"
    image = axes.imshow(values, "Blues", aspect="auto", vmin=0, vmax=1, interpolation=exact)
    axes.set_yticks(range(shares.shape[1]), [_short(name) for name in shares], size=8)
    for label, name in zip(axes.get_yticklabels(), shares, strict=True):
        label.set_fontweight("bold" if name in task.targets else "normal")
    labels = [_short(name) for name in shares.index] if named else []
    axes.set_xticks(range(len(labels)), labels, rotation=90, size=7)
    axes.set_xlabel(f"{len(shares):,} {order}")
    figure.colorbar(image, format=PercentFormatter(1), label="measured", fraction=0.02, pad=0.01)
    return figure


def error_by_species(task: Task, traits: Sequence[str], scores: pd.DataFrame) -> Figure:
    figure, axes = _grid(traits, 2.0)
    splitters = list(scores["splitter"].unique())
    for panel, trait in zip(axes, traits, strict=True):
        own = scores[scores["trait"] == trait].sort_values("rmse")
        for name, colour in zip(splitters, COLOURS, strict=False):
            errors = own["rmse"][own["splitter"] == name]
            ranks = (np.arange(len(errors)) + 1) / max(len(errors), 1)
            panel.plot(ranks, errors, ".", ms=4, color=colour, rasterized=len(errors) > 500)
        worst = "\n".join(map(_short, own["species"][::-1].unique()[:3]))
        panel.text(0.04, 0.97, worst, transform=panel.transAxes, va="top", size=7, style="italic")
        panel.set(xticks=[], ylim=(0, None), ylabel=f"RMSE ({task.scale(trait)})")
        panel.yaxis.set_major_locator(MaxNLocator(4))
    _legend(figure, splitters, axes[0])
    return figure


def importance(traits: Sequence[str], increases: pd.DataFrame) -> Figure:
    figure, axes = _grid(traits, 1.6)
    for panel, trait in zip(axes, traits, strict=True):
        top = increases[increases["trait"] == trait].nlargest(_MOST_BARS, "error_increase")[::-1]
        panel.barh(range(len(top)), top["error_increase"].clip(lower=0), height=0.7)
        panel.set_yticks(range(len(top)), [_short(name, 20) for name in top["predictor"]], size=8)
        panel.xaxis.set_major_locator(MaxNLocator(3))
        panel.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    return figure
