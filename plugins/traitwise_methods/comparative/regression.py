"""Regression across species, from individuals or means, over gaps and a sample of trees."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, Policy, TraitTable, Tree, listing
from traitwise.contracts import EvolutionModel
from traitwise_methods.comparative.formulas import Formula, parse_formula
from traitwise_methods.comparative.linear_model import LinearModel, SingleFit, set_up
from traitwise_methods.comparative.measurement_error import MOST_ERROR
from traitwise_methods.comparative.pooling import Pooled, pool
from traitwise_methods.comparative.regression_result import Regression
from traitwise_methods.comparative.roster import Roster, make_roster
from traitwise_methods.comparative.species_means import LEAST_FREEDOM, Observations, SpeciesMeans
from traitwise_methods.workers import Map, first_here

#: How many fits to a fully drawn table show what the variances would be without gaps.
_FULL_FITS = 5


def regress(
    formula: str | Formula,
    table: pd.DataFrame | TraitTable,
    tree: Tree | Iterable[Tree],
    *,
    evolution: EvolutionModel | None = None,
    family: str = "auto",
    reml: bool = False,
    fill_from: Sequence[str] = (),
    draws: int | None = None,
    unmatched: Policy = "stop",
    individual: str | None = None,
    seed: int = 0,
    workers: Map = map,
) -> Regression:
    """Fit ``y = Xβ + r`` to the species' true means, with residuals r that evolve on a tree.

    The means are known through individuals, or up to standard errors, and β is corrected for the
    error in the predictors. Gaps are drawn from the mixed model, and the fits to all draws and
    trees are pooled by Rubin's rules. Time is linear in rows and tips.

    Args:
        formula: Such as ``"log(bite) ~ log(size) * diet"``; see `parse_formula`.
        table: A row per individual or species, with a ``species`` column or index, which is
            matched to the tips by name. A column such as ``size_se`` holds standard errors.
        tree: One tree, or a sample of them.
        evolution: The residuals' model; by default Pagel's λ, with branch rates if they vary.
        family: ``"gaussian"``, ``"binomial"`` or ``"poisson"``; by default as the response looks.
        reml: Maximise the restricted likelihood, as nlme does, not the full one, as phylolm does.
        fill_from: Other columns that help to fill the gaps.
        draws: How often the gaps are drawn; 0 leaves out the rows that have any. By default,
            the percentage of rows with gaps, from 10 to 50; with several trees, 50.
        unmatched: What `traitwise.match_tree` does with species that the tree lacks.
        individual: The column that names individuals, if it has no usual heading; or ``"none"``.
        workers: Does as `map` does, for the draws and fits on each tree; it may use many cores.

    Returns:
        The pooled fit, with ``coefficients``, ``terms``, ``species``, ``r2`` and ``aic``.

    Examples:
        >>> from traitwise import phylo
        >>> rng = np.random.default_rng(0)
        >>> tree = phylo.pure_birth(200, rng)
        >>> values = phylo.brownian(tree, [[1.0, 0.5], [0.5, 1.0]], rng)
        >>> table = pd.DataFrame(values, columns=["x", "y"]).assign(species=tree.tip_names)
        >>> slope = regress("y ~ x", table, tree).coefficients.iloc[1]
        >>> slope["term"], bool(slope["lower"] < 0.5 < slope["upper"])
        ('x', True)
    """
    roster = make_roster(table, tree, unmatched, individual)
    model = set_up(parse_formula(formula), roster, family, evolution, reml)
    # Quasi-likelihood understates the inherited variance, and less so if it is restricted.
    model = attrs.evolve(model, reml=reml or model.family != "gaussian")
    gaps = np.isnan(model.measured.values)
    # A drawn response tells nothing new, unless other columns helped to draw it.
    kept = ~gaps[:, 0] | (bool(fill_from) and model.family == "gaussian")
    if draws is None:
        percent = round(100 * gaps[kept].any(axis=1).mean()) if len(roster.trees) == 1 else 100
        draws = min(max(percent, 10), 50)
    if not draws:
        kept = model.measured.complete
    if not kept.any():
        raise InputError("No row has every variable of the formula; leave one of them out.")
    drawn: list[tuple[Observations, int]] = []
    if gaps[kept].any():
        drawn = _draw(model, roster, roster.trees, fill_from, draws, seed, workers)
        n_draws, first = len(drawn), drawn[0][0].take(kept)
        tasks = [(model.average(each.take(kept)), number) for each, number in drawn]
    else:
        n_draws, first = 0, model.measured.take(kept)
        means = model.average(first)
        tasks = [(means, number) for number in range(len(roster.trees))]
        if draws and gaps.any():
            # These draws only show what the rows that were left out have cost.
            drawn = _draw(model, roster, roster.trees[:1], fill_from, _FULL_FITS, seed, workers)
    fits = first_here(workers, partial(_fit, model), [(m, roster.trees[at]) for m, at in tasks])
    numbers = [number for _, number in tasks]
    pooled = _pool(fits, numbers)
    if drawn and not kept.all():
        full = [model.fit(model.average(each), roster.trees[at]) for each, at in drawn[:_FULL_FITS]]
        pooled = _with_lost_rows(pooled, np.mean([np.diag(f.covariance) for f in full], axis=0))
    findings = (*roster.findings, *_findings(model, fits, kept, n_draws))
    return Regression(model, fits, pooled, first, n_draws, len(set(numbers)), findings)


def compare_regressions(
    formulas: Sequence[str | Formula],
    table: pd.DataFrame | TraitTable,
    tree: Tree,
    evolution: Mapping[str, EvolutionModel],
    *,
    family: str = "auto",
    unmatched: Policy = "stop",
    individual: str | None = None,
) -> pd.DataFrame:
    """Every formula under every named model of evolution, by AIC, the best first.

    All are fitted by maximum likelihood to the same rows, those that are complete for every
    formula. The likelihood is that of the species' means.

    Returns:
        ``formula``, ``evolution``, ``species``, ``parameters``, ``log_likelihood``, ``aic``,
        ``delta_aic`` and the Akaike ``weight``, which is proportional to ``exp(−ΔAIC / 2)``.
    """
    parsed = list(map(parse_formula, formulas))
    roster = make_roster(table, tree, unmatched, individual)
    models = [set_up(formula, roster, family, None, False) for formula in parsed]
    first, *others = (model.measured.values[:, 0] for model in models)
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        responses = listing(dict.fromkeys(formula.response.label for formula in parsed))
        raise InputError(f"AIC compares formulas with one response, and these have {responses}.")
    personal = [
        {m.design.names[c] for c in m.strata.within} - {m.design.names[c] for c in m.also_within}
        for m in models
    ]
    if differing := set.union(*personal) - set.intersection(*personal):
        raise InputError(
            f"AIC needs the same species means throughout, and {listing(sorted(differing))} varies "
            "within species and adjusts them; put it in every formula, and see its own test."
        )
    complete = np.all([model.measured.complete for model in models], axis=0)
    if not complete.any():
        raise InputError("No row has every variable of all the formulas; compare fewer of them.")
    rows = []
    for formula, model in zip(parsed, models, strict=True):
        means = model.average(model.measured.take(complete))
        for name, process in evolution.items():
            fit = attrs.evolve(model, evolution=process).fit(means, roster.trees[0]).gls
            figures = len(means.species), fit.n_parameters, fit.log_likelihood, fit.aic
            rows.append((formula.text, name, *figures))
    columns = ["formula", "evolution", "species", "parameters", "log_likelihood", "aic"]
    ranking = pd.DataFrame(rows, columns=columns).sort_values("aic", kind="stable")
    ranking["delta_aic"] = ranking["aic"] - ranking["aic"].min()
    support = np.exp(-ranking["delta_aic"] / 2)
    return ranking.assign(weight=support / support.sum()).reset_index(drop=True)


def _draw(
    model: LinearModel,
    roster: Roster,
    trees: Sequence[Tree],
    fill_from: Sequence[str],
    draws: int,
    seed: int,
    workers: Map,
) -> list[tuple[Observations, int]]:
    """Completed tables with their trees' numbers: two or more on each, to tell gaps from trees."""
    from traitwise_methods.comparative.gaps import auxiliary_columns

    count = min(len(trees), max(draws // 2, 1))
    numbers = np.linspace(0, len(trees) - 1, count).round().astype(int).tolist()
    work = partial(_complete, model, auxiliary_columns(roster, fill_from), max(draws // count, 2))
    done = first_here(workers, work, [(trees[number], [seed, number]) for number in numbers])
    return [(each, number) for number, tables in zip(numbers, done, strict=True) for each in tables]


def _complete(
    model: LinearModel, auxiliary: pd.DataFrame, count: int, task: tuple[Tree, list[int]]
) -> list[Observations]:
    from traitwise_methods.comparative.gaps import completions

    tree, seed = task
    return list(islice(completions(model, auxiliary, tree, np.random.default_rng(seed)), count))


def _fit(model: LinearModel, task: tuple[SpeciesMeans, Tree]) -> SingleFit:
    return model.fit(*task)


def _pool(fits: Sequence[SingleFit], trees: Sequence[int]) -> Pooled:
    estimates, covariances = [fit.estimates for fit in fits], [fit.covariance for fit in fits]
    return pool(estimates, covariances, fits[0].df, trees if len(set(trees)) > 1 else None)


def _with_lost_rows(pooled: Pooled, without_gaps: Floats) -> Pooled:
    """Count among the gaps' share what leaving out the rows without a response has cost."""
    share = 1 - pooled.tree_share - without_gaps / pooled.variances
    return attrs.evolve(pooled, gap_share=np.maximum(share, pooled.gap_share))


def _findings(
    model: LinearModel, fits: Sequence[SingleFit], kept: Bools, draws: int
) -> Iterator[str]:
    response, measured = model.design.formula.response.column, model.measured
    gaps = np.isnan(measured.values)
    if not kept.all():
        lacking = response if gaps[~kept, 0].all() else "a variable of the formula"
        yield f"{(~kept).sum():,} of {len(kept):,} rows lack {lacking}, and are not in the fit."
    if draws:
        yield f"The gaps in {gaps[kept].any(axis=1).sum():,} rows were drawn {draws} times."
    if model.family == "poisson":
        yield f"{response} was taken for a count; --family gaussian treats it as a measurement."
    if model.family == "gaussian" and 0 < measured.freedom(kept) < LEAST_FREEDOM:
        yield "Too few species have several rows to show the spread within them; means were used."
    if np.mean([fit.gls.error_share for fit in fits]) > MOST_ERROR:
        yield (
            "A predictor differs hardly more between species than its error explains, so its "
            "slope between species cannot be trusted; measure more individuals."
        )
