"""The fall from the published figure to the honest one."""

import pandas as pd

from traitwise import listing
from traitwise.report import COLOURS, Plot, Report, Section, Table
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.studies.drawing.rows import bars, row_panels, rows_in
from traitwise_plugins.studies.drawing.sketch import Sketch

_MOST_PANELS = 24
_NAMES = {"r2": "R²", "rmse": "RMSE", "mae": "MAE"}
_SCORES = ["n", "r", "r2", "skill", "rmse", "mae"]
_ROUNDING = dict.fromkeys(["r", "r2", "skill"], 3)
_STEPS = (
    "The published protocol fills every gap first, gives the stack's meta layer each row's "
    "residual, which contains the answer, and scores filled cells as if they were measured. "
    "No-residuals gives the meta layer predictions instead. Measured-only also scores measured "
    "cells alone, but its imputer and base layer have still seen the test rows. Honest refits "
    "both in every fold and trains on measured values only."
)


def make_report(
    metrics: pd.DataFrame, transfer: pd.DataFrame, model: Pipeline, folds: int
) -> Report:
    labelled = metrics.assign(
        protocol=metrics.protocol.where(metrics.leaks == "", metrics.protocol + " (leaky)")
    )
    table = Table(
        _shown(labelled, "protocol"), "The measured rows are in the same folds throughout."
    )
    sections = [Section("What each shortcut invents", [_STEPS, _ladder(labelled), table])]
    if transfer.splitter.nunique() > 1:
        explained = (
            "Random folds ask how well gaps are filled among species that were measured. Holding "
            "out whole species or clades asks about those that were not. None of these leaks."
        )
        by_trait = transfer.sort_values("trait", kind="stable")
        sections.append(Section("New species", [explained, Table(_shown(by_trait, "splitter"))]))
    methods = (
        f"We scored {model.predictor.label} at predicting {listing(metrics.trait.unique(), 50)} by "
        f"{folds}-fold cross-validation, with gaps filled by {model.choices[0].label}. We first "
        "followed the protocol of Lailvaux et al. (2022), and then removed in turn "
        "the residuals in the meta layer, the scoring of imputed cells, and the fitting of the "
        "imputer and the base layer outside the folds. Only the last figure estimates the accuracy "
        "on new individuals."
    )
    return Report("Validation audit", sections, methods)


def _shown(scores: pd.DataFrame, by: str) -> pd.DataFrame:
    return scores[["trait", "scale", by, *_SCORES]].round(_ROUNDING).rename(columns=_NAMES)


def _ladder(metrics: pd.DataFrame) -> Plot:
    sketch, traits = Sketch(), metrics.trait.unique()[:_MOST_PANELS]
    boxes = row_panels(sketch, [[trait] for trait in traits], list(metrics.protocol.unique()), 2)
    for box, trait in zip(boxes, traits, strict=True):
        own = metrics[metrics.trait == trait]
        chart = rows_in(sketch, box, len(own), [0, metrics.r.min(), 1.1], "r")
        bars(chart, own.r, [COLOURS[1] if leaks else COLOURS[0] for leaks in own.leaks])
        for row, r in enumerate(own.r.fillna(0)):
            x, y = chart.pixels([max(r, 0), row])
            sketch.text(x + 5, y + 4, f"{r:z.2f}".replace("-", "−"))
    caption = "Correlation of predicted with observed values. Only the blue bars can be trusted."
    return Plot("audit", sketch.svg(), caption)
