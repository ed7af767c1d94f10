import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from traitwise import Tree, phylo
from traitwise.testing import assert_contract
from traitwise_gp.kernels import shared_history
from traitwise_gp.regressor import PhyloGaussianProcess, surprise


def test_it_keeps_the_contract():
    assert_contract("regressor", "gp")


def test_shared_history_of_a_small_tree():
    tree = Tree.from_parents([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["", "", "a", "b", "c"])
    shared = shared_history(tree, pd.Index(["a", "stranger"]), pd.Index(["a", "b", "c", "other"]))
    assert shared.tolist() == [[1, 0.5, 0, 0], [0, 0, 0, 0]]


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    roots, target, at = rng.normal(size=(3, 8, 8)), rng.normal(size=8), rng.normal(size=3)
    parts = roots @ roots.mT
    slow = approx_fprime(at, lambda point: surprise(point, parts, target)[0])
    assert surprise(at, parts, target)[1] == pytest.approx(slow, rel=1e-4)


@pytest.mark.parametrize("source", ["smooth", "phylogeny"])
def test_it_finds_the_signal_in_either_place(source):
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(200, rng)
    X = pd.DataFrame(rng.normal(size=(200, 2)), list(tree.tip_names))
    y = np.cos(2 * X[0].to_numpy()) if source == "smooth" else phylo.brownian(tree, 1, rng)[:, 0]
    model = PhyloGaussianProcess(tree=tree).fit(X[::2], y[::2])
    assert max(model.variances_, key=model.variances_.get) == source
    assert model.score(X[1::2], y[1::2]) > 0.4
