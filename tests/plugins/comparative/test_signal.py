import numpy as np
import pytest
from hypothesis import given

from tests.support.trees import covariance, trees
from tests.support.twelve_species import TREE, X
from traitwise import InputError, phylo
from traitwise_methods import comparative


def test_signal_is_phylosigs_in_any_order():
    found = comparative.signal(X.sample(frac=1, random_state=0), TREE)
    assert found.k == pytest.approx(0.865958766184, abs=1e-9)
    assert found.lambda_ == pytest.approx(0.77856444, abs=5e-5)
    assert found.log_likelihood == pytest.approx(-17.28950422)
    assert found.lambda_p_value == pytest.approx(0.04380571)
    assert 0.001 < found.k_p_value < 0.1


def test_tips_without_a_value_are_left_out():
    assert comparative.signal(X.mask(X > 4), TREE) == comparative.signal(X[X <= 4], TREE)


@given(trees(min_tips=3))
def test_multivariate_k_is_its_definition(tree):
    values, matrix = np.random.default_rng(0).normal(size=(tree.n_tips, 14)), covariance(tree)
    precision = np.linalg.inv(matrix)
    about = values - precision.sum(0) @ values / precision.sum()
    expected = (np.trace(matrix) - tree.n_tips / precision.sum()) / (tree.n_tips - 1)
    k = np.vdot(about, about) / np.trace(about.T @ precision @ about) / expected
    assert comparative.blomberg_k(values, tree, 5)[0] == pytest.approx(k)


def test_contrasts_go_by_label_and_are_apes():
    found = phylo.contrasts(TREE, X.sample(frac=1, random_state=0).rename(str.upper)).values
    assert np.square(found).sum() == pytest.approx(4.20449175102)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.arange(24.0), "has 12 tips"),
        (X.iloc[1:], "have no value: a"),
        (X.rename({"a": "z"}), "not tips of the tree: z"),
        (X.iloc[[0, *range(12)]], "several values: a"),
    ],
)
def test_contrasts_refuse_values_that_are_not_one_to_a_tip(values, cause):
    with pytest.raises(InputError, match=cause):
        phylo.contrasts(TREE, values)
