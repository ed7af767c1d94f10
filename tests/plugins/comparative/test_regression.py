import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from tests.support import regressions as simulated
from tests.support.trees import cophenetic, covariance, trees
from tests.support.twelve_species import TABLE, TREE
from traitwise import InputError, phylo
from traitwise_methods.comparative import (
    Brownian,
    OrnsteinUhlenbeck,
    PagelLambda,
    compare_regressions,
    fit_gls,
    regress,
)

LAMBDA = PagelLambda(vary_rates=False)
FOSSILS = TREE.with_lengths(
    TREE.lengths - np.bincount(TREE.tips[[4, 9]], [1.8, 2], minlength=TREE.n_nodes)
)


def slope(table, tree, formula="y ~ x", **options):
    return regress(formula, table, tree, **options).coefficients.iloc[1]


@pytest.mark.parametrize(
    ("formula", "tree", "evolution", "reml", "estimates", "errors", "likelihood"),
    [
        ("y ~ x * g", TREE, Brownian(), False, [1.52182857, 0.77258525, 0.51886738, -0.05638600],
         [1.36922379, 0.37671286, 1.30975810, 0.44272112], -15.93981792),
        ("y ~ x * g", TREE, LAMBDA, False, [-0.14449845, 1.45473934, 0.38513785, -0.06432844],
         [1.30294188, 0.42898475, 1.55044063, 0.51979413], -14.63230786),
        ("y ~ x", FOSSILS, OrnsteinUhlenbeck(0.02228143), False, [1.82371568, 0.72174348],
         [0.95419299, 0.26310869], -15.79550916),
        ("y ~ x", TREE, LAMBDA, True, [1.05428577, 1.03649695],
         [0.85159306, 0.26563551], -15.61214528),
        ("y ~ x", TREE, Brownian(), True, [1.93884608, 0.69258024],
         [1.03946848, 0.28032587], -16.22495910),
    ],
)  # fmt: skip
def test_it_is_phylolm_and_with_reml_nlme(
    formula, tree, evolution, reml, estimates, errors, likelihood
):
    fit = regress(
        formula, TABLE.sample(frac=1, random_state=0), tree, evolution=evolution, reml=reml
    )
    assert_allclose(fit.coefficients[["estimate", "se"]].T, [estimates, errors], atol=1e-5)
    assert fit.log_likelihood == pytest.approx(likelihood, abs=1e-6)


def test_ou_finds_a_higher_peak_than_the_one_where_phylolm_stops():
    assert regress("y ~ x", TABLE, FOSSILS, evolution=OrnsteinUhlenbeck()).log_likelihood > -15.79


@given(trees(min_tips=5), st.floats(0.05, 2), st.booleans())
def test_ou_with_fossils_and_noise_is_the_dense_fit(tree, alpha, is_noisy):
    y, x, size = np.random.default_rng(0).normal(size=(3, tree.n_tips))
    x, noise = np.column_stack([np.ones_like(x), x]), size**2 / 9 if is_noisy else None
    fit = fit_gls(y, x, tree, OrnsteinUhlenbeck(alpha), noise=noise)
    shape = (
        np.exp(-alpha * cophenetic(tree)) * -np.expm1(-2 * alpha * covariance(tree)) / (2 * alpha)
    )
    matrix = fit.rate * shape + fit.dispersion * np.diag(size**2 / 9) * is_noisy
    weighted = np.linalg.solve(matrix, x)
    assert_allclose(fit.covariance, np.linalg.inv(x.T @ weighted), atol=1e-8)
    assert_allclose(fit.coefficients[:, 0], fit.covariance @ weighted.T @ y, atol=1e-8)
    density = stats.multivariate_normal(cov=matrix * (1 - 2 / len(y))).logpdf(fit.residuals[:, 0])
    assert fit.log_likelihood == pytest.approx(density)


def test_terms_are_the_f_tests_of_nested_fits():
    def squares(right):
        fit = regress(f"y ~ {right}", TABLE, TREE, evolution=Brownian())
        return np.square(phylo.contrasts(TREE, fit.species["residual"].to_numpy()).values).sum()

    row = regress("y ~ x * g", TABLE, TREE, evolution=Brownian()).terms.iloc[0]
    gain, left = squares("g") - squares("x + g"), squares("x * g")
    expected = [
        gain / squares("1"),
        (gain / (gain + left)) ** 0.5,
        stats.f.sf(8 * gain / left, 1, 8),
    ]
    assert_allclose(row[["r2", "effect_size", "p_value"]].astype(float), expected)


