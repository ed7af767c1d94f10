import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import traitwise
from tests.support.integration import brownian
from tests.support.trees import ancestry, cophenetic, covariance, trees
from tests.support.twelve_species import TREE
from traitwise import InputError, Registry, Tree, hookimpl, phylo
from traitwise_methods.comparative import (
    OrnsteinUhlenbeck,
    PagelLambda,
    branch_scores,
    with_fitted_rates,
)
from traitwise_methods.comparative.evolution import log_likelihood
from traitwise_plugins.evolution_models import traitwise_evolution_models


def noise(tree, traits=3):
    return np.random.default_rng(0).normal(size=(tree.n_tips, traits))


def restricted_precision(tree):
    precision = np.linalg.inv(covariance(tree))
    return precision - np.outer(precision.sum(0), precision.sum(0)) / precision.sum()


@given(trees(min_tips=3))
def test_the_likelihood_is_the_dense_one(tree):
    values, matrix = noise(tree), covariance(tree)
    squares = np.trace(values.T @ restricted_precision(tree) @ values)
    logs = np.linalg.slogdet(matrix).logabsdet + np.log(np.linalg.inv(matrix).sum())
    expected = -0.5 * ((tree.n_tips - 1) * np.log(squares) + logs)
    assert log_likelihood(tree, values, tree.lengths) == pytest.approx(expected)


@given(trees())
def test_branch_scores_are_the_dense_ones(tree):
    below, precision = ancestry(tree), restricted_precision(tree)
    scores, precisions = branch_scores(tree, noise(tree))
    assert_allclose(scores, below.T @ precision @ noise(tree), atol=1e-8)
    assert_allclose(precisions, np.diag(below.T @ precision @ below), atol=1e-8)


@given(trees(), st.floats(0, 1))
def test_lambda_scales_the_covariances_between_tips(tree, value):
    scaled, _ = PagelLambda(value, vary_rates=False).rescale(tree, noise(tree))
    weights = np.where(np.eye(tree.n_tips), 1, value)
    assert_allclose(covariance(scaled), weights * covariance(tree), atol=1e-12)


@given(trees(ultrametric=True), st.floats(0.01, 3))
def test_ou_gives_hansens_covariances(tree, alpha):
    scaled, _ = OrnsteinUhlenbeck(alpha).rescale(tree, noise(tree))
    expected = np.exp(-alpha * cophenetic(tree)) * -np.expm1(-2 * alpha * covariance(tree))
    assert_allclose(covariance(scaled), expected / (2 * alpha), atol=1e-12)


@pytest.mark.parametrize(
    ("model", "name", "truths", "grid"),
    [
        (lambda v: PagelLambda(v, False), "lambda", [0, 0.5, 0.99, 1], 1 - np.geomspace(1, 1e-6)),
        (OrnsteinUhlenbeck, "alpha", [1, 8], np.geomspace(0.01, 100)),
    ],
)
def test_the_fit_is_the_maximum_and_near_the_truth(model, name, truths, grid):
    rng = np.random.default_rng(2)
    tree = phylo.pure_birth(200, rng)
    for truth in truths:
        values = brownian(model(truth).rescale(tree, noise(tree))[0], 20, rng)
        fitted, parameters = model(None).rescale(tree, values)
        others = [model(value).rescale(tree, values)[0].lengths for value in grid]
        best = max(log_likelihood(tree, values, lengths) for lengths in others)
        assert log_likelihood(tree, values, fitted.lengths) > best - 0.01
        assert parameters[name] == pytest.approx(truth, rel=0.25, abs=0.03)


def test_rates_vary_only_if_they_did():
    rng = np.random.default_rng(3)
    tree = phylo.pure_birth(150, rng)
    assert with_fitted_rates(tree, brownian(tree, 10, rng, correlation=0.3)) == (tree, 0)
    logs = rng.normal(size=tree.n_nodes)
    values = brownian(tree.with_lengths(tree.lengths * np.exp(logs)), 10, rng)
    fitted, spread = with_fitted_rates(tree, values)
    assert 0.75 <= spread <= 1.4
    assert np.corrcoef(np.log(fitted.lengths[1:] / tree.lengths[1:]), logs[1:])[0, 1] > 0.5


def test_impossible_models_are_refused():
    fossil = Tree([-1, 0, 0], [0, 1, 2], ["a", "b"])
    with pytest.raises(InputError, match="use --evolution lambda"):
        OrnsteinUhlenbeck().rescale(fossil, noise(fossil))
    with pytest.raises(InputError, match="from 0 to 1"):
        PagelLambda(2).rescale(fossil, noise(fossil))


class Copies:
    @hookimpl
    def traitwise_evolution_models(self):
        return [attrs.evolve(c, name=f"{c.name}-copy") for c in traitwise_evolution_models()]


@pytest.mark.parametrize("name", ["brownian", "lambda", "ou"])
def test_a_model_under_another_name_gives_the_same_results(name):
    registry = Registry.installed()
    registry.add(Copies())
    table = pd.DataFrame(noise(TREE, 4), list(TREE.tip_names), list("wxyz"))
    options = {"tree": TREE, "registry": registry, "jobs": 1}
    own, copy = (
        traitwise.integrate(table, {"A": ["w", "x"], "B": ["y", "z"]}, evolution=each, **options)
        for each in (name, f"{name}-copy")
    )
    assert copy.summary == own.summary | {"evolution": f"{name}-copy"}
