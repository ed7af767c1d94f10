"""The report of a regress study."""

from collections.abc import Mapping

import pandas as pd

from traitwise.report import Block, Report, Section, Table
from traitwise_methods.comparative import Regression
from traitwise_plugins.studies.regress import figures, wording
from traitwise_plugins.studies.regress.options import RegressOptions

_FIGURES = ["term", "estimate", "se", "lower", "upper", "p_value"]


def make_report(
    fit: Regression, tables: Mapping[str, pd.DataFrame], evolution: str, options: RegressOptions
) -> Report:
    """The fit, its coefficients and tests, the residuals, and what the conclusions rest on."""
    picture, residuals = figures.fit_plot(fit), figures.residual_plot(fit)
    sections = [Section("The fit", [*filter(None, [picture]), *_estimates(fit)])]
    if "models" in tables:
        caption = "All on the same complete rows; less than 2 in AIC is no clear difference."
        sections.append(Section("The models compared", [Table(tables["models"], caption)]))
    sections.append(Section("Residuals along the tree", [residuals]))
    if len(influence := tables["influence"]):
        caption = (
            "Coefficients without each of the most influential species and clades; shift is in "
            "standard errors. A removal matters if P crosses 0.05, as one near it easily does."
        )
        shown = influence.rename(columns={"changes_conclusion": "matters"})
        sections.append(Section("What the result rests on", [Table(shown, caption, 12)]))
    methods = wording.methods(fit, evolution, options, len(tables.get("models", ())))
    return Report("Regression across species", sections, methods)


def _estimates(fit: Regression) -> list[Block]:
    table = fit.coefficients
    shares = [name for name in ("gap_share", "tree_share") if table[name].max() >= 0.005]
    strata = ["stratum"] if fit.model.strata.personal.any() else []
    firsts = [f"{levels[0]} for {column}" for column, levels in fit.design.levels.items()]
    caption = "Coefficients, with 95% intervals."
    if firsts:
        caption += f" Levels are set against the first: {'; '.join(firsts)}."
    if shares:
        caption += " A share is the part of the variance that gaps or trees cause."
    blocks: list[Block] = [Table(table[_FIGURES + shares + strata], caption)]
    if fit.model.also_within:
        within = table.iloc[fit.model.also_within].set_index("term").filter(like="within_")
        within = within.rename(columns=lambda name: name.removeprefix("within_")).reset_index()
        blocks.append(Table(within, "The same slopes among the individuals of a species."))
    if len(fit.terms):
        caption = (
            "Each term after all others but its own interactions: r2 is the share of the variation "
            "between species that it adds, and effect size its partial correlation."
        )
        blocks.append(Table(fit.terms, caption))
    return blocks