def test_a_model_that_can_only_rescale_serves_too():
    class Stranger:
        rescale = LAMBDA.rescale

    table, tree, _ = simulated.noisy_tips(np.random.default_rng(0))
    own, other = (slope(table, tree, evolution=model) for model in (LAMBDA, Stranger()))
    assert_allclose(*(row[["estimate", "se"]].astype(float) for row in (own, other)), rtol=0.02)


@pytest.mark.parametrize(
    "scenario", [simulated.individuals, simulated.slope_within, simulated.stated_errors]
)
def test_error_in_the_predictor_neither_biases_the_slope_nor_narrows_its_interval(scenario):
    rng = np.random.default_rng(1)
    scores = []
    for table, tree, truth in (scenario(rng) for _ in range(40)):
        row = slope(table, tree)
        scores.append((row["estimate"] - truth) / row["se"])
    assert abs(np.mean(scores)) < 0.45 and 0.7 < np.std(scores) < 1.3


def test_shared_bursts_seldom_look_like_a_slope():
    rng = np.random.default_rng(2)
    sets = [simulated.shared_burst(rng)[:2] for _ in range(120)]
    assert np.mean([slope(*each)["p_value"] < 0.05 for each in sets]) < 0.12


def test_slopes_within_species_sex_and_interactions_are_recovered():
    rng = np.random.default_rng(3)
    tree = phylo.pure_birth(1500, rng)
    size, residual, liking = phylo.brownian(tree, np.eye(3), rng).T
    species, is_male = np.arange(1500).repeat(2), rng.random(3000) < 0.5
    own, is_b = rng.normal(0, 0.3, 3000) + 0.4 * is_male, (liking > np.median(liking))[species]
    y = (0.5 + 0.5 * is_b) * size[species] + residual[species] + 1.5 * own + 0.3 * is_male
    columns = {"g": np.where(is_b, "b", "a"), "sex": np.where(is_male, "m", "f")}
    table = simulated.table_of(tree, size[species] + own, rng.normal(y, 0.1), species, **columns)
    found = regress("y ~ x * g + sex", table, tree).coefficients.set_index("term")
    assert_allclose(found["estimate"][["x", "x:g[b]", "sex[m]"]], [0.5, 0.5, 0.3], atol=0.09)
    assert_allclose(found["within_estimate"][["x", "x:g[b]"]], [1.5, 0], atol=0.04)
    assert found["stratum"]["sex[m]"] == "within"


def test_copies_of_an_individual_count_once_and_order_does_not_matter():
    table, tree, _ = simulated.individuals(np.random.default_rng(4), 40)
    copies = pd.concat([table.assign(animal=table.index.astype(str))] * 3).sample(frac=1)
    once, thrice = (regress("y ~ x", each, tree).coefficients for each in (table, copies))
    pd.testing.assert_frame_equal(once, thrice, rtol=1e-5)


def test_gaps_and_trees_are_given_their_share():
    rng = np.random.default_rng(5)
    table, tree, _ = simulated.sloped(rng)
    sample = [tree.with_lengths(tree.lengths * rng.lognormal(0, 1, 199)) for _ in range(10)]
    gaps = table.assign(
        x=table["x"].mask(table.index % 2 == 0), z=table["x"] + rng.normal(0, 0.02, 100)
    )
    plain, helped = slope(gaps, tree), slope(gaps, tree, fill_from=["z"])
    assert plain["gap_share"] > 0.2 > helped["gap_share"] and plain["tree_share"] == 0
    assert helped["estimate"] == pytest.approx(slope(table, tree)["estimate"], abs=0.03)
    assert slope(table, sample)[["gap_share", "tree_share"]].gt(0.02).tolist() == [False, True]
    assert slope(gaps, sample, draws=20)[["gap_share", "tree_share"]].sum() > 0.2


def test_rows_without_a_response_are_left_out_and_their_cost_is_given():
    shares = []
    # What half of the species are worth depends on which half, so several tables are averaged.
    for seed in range(6, 10):
        table, tree, _ = simulated.half_missing(simulated.sloped, "y")(np.random.default_rng(seed))
        found, complete = slope(table, tree), slope(table.dropna(), tree)
        assert found["se"] == pytest.approx(complete["se"])
        shares.append(found["gap_share"])
    assert 0.3 < np.mean(shares) < 0.7


