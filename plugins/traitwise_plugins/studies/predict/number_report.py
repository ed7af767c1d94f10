"""The part of the report of ``predict`` that is about numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from traitwise import listing
from traitwise.report import Block, Plot, Section, Table
from traitwise_methods.imputation.estimates import flag_counts
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict import figures
from traitwise_plugins.studies.predict.part import Part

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


def sections(part: Part, tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    task = part.task
    traits = task.targets[:_MOST_PANELS]
    # The categories share these two tables.
    shared = tables["predictions"], tables["metrics"]
    predictions, metrics = (table[table["trait"].isin(task.targets)] for table in shared)
    accuracy = _accuracy(task, traits, tables["held_out"], metrics)
    sections = [
        Section("Measured and filled values", _values(task, traits, predictions)),
        Section("How well measured values were predicted", accuracy),
    ]
    own = metrics[metrics["model"] == part.model.label]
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
    if "variance_shares" in tables:
        by_taxonomy = task.placement.given is None
        sections.append(Section("What the model learnt", [_learnt(tables, by_taxonomy)]))
    if "next_to_measure" in tables:
        sections.append(Section("What to measure next", [_next(tables["next_to_measure"])]))
    return sections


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


def _accuracy(
    task: Task, traits: Sequence[str], held_out: pd.DataFrame, metrics: pd.DataFrame
) -> list[Block]:
    cut = f" The first {_MOST_PANELS} targets are drawn." * (len(task.targets) > _MOST_PANELS)
    scores = metrics[list(_HEADINGS)].round({"r2": 3, "skill": 3, "r": 3})
    return [
        Plot(
            "observed_predicted",
            figures.observed_against_predicted(task, traits, held_out),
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


def _learnt(tables: Mapping[str, pd.DataFrame], by_taxonomy: bool) -> Plot:
    shares = tables["variance_shares"].set_index("trait").head(_MOST_PANELS)
    shares = shares.loc[:, shares.max() > 0]
    pairs = tables.get("evolutionary_correlations")
    caption = (
        "From a phylogenetic mixed model of the table. The bars divide each trait's variance into "
        "what is inherited along the tree, what belongs to the species but not its relatives, what "
        "varies among individuals, and what the table's categories explain."
        + " With one row per species, individuals count under species."
        * ("individual" not in shares)
        + (
            " The dots are the correlations between the numbered traits' evolutionary changes:"
            " larger if stronger, red if positive and blue if negative."
        )
        * (pairs is not None)
        + " The taxonomy stands in for the tree." * by_taxonomy
        + " Both are rough for a trait measured in few species."
    )
    return Plot("learnt", figures.variances(shares, pairs), caption)


def _next(chosen: pd.DataFrame) -> Table:
    saved = chosen["error_saved"]
    shown = chosen.assign(error_saved=saved.map("{:.2%}".format))
    caption = (
        f"Filling the gaps of these species by measurement should remove {saved.sum():.1%} of the "
        "squared error through their relatives. Each is chosen as if those above had been "
        "measured, so they complement each other."
    )
    return Table(shown.rename(columns={"error_saved": "error saved"}), caption)


def methods(part: Part) -> str:
    task, model, predictors = part.task, part.model, part.task.predictors
    predictors += ["the other predicted traits, where measured"] * (len(task.targets) > 1)
    species = f" of {task.data.index.nunique():,} species" * task.has_species
    logged = [name for name in task.data if task.scale(name) == "log"]
    held_out = (
        f"{len(s.folds)} fold{'s' * (len(s.folds) > 1)} of {_UNITS.get(s.holds_out, s.holds_out)}"
        for s in part.schemes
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
        f"Estimates are predictive medians, with {100 * part.options.level:g}% intervals "
        "calibrated on the held-out errors for each trait and kind of gap.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
