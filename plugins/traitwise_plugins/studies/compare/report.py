"""The leaderboard and the transferability curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from traitwise import listing
from traitwise.report import COLOURS, GREY, Block, Plot, Report, Section, Table, panels, themed
from traitwise_plugins.evaluation.resampling import RESAMPLES
from traitwise_plugins.studies.compare.verdicts import clear_leaders

_MOST_PANELS, _MOST_DRAWN = 24, 30
#: Worse scores are drawn at this edge, so that they do not squeeze the rest.
_FLOOR = -1.0
_KEY = ["trait", "splitter", "model"]


def make_report(tables: Mapping[str, pd.DataFrame]) -> Report:
    methods = _methods(tables["metrics"].query("status == 'ok'"))
    tables = {name: _shortened(table) for name, table in tables.items() if name != "held_out"}
    metrics, splits = tables["metrics"], tables["splits"]
    scored = metrics.query("status == 'ok'").merge(tables["timings"], on=_KEY)
    buffered = scored.merge(splits.dropna(subset="threshold"), on=_KEY[:2])
    with themed():
        sections = [Section("Leaderboard", _leaderboard(scored, tables["differences"]))]
        blocks: list[Block] = _controls(buffered.dropna(subset="control_r2"))
        if (buffered.groupby("trait").threshold.nunique() > 1).any():
            blocks.append(_curves(buffered))
        sections += [Section("Does it carry to distant species?", blocks)] * bool(blocks)
    sections.append(Section("All scores", [_all_scores(scored)]))
    if len(tables["differences"]):
        sections.append(Section("Paired differences", [_differences(tables["differences"])]))
    if len(failed := metrics.query("status == 'failed'")):
        sections.append(Section("Failures", [Table(failed[[*_KEY, "error"]])]))
    folds = splits.set_index("trait").reset_index().rename(columns=lambda c: c.replace("_", " "))
    sections.append(Section("Folds", [Table(folds, "Only measured species are counted.")]))
    return Report("Model comparison", sections, methods)


def _shortened(table: pd.DataFrame) -> pd.DataFrame:
    short = {f"phylo-buffer(level={level})": f"{level} buffer" for level in ("moderate", "strong")}
    return table.replace({"splitter": short | {"phylo-buffer(level=none)": "no buffer"}})


def _leaderboard(scored: pd.DataFrame, differences: pd.DataFrame) -> list[Block]:
    caption = (
        f"Pooled predictive R² with its 95% interval, cut off at {_FLOOR:g}. Each panel has its "
        "own scale. A model is orange only if it is clearly ahead of every other. Where clades "
        "are held out, each is one test, so a few large ones give wide intervals."
    )
    if scored.model.nunique() > _MOST_DRAWN:
        caption += f" Only the best {_MOST_DRAWN} models are drawn."
    blocks: list[Block] = [
        Plot("leaderboard", _intervals(scored, clear_leaders(differences)), caption)
    ]
    for (trait, scale), rows in scored.groupby(["trait", "scale"], sort=False):
        wide = rows.pivot(index="model", columns="splitter", values="r2")
        wide = wide.loc[_best_first(rows), rows.splitter.unique()].rename_axis(columns=None)
        blocks.append(Table(wide.round(3).reset_index(), f"R² of {trait}, on the {scale} scale."))
    return blocks


def _best_first(rows: pd.DataFrame) -> list[str]:
    """The models, by their mean rank over the splitters."""
    ranks = rows.groupby(_KEY[:2]).rmse.rank().groupby(rows.model, sort=False).mean()
    return list(ranks.sort_values(kind="stable").index)


def _intervals(scored: pd.DataFrame, leaders: Mapping[tuple[str, str], str]) -> Figure:
    models = _best_first(scored)[:_MOST_DRAWN]
    groups = list(scored[scored.model.isin(models)].groupby(_KEY[:2], sort=False))[:_MOST_PANELS]
    columns = 3 if scored.splitter.nunique() % 3 == 0 else 2
    figure, axes = panels(len(groups), columns=columns, height=1 + 0.2 * len(models))
    for place, (panel, (names, rows)) in enumerate(zip(axes, groups, strict=True)):
        y = rows.model.map(models.index)
        colours = [COLOURS[leads] for leads in (rows.model == leaders.get(names)).tolist()]
        panel.hlines(y, rows.r2_lower.clip(_FLOOR), rows.r2_upper.clip(_FLOOR), colours, lw=1)
        panel.scatter(rows.r2.clip(_FLOOR), y, 16, colours)
        if rows.r2_lower.min() < 0:
            panel.axvline(0, color=GREY, lw=0.8, zorder=0)
        labels = ["" if place % columns else _clipped(model) for model in models]
        panel.set_yticks(range(len(models)), labels)
        title = "\n".join(_clipped(str(name), 28) for name in names)
        panel.set(title=title, xlabel="Held-out R²", ylim=(len(models) - 0.5, -0.5))
    return figure


def _clipped(label: str, most: int = 44) -> str:
    """Labels differ at either end, so a long one loses its middle."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def _all_scores(scored: pd.DataFrame) -> Table:
    order = scored.groupby(_KEY[:2], sort=False).ngroup()
    ranked = scored.assign(order=order).sort_values(["order", "rmse"], kind="stable")
    names = {"r2": "R²", "control_r2": "control R²", "rmse": "RMSE", "mae": "MAE"}
    columns = [*_KEY, "r2", "control_r2", "skill", "r", "rmse", "mae", "seconds"]
    ranked = ranked[columns].round({"r2": 3, "control_r2": 3, "skill": 3, "r": 3, "seconds": 2})
    return Table(
        ranked.dropna(axis="columns", how="all").rename(columns=names),
        "Skill is the share of the training mean's squared error that a model removes. A buffer's "
        "control leaves out as many species at random. Seconds are processor time for all folds, "
        "had the model run alone.",
    )


