"""The report of ``predict``."""

from collections.abc import Mapping, Sequence

import pandas as pd

from traitwise import listing
from traitwise.report import Block, Plot, Report, Section, Table, themed
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.studies.predict import figures
from traitwise_plugins.studies.predict.estimates import flag_counts

_MOST_PANELS = 24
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
    task: Task, model: Pipeline, schemes: Sequence[Scheme], tables: Mapping[str, pd.DataFrame]
) -> Report:
    metrics, traits = tables["metrics"], task.targets[:_MOST_PANELS]
    own = metrics[metrics["model"] == model.label]
    cut = f" The first {len(traits)} targets are drawn." * (traits != task.targets)
    with themed():
        accuracy: list[Block] = [
            Plot(
                "observed_predicted",
                figures.observed_against_predicted(task, traits, tables["held_out"]),
                f"Each point is a measured value, predicted by a model that never saw it.{cut}",
            ),
            Table(
                metrics[list(_HEADINGS)]
                .round({"r2": 3, "skill": 3, "r": 3})
                .rename(columns=_HEADINGS),
                "Held-out scores beside the baselines. Skill is the share of squared error saved "
                "over predicting the training mean. RMSE and MAE are on the scale shown.",
            ),
        ]
        gaps: list[Block] = [
            Plot("gaps", figures.gap_map(task), "The share of values measured, by species."),
            *flag_counts(tables["predictions"]),
        ]
        sections = [Section("Observed against predicted", accuracy), Section("The gaps", gaps)]
        if own["species"].max() > 1:
            by_species: list[Block] = [
                Plot(
                    "species_error",
                    figures.error_by_species(task, traits, tables["species_metrics"]),
                    "Each species' held-out error, from best to worst, with the worst named; "
                    "species_metrics.csv has them all.",
                ),
                Table(
                    own[list(_SPECIES_HEADINGS)].rename(columns=_SPECIES_HEADINGS),
                    "A model can rank species well and still tell little about individuals.",
                ),
            ]
            sections.append(Section("Error by species", by_species))
        if len(tables["importance"]):
            plot = Plot(
                "importance",
                figures.importance(traits, tables["importance"]),
                "How much the held-out error grows when a predictor is shuffled. Correlated "
                "predictors stand in for each other, so a short bar does not mean no effect.",
            )
            sections.append(Section("Which predictors matter", [plot]))
    title = f"Predicting {listing(task.targets, 3)}"
    return Report(title, sections, _methods(task, model, schemes))


def _methods(task: Task, model: Pipeline, schemes: Sequence[Scheme]) -> str:
    predictors = listing(task.data.columns.drop(task.targets), 40) or "no other column"
    counts = (f"{len(s.folds)} folds of {s.holds_out} (splitter {s.label})" for s in schemes)
    validation = listing(dict.fromkeys(counts))
    steps = [step for step in (model.imputer, *model.transforms) if step]
    several = len(task.targets) > 1
    sentences = [
        f"Gaps in {listing(task.targets, 40)} were predicted for {len(task.data):,} rows "
        f"from {predictors}{', and from the other targets where measured' * several}.",
        f"The model was {model.predictor.label}. {model.predictor.component.summary}",
        steps and f"Predictors first went through {listing(step.label for step in steps)}.",
        task.logged and f"Modelled on the natural-log scale: {listing(task.logged, 60)}.",
        f"Accuracy was scored on measured values only, in {validation}, with every step refitted "
        f"in each fold{' and other targets hidden as in the real gaps' * several}.",
        "Estimates are predictive medians. Their 90% intervals were calibrated on the held-out "
        "errors, separately for species with and without other measurements of the trait.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))
