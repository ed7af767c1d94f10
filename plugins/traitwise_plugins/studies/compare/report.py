"""The report of ``compare``."""

from collections.abc import Iterator, Mapping

import pandas as pd

from traitwise import listing
from traitwise.report import Block, Report, Section, Table
from traitwise_plugins.evaluation.resampling import RESAMPLES
from traitwise_plugins.evaluation.states import BASELINE
from traitwise_plugins.studies.compare import figures
from traitwise_plugins.studies.compare.verdicts import best_first

Tables = Mapping[str, pd.DataFrame]
_KEY = ["trait", "splitter", "model"]


def make_report(numbers: Tables, states: Tables, failed: pd.DataFrame) -> Report:
    """From the tables of the numbers and of the categories, either of which may be none."""
    sections, methods = list[Section](), []
    if numbers:
        sections += _number_sections(numbers)
        methods.append(_number_methods(numbers["metrics"].query("status == 'ok'")))
    if states:
        scored = states["metrics"].query("status == 'ok'")
        sections.append(_state_section(_shortened(scored), _shortened(states["differences"])))
        methods.append(_state_methods(scored))
    if len(failed):
        sections.append(Section("Failures", [Table(failed[[*_KEY, "error"]])]))
    return Report("Model comparison", sections, " ".join(methods))


def _number_sections(tables: Tables) -> Iterator[Section]:
    metrics, timings, differences, splits = (
        _shortened(tables[name]) for name in ("metrics", "timings", "differences", "splits")
    )
    scored = metrics.query("status == 'ok'").merge(timings, on=_KEY)
    yield Section("Leaderboard", _leaderboard(scored, differences))
    buffered = scored.merge(splits.dropna(subset="threshold"), on=_KEY[:2])
    blocks = _controls(buffered.dropna(subset="control_r2"))
    if (buffered.groupby("trait").threshold.nunique() > 1).any():
        blocks.append(figures.transferability(buffered))
    if blocks:
        yield Section("Does it carry to distant species?", blocks)
    yield Section("All scores", [_all_scores(scored)])
    if len(differences):
        yield Section("Paired differences", [_differences(differences)])
    folds = splits.set_index("trait").reset_index().rename(columns=lambda c: c.replace("_", " "))
    yield Section("Folds", [Table(folds, "Only measured species are counted.")])


def _state_section(scored: pd.DataFrame, differences: pd.DataFrame) -> Section:
    scores = ["skill", "skill_lower", "skill_upper", "log_loss", "accuracy", "balanced_accuracy"]
    table = Table(
        _ranked(scored, "brier")[_KEY + scores]
        .round(3)
        .rename(columns=lambda c: c.replace("_", " ")),
        f"Brier skill is 0 for the states' shares ({BASELINE}) and 1 for perfect probabilities; "
        "its limits are a 95% interval. Where a species has one state, holding out rows only tests "
        "looking it up. differences.csv has every pair of models.",
    )
    models = scored[scored.model != BASELINE]
    return Section(
        "Categories", [figures.leaderboard("categories", models, differences, "skill"), table]
    )


def _ranked(scored: pd.DataFrame, error: str) -> pd.DataFrame:
    """The best first, within each trait and splitter."""
    order = scored.groupby(_KEY[:2], sort=False).ngroup()
    return scored.assign(order=order).sort_values(["order", error], kind="stable")


def _shortened(table: pd.DataFrame) -> pd.DataFrame:
    short = {f"phylo-buffer(level={level})": f"{level} buffer" for level in ("moderate", "strong")}
    return table.replace({"splitter": short | {"phylo-buffer(level=none)": "no buffer"}})


def _leaderboard(scored: pd.DataFrame, differences: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = [figures.leaderboard("leaderboard", scored, differences, "r2")]
    for (trait, scale), rows in scored.groupby(["trait", "scale"], sort=False):
        wide = rows.pivot(index="model", columns="splitter", values="r2")
        wide = wide.loc[best_first(rows, "r2"), rows.splitter.unique()].rename_axis(columns=None)
        blocks.append(Table(wide.round(3).reset_index(), f"R² of {trait}, on the {scale} scale."))
    return blocks


def _all_scores(scored: pd.DataFrame) -> Table:
    ranked = _ranked(scored, "rmse")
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


def _number_methods(scored: pd.DataFrame) -> str:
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


def _state_methods(scored: pd.DataFrame) -> str:
    models = scored.model[scored.model != BASELINE].unique()
    return (
        f"We compared {listing(models, 200)} at predicting "
        f"the states of {listing(scored.trait.unique(), 50)}, on identical folds from "
        f"{listing(scored.splitter.unique(), 50)}, by the Brier skill of their probabilities. Its "
        "intervals treat the held-out species or clades as independent units."
    )