@pytest.mark.parametrize(
    ("scenario", "family", "truth"),
    [(simulated.binary, "binomial", 1.0), (simulated.counts, "poisson", 0.5)],
)
def test_outcomes_and_counts_get_their_own_regressions(scenario, family, truth):
    table, tree, _ = scenario(np.random.default_rng(7), 600, truth)
    fit = regress("y ~ x", table, tree)
    row = fit.coefficients.iloc[1]
    assert fit.family == family and 0 < row["lower"] < truth < row["upper"]
    assert slope(pd.concat([table] * 2), tree, individual="none")["se"] == pytest.approx(row["se"])


def test_aic_finds_the_formula_and_the_model():
    table, tree, _ = simulated.noisy_tips(np.random.default_rng(8))
    models = {"brownian": Brownian(), "lambda": LAMBDA}
    ranking = compare_regressions(["y ~ 1", "y ~ x"], table, tree, models)
    assert ranking.iloc[0, :4].tolist() == ["y ~ x", "lambda", 100, 4]
    with pytest.raises(InputError, match="one response"):
        compare_regressions(["y ~ 1", "x ~ 1"], table, tree, models)


def test_the_species_that_makes_a_conclusion_is_found():
    table, tree, _ = simulated.brownian(np.random.default_rng(9), 40)
    table.loc[7, ["x", "y"]] += 9
    first = regress("y ~ x", table, tree, evolution=LAMBDA).influence().iloc[0]
    assert first["changes_conclusion"] and table["species"][7] in first["removed"]
    if first["species"] == 1:
        without = slope(table.drop(7), tree, evolution=LAMBDA)
        assert first["estimate"] == pytest.approx(without["estimate"])


@pytest.mark.parametrize(
    ("formula", "columns", "cause"),
    [
        ("y ~ x", {"y": 2 * TABLE.x + 1}, "follows exactly from the predictors"),
        ("y ~ x", {"y": 1.5}, "y does not vary"),
        ("y ~ x", {"x": np.nan}, "x has no values"),
        ("y ~ x", {"y": list("abc") * 4}, "3 categories"),
        ("g ~ x", {"x": TABLE.x + 10 * (TABLE.g == "u")}, "separate the responses"),
        ("y ~ x", {"species": list("abcdefghijkz")}, "not in the tree"),
        ("y ~ x", {"species": list("abc") * 4}, "at least 4 species"),
    ],
)
def test_what_cannot_be_fitted_is_named(formula, columns, cause):
    with pytest.raises(InputError, match=cause):
        regress(formula, TABLE.assign(**columns), TREE)


def test_a_level_of_one_species_is_estimated_only_if_it_describes_individuals():
    table, tree, _ = simulated.individuals(np.random.default_rng(10), 40)
    odd = table.index == table.index[table["species"].duplicated()][0]
    stage = np.where(odd, "young", np.where(table.index % 2, "male", "female"))
    diet = np.where(odd, "ants", np.where(table["species"].factorize()[0] % 2, "seeds", "fruit"))
    table = table.assign(y=table["y"] - 5 * odd, stage=stage, diet=diet)
    young = regress("y ~ x + stage", table, tree).coefficients.set_index("term").loc["stage[young]"]
    assert young["stratum"] == "within" and young["lower"] < -5 < young["upper"]
    with pytest.raises(InputError, match="Only one species has the level ants of diet"):
        regress("y ~ x + diet", table, tree)


def test_drawn_predictors_do_not_flatten_the_slope():
    rng, changes = np.random.default_rng(11), []
    for _ in range(12):
        tree = phylo.pure_birth(100, rng)
        # Very close relatives are where noise in a drawn value does most harm.
        tree = tree.with_lengths(np.where(tree.is_tip, 0.05, 1) * tree.lengths)
        x, residual = phylo.brownian(tree, np.eye(2), rng).T
        table = simulated.table_of(tree, x, 2 * x + residual)
        gaps = table.assign(x=table["x"].mask(table.index % 2 == 0))
        changes.append(slope(gaps, tree, draws=4)["estimate"] - slope(table, tree)["estimate"])
    assert abs(np.mean(changes)) < 0.1, np.mean(changes)
