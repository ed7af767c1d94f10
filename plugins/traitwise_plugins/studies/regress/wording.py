"""A regression in sentences."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from traitwise import listing
from traitwise_methods.comparative import Regression
from traitwise_methods.comparative.formulas import term_label
from traitwise_plugins.studies.regress.options import RegressOptions

_MOST_COEFFICIENTS = 10
_KINDS = {
    "gaussian": "phylogenetic generalised least squares",
    "binomial": "phylogenetic logistic regression",
    "poisson": "phylogenetic Poisson regression",
}


def verdicts(fit: Regression, tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """The model, each coefficient, and what the conclusions rest on."""
    if "models" in tables:
        best, second = (tables["models"].iloc[place] for place in (0, 1))
        yield (
            f"Of {len(tables['models'])} models, AIC prefers {best.formula} under {best.evolution} "
            f"(weight {best.weight:.2f}); the next is {second.delta_aic:.1f} behind. The intervals "
            "below do not allow for that choice."
        )
    yield _headline(fit)
    rows = fit.coefficients.iloc[1:] if fit.design.terms else fit.coefficients
    for _, row in rows.head(_MOST_COEFFICIENTS).iterrows():
        where = " within species" if row.get("stratum") == "within" else ""
        within = ""
        if pd.notna(row.get("within_estimate")):
            where, within = " between species", f"; within them, {_interval(row, 'within_')}"
        yield f"{row['term']}{where}: {_interval(row)}, {_p(row['p_value'])}{within}."
    if len(rows) > _MOST_COEFFICIENTS:
        yield f"The other {len(rows) - _MOST_COEFFICIENTS} are in coefficients.csv."
    yield from _interactions(fit)
    causes = {"Gaps cause": rows["gap_share"].max(), "The trees cause": rows["tree_share"].max()}
    for cause, share in causes.items():
        if share >= 0.005:
            yield f"{cause} up to {share:.0%} of a coefficient's variance."
    yield from _fragility(tables["influence"])


def _headline(fit: Regression) -> str:
    """The formula, the data, the scale of the coefficients and the fit."""
    species, rows = fit.tree.n_tips, len(fit.individuals.species)
    data = f"{species:,} species ({rows:,} rows)" if rows > species else f"{species:,} species"
    scale = {
        "binomial": f"in log odds of {fit.model.outcome or 1}",
        "poisson": "in log counts",
    }.get(fit.family, f"R² = {fit.r2:.2f}")
    signal = f", λ = {fit.parameters['lambda']:.2f}" if "lambda" in fit.parameters else ""
    return f"{fit.design.formula.text}, on {data}: {scale}{signal}."


def _fragility(influence: pd.DataFrame) -> Iterator[str]:
    """Which removals would carry each coefficient across P = 0.05."""
    changed = influence[influence["changes_conclusion"]]
    for term, rows in changed.groupby("term", sort=False):
        what = f"P for {term} crosses 0.05" if term else "The model cannot be fitted"
        yield f"{what} without any one of: {listing(rows['removed'], 3)}."
    if len(influence) and changed.empty:
        yield "No conclusion changes without any one of the most influential species or clades."


def methods(fit: Regression, evolution: str, options: RegressOptions, rivals: int) -> str:
    """A paragraph for a paper."""
    return " ".join(_methods(fit, evolution, options, rivals))


def _methods(
    fit: Regression, evolution: str, options: RegressOptions, rivals: int
) -> Iterator[str]:
    means, parameters = fit.fits[0].means, dict(fit.parameters)
    rate_variation = [parameters.pop(name, 0) for name in ("rate_spread", "shared_rates")]
    values = ", ".join(f"{name.replace('_', '-')} {at:.3g}" for name, at in parameters.items())
    likelihood = "restricted maximum likelihood" if options.reml else "maximum likelihood"
    if fit.family != "gaussian":
        likelihood = "penalised quasi-likelihood"
    yield (
        f"We fitted {fit.design.formula.text} to {fit.tree.n_tips:,} species by "
        f"{_KINDS[fit.family]} in traitwise, with residuals under the {evolution} model of "
        f"evolution, fitted by {likelihood} ({values})."
    )
    if rivals:
        yield f"It had the lowest AIC of {rivals} models fitted to the same complete rows."
    if any(rate_variation):
        yield "Rates varied among branches, and were estimated by empirical Bayes."
    if means.errors is not None and fit.family == "gaussian":
        is_stated = means.freedom == math.inf
        source = "their stated errors" if is_stated else "the pooled covariance within species"
        yield (
            f"The sampling errors of the species' means, from {source}, were added to the residual "
            "variance, and slopes were corrected for error in the predictors by the method of "
            "moments."
        )
    if fit.model.strata.within:
        yield "Effects within species were estimated by least squares about the species' means."
    pooled_over = []
    if fit.n_draws:
        also = f", which also held {listing(options.fill_from)}" if options.fill_from else ""
        yield f"Missing values were drawn from a multivariate phylogenetic mixed model{also}."
        pooled_over.append(f"{fit.n_draws} draws")
    if fit.n_trees > 1:
        pooled_over.append(f"{fit.n_trees:,} trees")
    if pooled_over:
        yield f"Estimates were pooled over {listing(pooled_over)} by Rubin's rules."
    yield "Each term was tested after all others but its own interactions, by a Wald test."


def _interactions(fit: Regression) -> Iterator[str]:
    """An interaction's test, and how it changes the meaning of its variables' own coefficients."""
    crossed = [term for term in fit.design.formula.terms if len(term) > 1]
    p_values, levels = fit.terms.set_index("term")["p_value"], fit.design.levels
    for term in crossed[:_MOST_COEFFICIENTS]:
        origins = (f"{v.label} is {levels[v.column][0] if v.column in levels else 0}" for v in term)
        yield (
            f"The interaction {term_label(term)} as a whole: {_p(p_values[term_label(term)])}. "
            f"Its variables' own coefficients hold only where {' or '.join(origins)}; terms.csv "
            "tests each of them overall."
        )


def _interval(row: pd.Series, prefix: str = "") -> str:
    estimate, lower, upper = (row[prefix + name] for name in ("estimate", "lower", "upper"))
    return f"{estimate:.3g} (95% interval {lower:.3g} to {upper:.3g})"


def _p(value: float) -> str:
    return "P < 0.0001" if value < 1e-4 else f"P = {value:.2g}"
