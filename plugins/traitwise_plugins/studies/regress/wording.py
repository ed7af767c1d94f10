"""A regression in sentences."""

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
    yield headline(fit)
    rows = fit.coefficients.iloc[int(len(fit.coefficients) > 1) :]
    for _, row in rows.head(_MOST_COEFFICIENTS).iterrows():
        where = " within species" * (row.get("stratum") == "within")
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
    yield from fragility(tables["influence"])


def headline(fit: Regression) -> str:
    """The formula, the data, the scale of the coefficients and the fit."""
    species, rows = fit.tree.n_tips, len(fit.individuals.species)
    data = f"{species:,} species" + f" ({rows:,} rows)" * (rows > species)
    scale = {
        "binomial": f"in log odds of {fit.model.outcome or 1}",
        "poisson": "in log counts",
    }.get(fit.family, f"R² = {fit.r2:.2f}")
    signal = f", λ = {fit.parameters['lambda']:.2f}" if "lambda" in fit.parameters else ""
    return f"{fit.design.formula.text}, on {data}: {scale}{signal}."


def fragility(influence: pd.DataFrame) -> Iterator[str]:
    """Which removals would carry each coefficient across P = 0.05."""
    changed = influence[influence["changes_conclusion"]]
    for term, rows in changed.groupby("term", sort=False):
        what = f"P for {term} crosses 0.05" if term else "The model cannot be fitted"
        yield f"{what} without any one of: {listing(rows['removed'], 3)}."
    if len(influence) and changed.empty:
        yield "No conclusion changes without any one of the most influential species or clades."


def methods(fit: Regression, evolution: str, options: RegressOptions, rivals: int) -> str:
    """A paragraph for a paper."""
    means, parameters = fit.fits[0].means, fit.parameters
    varied = parameters.get("rate_spread") or parameters.get("shared_rates")
    named = {k: v for k, v in parameters.items() if k not in ("rate_spread", "shared_rates")}
    values = ", ".join(f"{name.replace('_', '-')} {value:.3g}" for name, value in named.items())
    likelihood = "restricted " * options.reml + "maximum likelihood"
    if fit.family != "gaussian":
        likelihood = "penalised quasi-likelihood"
    filled_from = f", which also held {listing(options.fill_from)}" * bool(options.fill_from)
    sources = [f"{fit.n_draws} draws"] * bool(fit.n_draws)
    sources += [f"{fit.n_trees:,} trees"] * (fit.n_trees > 1)
    sentences = [
        f"We fitted {fit.design.formula.text} to {fit.tree.n_tips:,} species by "
        f"{_KINDS[fit.family]} in traitwise, with residuals under the {evolution} model of "
        f"evolution, fitted by {likelihood} ({values}).",
        rivals and f"It had the lowest AIC of {rivals} models fitted to the same complete rows.",
        varied and "Rates varied among branches, and were estimated by empirical Bayes.",
        means.errors is not None
        and fit.family == "gaussian"
        and "The sampling errors of the species' means, from "
        + ("their stated errors" if means.freedom > 1e9 else "the pooled covariance within species")
        + ", were added to the residual variance, and slopes were corrected for error in the "
        "predictors by the method of moments.",
        fit.model.strata.within
        and "Effects within species were estimated by least squares about the species' means.",
        fit.n_draws
        and f"Missing values were drawn from a multivariate phylogenetic mixed model{filled_from}.",
        sources and f"Estimates were pooled over {listing(sources)} by Rubin's rules.",
        "Each term was tested after all others but its own interactions, by a Wald test.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def _interactions(fit: Regression) -> Iterator[str]:
    """An interaction's test, and how it changes the meaning of its variables' own coefficients."""
    crossed = [term for term in fit.design.formula.terms if len(term) > 1]
    p_values, levels = fit.terms.set_index("term")["p_value"], fit.design.levels
    for term in crossed[:_MOST_COEFFICIENTS]:
        origins = (f"{v.label} is {levels.get(v.column, '0')[0]}" for v in term)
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
