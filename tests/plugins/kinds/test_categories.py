import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from tests.calibration.categories import independent, inherited
from traitwise import phylo
from traitwise_methods import categories, markov
from traitwise_methods.categories.logistic import fit_logistic
from traitwise_methods.categories.relatives import Relatives
from traitwise_plugins.imputers.missforest import MissForest


def relatives_on(tips, rng):
    tree = phylo.pure_birth(tips, rng)
    return tree, Relatives.of(tree, tree.tip_names, np.arange(tips))


@given(st.integers(0, 999))
def test_brownian_leave_out_is_dense_conditioning(seed):
    rng = np.random.default_rng(seed)
    tree, relatives = relatives_on(9, rng)
    below = (tree.tips >= np.arange(tree.n_nodes)[:, None]) & (tree.tips < tree.ends[:, None])
    shared = below.T * tree.lengths @ below / tree.height
    values = np.where(rng.random(9) < 0.3, np.nan, rng.normal(size=9))
    for tip, found in enumerate(relatives.brownian(values[:, None], 0.2)[:, 0]):
        seen = ~np.isnan(values) & (np.arange(9) != tip)
        noisy = shared[seen][:, seen] + 0.2 * np.eye(seen.sum())
        assert found == pytest.approx(shared[tip, seen] @ np.linalg.solve(noisy, values[seen]))


@given(st.integers(0, 999))
def test_markov_leave_out_is_a_refit_within_each_half_of_the_tree(seed):
    rng = np.random.default_rng(seed)
    tree, relatives = relatives_on(8, rng)
    codes, shares = rng.integers(-1, 3, 8), np.array([0.5, 0.3, 0.2])
    found = relatives.markov(codes, shares, rate=2, error=0.1)
    # A haphazard state is the same as a longer last branch.
    longer = tree.with_lengths(tree.lengths / tree.height - tree.is_tip * np.log(0.9) / 2)
    first_half = np.arange(8) < tree.tip_ranges[1, 1]
    for tip in range(8):
        seen = (codes >= 0) & (np.arange(8) != tip) & (first_half == first_half[tip])
        allowed = ~seen[:, None] | (codes[:, None] == np.arange(3))
        process = markov.Process(longer, allowed, 2 * (shares - np.eye(3)), tuple(shares))
        assert found[tip] == pytest.approx(process.ancestral_states()[tree.tips[tip]])


def test_logistic_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    y = (X[:, :3] + rng.gumbel(size=(200, 3))).argmax(axis=1)
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(X, y).coef_.T
    assert fit_logistic(X, np.eye(3)[y], np.zeros(3), 2) == pytest.approx(theirs, abs=0.01)


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    p, y, w = rng.dirichlet([1, 1, 1], 50), rng.integers(3, size=50), rng.random(50)
    found, chosen = categories.state_scores(y, p, np.full((50, 3), 1 / 3), w), p.argmax(axis=1)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p, sample_weight=w))
    assert found["skill"] == pytest.approx(
        1 - 1.5 * np.square(p - np.eye(3)[y]).sum(1) @ w / w.sum()
    )
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(y, chosen, sample_weight=w)
    )
    assert (categories.confusion(y, p) == metrics.confusion_matrix(y, chosen)).all()


def skill(table, codes, gaps, tree=None, **settings):
    shown = table.assign(state=np.where(gaps, None, np.array([*"abc"])[codes]))
    found = categories.predict_states(shown, "state", tree, **settings).probabilities
    shares = np.bincount(codes[~gaps]) / np.sum(~gaps)
    return categories.state_scores(codes[gaps], found.to_numpy()[gaps], shares)["skill"]


def test_the_tree_and_the_numbers_both_help():
    tree, table, codes, gaps = inherited(np.random.default_rng(1), 0.3)
    assert skill(table, codes, gaps, tree) > skill(table, codes, gaps) + 0.15 > 0.2


@pytest.mark.parametrize("layout", ["tree", "no species", "two species", "localities"])
def test_noise_has_no_skill_and_does_no_harm(layout):
    rng = np.random.default_rng(2)
    tree = phylo.pure_birth(600, rng)
    names = {"tree": list(tree.tip_names), "two species": ["Aus bus", "Cus dus"] * 300}
    table = pd.DataFrame(rng.normal(size=(600, 3)), names.get(layout)).add_prefix("x")
    if layout == "localities":
        table["site"] = rng.integers(40, size=600).astype(str)
    found = skill(table, rng.integers(3, size=600), rng.random(600) < 0.4, tree)
    assert -0.03 < found < 0.02


def test_a_diet_is_one_fact_per_species_and_sex_is_not():
    rng = np.random.default_rng(3)
    species, male = np.repeat(np.arange(30), 8), rng.random(240) < 0.5
    table = pd.DataFrame(
        {
            "size": rng.normal(size=30)[species] + male + rng.normal(0, 0.2, 240),
            "diet": np.where(np.arange(240) % 8 < 2, rng.choice([*"abc"], 30)[species], None),
            "sex": np.where(np.arange(240) % 4, np.where(male, "m", "f"), None),
        },
        [f"Aus {number}" for number in species],
    )
    table.iloc[:8, 1] = None
    diet = categories.predict_states(table, "diet")
    assert (diet.probabilities.max(axis=1).iloc[8:] == 1).all()
    drawn = categories.draw_states(diet, rng)(table[["size"]])
    assert (drawn.groupby(level=0).nunique() == 1).all()
    guessed = categories.predict_states(table, "sex").likeliest.to_numpy()
    assert np.mean((guessed == "m")[::4] == male[::4]) > 0.85


def test_individuals_of_an_unknown_species_are_not_judged_as_if_it_were_known():
    rng = np.random.default_rng(6)
    species = np.repeat(np.arange(120), 6)
    usual = np.where(
        rng.random(720) < 0.8, rng.integers(3, size=120)[species], rng.integers(3, size=720)
    )
    names = [f"Aus {number}" for number in species]
    table = pd.DataFrame(rng.normal(size=(120, 3))[species], names).add_prefix("x")
    assert skill(table, usual, species % 3 == 0) > -0.04
    assert skill(table, usual, np.arange(720) % 3 == 0) > 0.45


def test_draws_keep_an_effect_and_vary_more_than_independent_choices():
    rng = np.random.default_rng(4)
    _, table, codes, gaps = independent(rng, 0.6)
    shown = table.assign(state=np.where(gaps, None, np.array([*"abc"])[codes]))
    found = categories.predict_states(shown, "state")
    draw = categories.draw_states(found, rng)
    drawn = np.array([draw(table) == "b" for _ in range(100)])
    chances, y = found.probabilities["b"], table["y"].to_numpy()
    assert drawn.sum(axis=1).var() > 1.6 * np.sum(chances * (1 - chances))
    effect = np.mean([y[row].mean() - y[~row].mean() for row in drawn])
    assert effect == pytest.approx(y[codes == 1].mean() - y[codes != 1].mean(), abs=0.25)


def test_missforest_fills_categories():
    size = np.random.default_rng(5).normal(size=120)
    truth = np.where(size > 0, "large", "small")
    table = pd.DataFrame({"size": size, "class": np.where(np.arange(120) % 4, truth, None)})
    assert np.mean(MissForest(30, random_state=0).fit_transform(table)["class"] == truth) > 0.97
