"""The fall from the published figure to the honest one."""

import pandas as pd

from traitwise import listing
from traitwise.report import COLOURS, GREY, Plot, Report, Section, Table, panels, themed
from traitwise_plugins.evaluation.pipeline import Pipeline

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
    with themed():
        ladder = _ladder(labelled)
    table = Table(
        _shown(labelled, "protocol"), "The measured rows are in the same folds throughout."
    )
    sections = [Section("What each shortcut invents", [_STEPS, ladder, table])]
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
    traits = metrics.trait.unique()[:_MOST_PANELS]
    figure, axes = panels(len(traits), columns=2, height=2.0)
    for place, (panel, trait) in enumerate(zip(axes, traits, strict=True)):
        rows = metrics[metrics.trait == trait]
        colours = [COLOURS[1] if leaks else COLOURS[0] for leaks in rows.leaks]
        panel.barh(range(len(rows)), rows.r, 0.65, color=colours)
        for at, r in enumerate(rows.r.fillna(0)):
            panel.text(max(r, 0) + 0.02, at, f"{r:.2f}", va="center")
        panel.axvline(0, color=GREY, lw=0.8)
        panel.set_yticks(range(len(rows)), [""] * len(rows) if place % 2 else rows.protocol)
        limits = min(0, metrics.r.min()) - 0.05, 1.15
        panel.set(title=trait, xlabel="r", xlim=limits, ylim=(len(rows) - 0.5, -0.5))
    caption = "Correlation of predicted with observed values. Only the blue bars can be trusted."
    return Plot("audit", figure, caption)
