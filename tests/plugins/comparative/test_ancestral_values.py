import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.trees import trees
from tests.support.twelve_species import TREE, X
from traitwise import Tree, phylo
from traitwise_methods.comparative import Brownian, OrnsteinUhlenbeck, PagelLambda, ancestors

# fmt: off
FAST_ANC = [2.67325419, 2.04747460, 2.06093921, 1.73218784, 2.50553993, 1.55794300, 3.14258889,
            3.92766797, 3.81660078, 3.14087613, 3.02167325]
VARIANCES = [0.60031905, 0.38405282, 0.34019963, 0.16649859, 0.08968123, 0.33995875, 0.44349372,
             0.24939242, 0.20444923, 0.37886516, 0.13833620]
# fmt: on


def test_values_and_variances_are_fastancs():
    found = ancestors(X.iloc[::-1], TREE, evolution=Brownian()).values
    assert_allclose([found["estimate"], found["se"] ** 2], [FAST_ANC, VARIANCES], atol=1e-7)


def node_covariance(tree, model):
    paths = phylo.sum_down(tree, np.eye(tree.n_nodes))
    shared = paths * tree.lengths @ paths.T
    if isinstance(model, PagelLambda):
        return model.value * shared + (1 - model.value) * np.diag(tree.depths * tree.is_tip)
    apart = tree.depths + tree.depths[:, None] - 2 * shared
    return np.exp(-model.alpha * apart) * -np.expm1(-2 * model.alpha * shared) / (2 * model.alpha)


@given(
    trees(min_tips=7),
    st.sampled_from([PagelLambda(1, False), PagelLambda(0.6, False), OrnsteinUhlenbeck(0.4)]),
    st.sets(st.integers(0, 6), max_size=3),
)
def test_gaps_and_fossils_give_the_dense_kriging(tree, model, gaps):
    values = pd.Series(np.random.default_rng(0).normal(size=tree.n_tips), tree.tip_names)
    values.iloc[list(gaps)] = np.nan
    found = ancestors(values, tree, evolution=model)
    matrix, known, y = node_covariance(tree, model), tree.tips[found.measured], values.dropna()
    precision = np.linalg.inv(matrix[np.ix_(known, known)])
    root, weights = precision.sum(0) @ y / precision.sum(), matrix[:, known] @ precision
    rate = (y - root) @ precision @ (y - root) / (len(y) - 1)
    left = np.diag(matrix - weights @ matrix[known]) + (1 - weights.sum(1)) ** 2 / precision.sum()
    assert_allclose(found.nodes["estimate"], root + weights @ (y - root), atol=1e-7)
    assert_allclose(found.nodes["se"] ** 2, rate * left, atol=1e-7)


def test_intervals_cover_from_noisy_individuals_with_gaps():
    rng, covered = np.random.default_rng(1), []
    for _ in range(25):
        tree = phylo.pure_birth(80, rng)
        truth = phylo.sum_down(tree, rng.normal(0, tree.lengths**0.5))
        tips = rng.integers(80, size=120)
        values = pd.Series(rng.normal(truth[tree.tips[tips]], 0.5), np.array(tree.tip_names)[tips])
        nodes = ancestors(values, tree).nodes
        covered.append((nodes["lower"] < truth) & (truth < nodes["upper"]))
    assert 0.91 < np.mean(covered) < 0.98


def test_a_node_is_pooled_over_the_trees_that_have_it():
    other = Tree(TREE.parents, TREE.lengths, list("acbdefghijkl"))
    alone, both = (
        ancestors(X, each, evolution=Brownian()).values for each in (TREE, [TREE, other])
    )
    assert both["support"].tolist() == [1, 1, 1, 0.5, 0.5, 1, 1, 1, 1, 1, 1]
    assert both["estimate"].iloc[3] == pytest.approx(alone["estimate"].iloc[3])
    assert both["estimate"].iloc[2] != pytest.approx(alone["estimate"].iloc[2])
