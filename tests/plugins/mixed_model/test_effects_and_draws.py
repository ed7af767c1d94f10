"""Categories inside the model, and draws whose parameters vary."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support.mixed_tables import mixed_table
from traitwise import phylo
from traitwise_methods import comparative
from traitwise_methods.comparative.mixed_model import categories
from traitwise_plugins.imputers.phylo_mixed import Auto


@settings(max_examples=5)
@given(seed=st.integers(0, 999))
def test_effects_solve_the_dense_equations(seed):
    table, tree = mixed_table(seed, rows=40)
    table["site"] = np.random.default_rng(seed).choice(list("pqrst"), 40)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(categories.EffectEquations._solve, "__defaults__", (1e-14,))
        model = comparative.fit_mixed_model(table[["sex", "site", "a", "y"]], tree, steps=2)
    posterior, levels = model.condition().posterior, model.training.levels
    cells = np.eye(80).reshape(80, 40, 2)
    inverse = np.array([posterior.solve(cell)[1].ravel() for cell in cells])
    designs, priors = [], []
    for column, covariance in zip(levels.T, model.fit.effects.covariances, strict=True):
        own = np.flatnonzero(model.categories.column_of_level == len(designs))[:-1]
        indicators = (column[:, None] == own) * 1.0
        known = indicators.any(axis=1, keepdims=True)
        designs.append(np.kron(known * (indicators - indicators.sum(0) / known.sum()), np.eye(2)))
        priors.append(designs[-1] @ np.kron(np.eye(len(own)), covariance) @ designs[-1].T)
    spread, y = sum(priors), np.nan_to_num(model.training.values).ravel()
    expected = np.linalg.solve(np.eye(80) + spread @ inverse, spread @ inverse @ y)
    found = categories.sum_levels(model.fit.effects.means, levels)
    assert np.allclose(found.ravel(), expected, atol=1e-4)


def test_hundreds_of_localities_are_all_used_and_their_variance_is_not_the_individuals():
    rng = np.random.default_rng(0)
    site, effects = np.arange(1500) % 300, rng.normal(0, 3, 300)
    x = rng.normal(size=1500)
    y, gaps = x + effects[site] + rng.normal(size=1500), rng.random(1500) < 0.15
    table = pd.DataFrame({"x": x, "y": np.where(gaps, np.nan, y), "site": site.astype(str)})
    model = comparative.fit_mixed_model(table)
    mean, sd = (part["y"][gaps] for part in model.fill())
    assert (mean - y[gaps]).std() < 1.25
    assert ((mean - y[gaps]) / sd).std() == pytest.approx(1, abs=0.2)
    assert model.within["y"]["y"] == pytest.approx(2, rel=0.15)
    elsewhere = model.fill(pd.DataFrame({"x": [0.0], "site": "new"}))
    assert elsewhere.sd["y"].item() == pytest.approx(10**0.5, rel=0.2)


def test_draws_of_a_mean_follow_students_distribution():
    """Given 8 normal values, the mean is t with 7 degrees of freedom, and 7 s² / σ² is χ²."""
    values = np.random.default_rng(0).normal(size=8)
    table = pd.DataFrame({"y": np.append(values, [np.nan] * 500)})
    stream = comparative.fit_mixed_model(table).draws(np.random.default_rng(0))
    drawn = np.array([each["y"][8:] for each in islice(stream, 400)])
    scores = (drawn.mean(axis=1) - values.mean()) / stats.sem(values)
    assert stats.kstest(scores, stats.t(7).cdf).statistic < 0.08
    squares = 7 * values.var(ddof=1) / drawn.var(axis=1)
    assert stats.kstest(squares, stats.chi2(7).cdf).statistic < 0.1


def test_a_weak_effect_is_undiminished_in_draws_and_varies_by_its_standard_error():
    rng = np.random.default_rng(1)
    tree, in_trees = phylo.pure_birth(300, rng), np.arange(300) % 2 == 0
    y = np.where(np.arange(300) < 40, rng.normal(size=300), np.nan)
    for group, mean in ((in_trees, 0.5), (~in_trees, 0)):
        y[group] += mean - np.nanmean(y[group])
    table = pd.DataFrame({"y": y, "habitat": np.where(in_trees, "tree", "ground")}, tree.tip_names)
    drawn = np.array(list(islice(Auto().fit(table).draws(rng), 100)))[:, 40:, 0]
    effects = drawn[:, in_trees[40:]].mean(axis=1) - drawn[:, ~in_trees[40:]].mean(axis=1)
    assert effects.mean() == pytest.approx(0.5, abs=0.1)
    assert effects.std() == pytest.approx(np.nanstd(y) * (0.1 + 2 / 130) ** 0.5, rel=0.25)


def test_autos_draws_keep_a_curve():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 400)
    table = pd.DataFrame({"x": x, "y": np.where(np.arange(400) < 100, np.nan, x**2)})
    drawn = next(Auto().fit(table).draws(rng))
    assert np.std(drawn[:100, 1] - x[:100] ** 2) < 0.4
    assert np.array_equal(drawn[100:], table[100:])


def test_many_targets_are_filled_in_blocks_about_as_well_as_together():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.normal(size=(100, 3)).repeat(12, 1) + rng.normal(0, 0.3, (100, 36)))
    table = truth.mask(rng.random(truth.shape) < 0.1)
    blocks = comparative.target_blocks(table)
    assert sorted(name for block in blocks for name in block.targets) == list(range(36))
    assert max(len(block.columns) for block in blocks) <= 20
    errors = (Auto(steps=4).fit_transform(table) - truth).to_numpy()[table.isna()]
    assert errors.std() < 0.36