def _controls(buffered: pd.DataFrame) -> list[Block]:
    explained = (
        "A buffer takes a species' relatives out of training, and so also leaves less to train on. "
        "Its control takes out as many species, chosen at random. If a model does as badly under "
        "the control, it merely ran short of data. Whatever more it loses under the buffer is "
        "what it owed to relatives, and will not have in a lineage that was never measured."
    )
    columns = {"r2": "R² with the buffer", "control_r2": "R² of its control"}
    table = buffered[[*_KEY, *columns]].rename(columns=columns)
    table["owed to relatives"] = buffered.control_r2 - buffered.r2
    return [explained, Table(table.round(3))] if len(table) else []


def _curves(buffered: pd.DataFrame) -> Plot:
    traits, colours = buffered.trait.unique()[:_MOST_PANELS], _colours(buffered)
    figure, axes = panels(len(traits), columns=2, height=3.4)
    for panel, trait in zip(axes, traits, strict=True):
        _curve(panel, buffered[buffered.trait == trait].sort_values("threshold"), colours)
        panel.set(title=trait, xlabel="Buffer distance", ylabel="Held-out R²")
    control = [Line2D([], [], color=GREY, ls="--", label="random exclusion")]
    _legend(figure, colours, *control * int(buffered.control_r2.notna().any()))
    caption = (
        "Each species is predicted from those farther than the buffer distance. Dashed lines leave "
        "out as many species at random, so the drop from dashed to solid is what relatives gave. "
        f"Scores are cut off at {_FLOOR:g}."
    )
    return Plot("transferability", figure, caption)


def _curve(panel: Axes, rows: pd.DataFrame, colours: Mapping[str, str]) -> None:
    for at, (model, colour) in enumerate(colours.items()):
        own = rows[rows.model == model]
        control = np.where(own.threshold > 0, own.control_r2, own.r2).clip(_FLOOR)
        panel.plot(own.threshold, control, f"{_marker(at)}--", c=colour, ms=4, lw=1, mfc="white")
        panel.plot(own.threshold, own.r2.clip(_FLOOR), f"{_marker(at)}-", c=colour, ms=4)
    panel.axhline(0, color=GREY, lw=0.8, zorder=0)


def _colours(scored: pd.DataFrame) -> dict[str, str]:
    return {model: COLOURS[at % len(COLOURS)] for at, model in enumerate(scored.model.unique())}


def _marker(place: int) -> str:
    return "osD^v"[place // len(COLOURS) % 5]


def _legend(figure: Figure, colours: Mapping[str, str], *others: Line2D) -> None:
    marks = [
        Line2D([], [], color=colour, marker=_marker(at), ms=4, label=_clipped(model))
        for at, (model, colour) in enumerate(colours.items())
    ]
    columns = max(1, min(5, 110 // (max(map(len, colours)) + 6)))
    figure.legend(handles=[*marks, *others], loc="outside lower center", ncols=columns)


def _differences(differences: pd.DataFrame) -> Table:
    leaders = differences.groupby(_KEY[:2]).model.transform("first")
    rows = differences[differences.model == leaders]
    gains = [
        f"{r.r2_difference:.3f} ({r.r2_lower:.3f} to {r.r2_upper:.3f})" for r in rows.itertuples()
    ]
    return Table(
        rows[[*_KEY, "other"]].rename(columns={"model": "leader"}).assign(**{"gain in R²": gains}),
        "The leader against each other model, with 95% intervals. The leader was picked on the "
        "same scores, so narrow wins flatter it. differences.csv has every pair.",
    )


def _methods(scored: pd.DataFrame) -> str:
    logged = scored.trait[scored.scale == "log"].unique()
    sentences = [
        f"We compared {listing(scored.model.unique(), 200)} at predicting "
        f"{listing(scored.trait.unique(), 50)}, on identical folds from "
        f"{listing(scored.splitter.unique(), 50)}.",
        f"We modelled and scored {listing(logged, 50)} on the log scale." * bool(len(logged)),
        "Only measured values were scored, each with its other traits hidden as in a real gap, "
        "and the copies of an individual were held out together. Imputation, transforms, tuning "
        "and stacking were refitted in every training set, on at most five inner folds of whole "
        "species, or of whole clades where clades were held out.",
        "Each buffer was repeated with random exclusions of the same sizes."
        * bool(scored.control_r2.notna().any()),
        "Held-out predictions were pooled and then scored. Intervals are Student's t intervals on "
        f"the standard deviation over {RESAMPLES} paired resamples of the held-out species or "
        "clades.",
    ]
    return " ".join(filter(None, sentences))
