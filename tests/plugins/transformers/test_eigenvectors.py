import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.trees import cophenetic, trees
from traitwise import InputError
from traitwise.phylo import pure_birth
from traitwise_plugins.transformers.phylogeny.eigenvectors import PhyloEigenvectors


def rows(names):
    return pd.DataFrame({"sex": "f"}, list(names))


def check_against_gower(tree, known, count):
    """Classical scaling of the known tips' distances, with Gower's formula for the others."""
    halves = -cophenetic(tree)[:, known] / 2
    halves -= halves[known].mean(axis=0)
    halves -= halves.mean(axis=1, keepdims=True)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(halves[known]))
    # Axes are defined only down to the last clear step between eigenvalues.
    steps = np.flatnonzero(-np.diff(np.append(values, 0))[:count] > 1e-3)
    axes = steps[-1] + 1 if len(steps) else 0
    expected = halves @ vectors[:, :axes] / np.sqrt(values[:axes])
    fitted = PhyloEigenvectors(count, tree).fit(rows(np.array(tree.tip_names)[known]))
    found = fitted.transform(rows(tree.tip_names)).iloc[:, 1:].to_numpy()
    assert np.isfinite(found).all()
    np.testing.assert_allclose(
        found[:, :axes] @ found[:, :axes].T, expected @ expected.T, atol=1e-5
    )


@given(trees(3, 16, zero_tips=True), st.integers(1, 6), st.integers(0, 2))
def test_equals_classical_scaling_on_odd_trees(tree, count, new):
    check_against_gower(tree, np.arange(new, tree.n_tips), count)


def test_equals_classical_scaling_on_a_larger_tree():
    check_against_gower(pure_birth(120, np.random.default_rng(0)), np.arange(0, 120, 2), 10)


def test_a_species_off_the_tree_is_at_the_centre_and_columns_are_kept():
    tree = pure_birth(30_000, np.random.default_rng(0))
    found = PhyloEigenvectors(tree=tree).fit_transform(rows([*tree.tip_names, "Other"]))
    assert found.shape == (30_001, 11)
    assert found.loc["Other"].tolist() == ["f", *[0] * 10]


def test_needs_species():
    with pytest.raises(InputError, match="species"):
        PhyloEigenvectors(tree=pure_birth(5, np.random.default_rng(0))).fit(np.eye(5))


def test_an_axis_that_is_constant_over_some_species_is_exactly_so():
    tree = pure_birth(12, np.random.default_rng(0))
    table = pd.DataFrame(index=list(tree.tip_names))
    axes = PhyloEigenvectors(11, tree).fit_transform(table).to_numpy()
    differences = np.abs(axes[:, None] - axes)
    assert (differences == 0).sum() > differences.shape[2] * 12
    assert not ((differences > 0) & (differences < 1e-12)).any()
