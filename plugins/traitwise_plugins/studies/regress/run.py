"""The regress study: choose among any rival models, fit the best, and gather the result."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from traitwise import Context, InputError, Result
from traitwise_methods import comparative
from traitwise_plugins.studies.regress.options import RegressOptions
from traitwise_plugins.studies.regress.wording import verdicts

if TYPE_CHECKING:
    from traitwise.report import Report


def run(options: RegressOptions, context: Context) -> Result:
    """Fit the formula, or the best of several, over all draws and trees."""
    try:
        formulas = list(map(comparative.parse_formula, dict.fromkeys(options.formula)))
    except InputError as error:
        raise InputError(str(error), option="formula") from None
    if not formulas or not options.evolution:
        raise InputError("Give at least one --formula and one --evolution.", option="formula")
    choices = [context.choose("evolution_model", spec) for spec in options.evolution]
    models = {choice.label: choice.build(random_state=options.seed) for choice in choices}
    trees = context.trees(options.tree)
    table = context.table(options.table, trees[0])
    shared: dict[str, Any] = {
        "family": options.family,
        "unmatched": options.policy,
        "individual": options.individual,
    }
    formula, evolution, rivals = formulas[0].text, choices[0].label, {}
    if len(formulas) * len(models) > 1:
        ranking = comparative.compare_regressions(formulas, table, trees[0], models, **shared)
        formula, evolution = ranking.loc[0, ["formula", "evolution"]]
        rivals["models"] = ranking
    fit = comparative.regress(
        formula,
        table,
        trees,
        evolution=models[evolution],
        reml=options.reml,
        fill_from=options.fill_from,
        draws=options.draws,
        seed=options.seed,
        workers=partial(context.run_folds, label="Trees and draws"),
        **shared,
    )
    context.note(*fit.findings)
    tables = {
        "coefficients": fit.coefficients,
        "terms": fit.terms,
        "species": fit.species,
        "influence": fit.influence(),
    } | rivals
    summary = {
        "formula": formula,
        "family": fit.family,
        "evolution": evolution,
        "parameters": fit.parameters,
        "r2": fit.r2,
        "log_likelihood": fit.log_likelihood,
        "aic": fit.aic,
        "species": fit.tree.n_tips,
        "individuals": len(fit.individuals.species),
        "draws": fit.n_draws,
        "trees": fit.n_trees,
    }
    if fit.n_trees < len(trees):
        context.note(f"{fit.n_trees} of the {len(trees):,} trees were used; more --draws use more.")
    report = partial(_report, fit, tables, evolution, options)
    return Result(tables, summary, list(verdicts(fit, tables)), report)


def _report(
    fit: comparative.Regression,
    tables: dict[str, pd.DataFrame],
    evolution: str,
    options: RegressOptions,
) -> "Report":
    from traitwise_plugins.studies.regress.report import make_report

    return make_report(fit, tables, evolution, options)
