"""The report of ``predict``."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import listing
from traitwise.report import Block, Plot, Report, Section, Table
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict import figures, learnt_report
from traitwise_plugins.studies.predict.estimates import flag_counts, percent
from traitwise_plugins.studies.predict.verdicts import error_text, left_with_gaps, r2_text

_MOST_PANELS, _BESIDE_TREE = 24, 5
_UNITS = {"rows": "individuals", "species": "whole species", "clades": "whole clades"}
_HEADINGS = {
    **{name: name for name in ("trait", "splitter", "model", "scale", "n")},
    "r2": "R²",
    "skill": "skill",
    "r": "r",
    "rmse": "RMSE",
    "mae": "MAE",
    "proportional_error": "proportional error",
}
_SPECIES_HEADINGS = {
    **{name: name for name in ("trait", "splitter", "species")},
    "between_species_skill": "skill between species",
    "within_species_skill": "skill within species",
    "species_average_rmse": "RMSE, averaged over species",
    "species_average_proportional_error": "proportional error, averaged over species",
}


def report(
    task: Task,
    model: Pipeline,
    schemes: Sequence[Scheme],
    tables: Mapping[str, pd.DataFrame],
    level: float,
) -> Report:
    traits = list(tables["accuracy"]["trait"].unique()[:_MOST_PANELS])
    sections = [
        Section("Measured and filled values", _values(task, traits, tables["predictions"])),
        Section("How well measured values were predicted", _accuracy(task, traits, tables)),
    ]
    own = tables["metrics"][tables["metrics"]["model"] == model.label]
    if own["species"].max() > 1:
        by_species = _by_species(task, traits, own, tables["species_metrics"])
        sections.append(Section("Error by species", by_species))
    if len(tables["importance"]):
        plot = Plot(
            "importance",
            figures.importance(traits, tables["importance"]),
            "How much the held-out error grows when a predictor is shuffled. Correlated "
            "predictors stand in for each other, so a short bar does not mean no effect.",
        )
        sections.append(Section("Which predictors matter", [plot]))
    sections += learnt_report.sections(tables, by_taxonomy=task.placement.given is None)
    title, methods = f"Predicting {listing(task.targets, 3)}", _methods(task, model, schemes, level)
    return Report(title, sections, methods, overview=[_verdicts(task, tables["accuracy"])])


def with_kinds(report: Report, task: Task) -> Report:
    """The report under the title of all its targets, saying what kind of trait each is."""
    lines = [
        (name, task.kinds.name(name), task.scale(name), listing(task.kinds[name].states, 12))
        for name in task.targets
    ]
    table = pd.DataFrame(lines, columns=["trait", "kind", "modelled as", "states"])
    caption = "Every estimate, limit and draw is a value of this kind. --kinds overrules it."
    section = Section("Kinds of trait", [Table(table.loc[:, (table != "").any()], caption)])
    title = f"Predicting {listing(task.targets, 3)}"
    overview, sections = [*report.overview, *left_with_gaps(task)], [*report.sections, section]
    return attrs.evolve(report, title=title, sections=sections, overview=overview)


def _verdicts(task: Task, accuracy: pd.DataFrame) -> Table:
    """A line for each trait, and a column for each kind of gap."""
    lines: dict[str, dict[str, object]] = {}
    gaps = accuracy.groupby("trait")["gaps"].sum()
    for each in accuracy.itertuples():
        line = lines.setdefault(each.trait, {"trait": each.trait, "gaps": gaps[each.trait]})
        heading = f"in {each.case}" if task.has_species or task.copies.repeated else "verdict"
        figures = (
            f": R² {r2_text(each.r2)}, off by {error_text(task, each.trait, each.typical_error)}"
        )
        line[heading] = each.verdict.removeprefix("predicted ") + figures * pd.notna(each.r2)
    caption = (
        "How well the gaps were predicted, and the typical error, judged on measured values that "
        "were hidden in the same way. The saved model, model.traitwise, contains the training data."
    )
    return Table(pd.DataFrame(lines.values()).fillna(""), caption)


def _values(task: Task, traits: Sequence[str], predictions: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    if len(set(task.tips) - {-1}) > 1:
        beside = "the taxonomy" if task.placement.given is None else "the tree"
        caption = (
            f"Species along {beside}, up to 1,000 of them: the median of each one's measurements "
            "or, where it has none, of its estimates."
        )
        groups = np.array_split(np.array(traits, object), -(-len(traits) // _BESIDE_TREE))
        blocks += [
            Plot(
                "tree" + f"_{at + 1}" * bool(at),
                figures.beside_the_tree(task, list(some), predictions),
                caption,
            )
            for at, some in enumerate(groups)
        ]
    gaps = Plot("gaps", figures.gap_map(task), "What was measured (dark) and what was not (pale).")
    return [*blocks, gaps, *flag_counts(predictions)]


def _accuracy(task: Task, traits: Sequence[str], tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    cut = f" The first {_MOST_PANELS} targets are drawn." * (len(task.targets) > _MOST_PANELS)
    scores = tables["metrics"][list(_HEADINGS)].round({"r2": 3, "skill": 3, "r": 3})
    return [
        Plot(
            "observed_predicted",
            figures.observed_against_predicted(task, traits, tables["held_out"]),
            f"Each point is a measured value, predicted by a model that never saw it.{cut}",
        ),
        Table(
            scores.rename(columns=_HEADINGS),
            "Held-out scores beside two baselines: ols, a regression on the few best predictors, "
            "and the training mean. Skill is the share of the mean's squared error that is saved. "
            "RMSE and MAE are on the scale shown.",
        ),
    ]


def _by_species(
    task: Task, traits: Sequence[str], pooled: pd.DataFrame, by_species: pd.DataFrame
) -> list[Block]:
    return [
        Plot(
            "species_error",
            figures.error_by_species(task, traits, by_species),
            "Each species' held-out error, with the worst named; species_metrics.csv has them all.",
        ),
        Table(
            pooled[list(_SPECIES_HEADINGS)]
            .dropna(axis=1, how="all")
            .rename(columns=_SPECIES_HEADINGS),
            "A model can rank species well and still tell little about individuals.",
        ),
    ]


def _methods(task: Task, model: Pipeline, schemes: Sequence[Scheme], level: float) -> str:
    predictors = list(task.data.columns.drop(task.targets))
    predictors += ["the other predicted traits, where measured"] * (len(task.targets) > 1)
    species = f" of {task.data.index.nunique():,} species" * task.has_species
    logged = [name for name in task.data if task.scale(name) == "log"]
    held_out = (
        f"{len(s.folds)} fold{'s' * (len(s.folds) > 1)} of {_UNITS.get(s.holds_out, s.holds_out)}"
        for s in schemes
    )
    placed = len(task.placement.ranks)
    sentences = [
        f"We estimated missing values of {listing(task.targets, 40)} in {len(task.data):,} "
        f"individuals{species} with {model.predictor.describe()}.",
        predictors and f"The predictors were {listing(predictors, 40)}.",
        model.imputer and f"Their gaps were first filled by {model.imputer.describe()}.",
        model.transforms
        and f"They were transformed by {listing(t.describe() for t in model.transforms)}.",
        logged and f"We modelled {listing(logged, 60)} on the natural-log scale.",
        task.copies.errors is not None
        and model.build(tree=task.tree, targets=task.targets, random_state=0).uses_errors
        and f"Values of {listing(task.copies.errors, 40)} were weighted by their standard errors.",
        task.copies.repeated
        and "Repeated measurements of an individual were averaged, and held out together.",
        task.tree
        and not task.placement.given
        and "A tree built from the taxonomy stood in for the phylogeny.",
        placed
        and f"We added {placed:,} species to the phylogeny, at the crown of their lowest taxon.",
        f"We assessed accuracy by cross-validation, holding out {listing(dict.fromkeys(held_out))} "
        "and refitting every step in each fold. Only measured values were scored, and each was "
        "predicted with its other traits hidden as in a real gap drawn at random.",
        f"Estimates are predictive medians, with {percent(level)} intervals calibrated on the "
        "held-out errors for each trait and kind of gap.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
