import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from traitwise_methods.morphometrics import CovarianceRatio, PlsCorrelation, RvCoefficient
from traitwise_methods.morphometrics.lanczos import leading_vectors

seeds, widths = st.integers(0, 999), st.sampled_from([1, 2, 5, 13, 40])


@given(seeds, widths, widths, st.sampled_from([1, 0.9, 0.1, 0]), st.sampled_from([1e-20, 1, 1e20]))
def test_lanczos_finds_the_first_singular_vectors(seed, rows, columns, decay, scale):
    matrices = np.random.default_rng(seed).normal(size=(20, rows, columns))
    matrices *= scale * decay ** np.arange(columns)
    left, right = leading_vectors(matrices)
    expected, values, _ = np.linalg.svd(matrices)
    assert_allclose(np.abs(left), np.abs(expected[..., 0]), atol=1e-6)
    assert_allclose(np.linalg.norm(right, axis=1), values[:, 0], rtol=1e-10)


@pytest.mark.parametrize(
    "matrix",
    [np.zeros((3, 2)), np.eye(20), np.array([[1.0], [-1.0]]), np.diag([1, 1 + 1e-5, *[0.5] * 20])],
)
def test_lanczos_on_degenerate_matrices(matrix):
    _, right = leading_vectors(matrix[None])
    assert np.linalg.norm(right) == pytest.approx(np.linalg.norm(matrix, 2), rel=1e-9)


@given(seeds, widths, widths)
def test_pls_and_rv_follow_their_definitions(seed, first, second):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(9, first)), rng.normal(size=(9, second))
    parts = (x.T @ x)[None], (x.T @ y)[None], (y.T @ y)[None]
    left, _, right = np.linalg.svd(x.T @ y)

    def cosine(a, b):
        return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)

    assert_allclose(PlsCorrelation().measure(*parts), cosine(x @ left[:, 0], y @ right[0]))
    assert_allclose(RvCoefficient().measure(*parts), cosine(x @ x.T, y @ y.T))


@given(seeds)
def test_cr_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    covariance, labels = np.cov(rng.normal(size=(9, 20))), rng.permutation(9) // 3
    a, b, hollow = labels == 0, labels == 1, covariance - np.diag(np.diag(covariance))
    norms = [np.linalg.norm(hollow[i][:, j]) for i, j in [(a, b), (a, a), (b, b)]]
    found = CovarianceRatio().measure_partitions(covariance, a[None], b[None])
    assert_allclose(found, norms[0] / np.sqrt(norms[1] * norms[2]))
