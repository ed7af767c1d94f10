"""The linear models against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from traitwise import InputError
from traitwise_plugins.regressors.linear import ElasticNet, LeastSquares, PartialLeastSquares, Ridge

PAIRS = [
    (LeastSquares(), linear_model.LinearRegression()),
    (Ridge(3.0), linear_model.Ridge(3.0)),
    (ElasticNet(0.05, 0.4), linear_model.ElasticNet(0.05, l1_ratio=0.4, tol=1e-12, max_iter=10**5)),
    (PartialLeastSquares(3), PLSRegression(3)),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@given(seed=st.integers(0, 999), shape=st.sampled_from([(40, 4), (25, 8), (8, 20)]))
def test_equals_scikit_learn_on_standardised_data(ours, theirs, seed, shape):
    rng = np.random.default_rng(seed)
    X, new = 1e4 + rng.normal(size=(2, *shape)) * 10.0 ** rng.integers(-2, 3, shape[1])
    X[:, -1] = 0.1
    y = 500 + X[:, 0] / X[:, 0].std() + rng.normal(size=len(X))
    scaled = make_pipeline(StandardScaler(), theirs)
    oracle = TransformedTargetRegressor(scaled, transformer=StandardScaler()).fit(X[:, :-1], y)
    np.testing.assert_allclose(ours.fit(X, y).predict(new), oracle.predict(new[:, :-1]), atol=1e-4)


def test_pls_with_more_components_than_predictors_is_least_squares():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3))[:, [0, 1, 2, 2]], rng.normal(size=30)
    expected = LeastSquares().fit(X, y).predict(X)
    np.testing.assert_allclose(PartialLeastSquares(20).fit(X, y).predict(X), expected, atol=1e-8)


@pytest.mark.parametrize("model", [ours for ours, _ in PAIRS])
def test_a_constant_target_is_predicted(model):
    X = np.random.default_rng(0).normal(size=(10, 2))
    np.testing.assert_allclose(model.fit(X, np.full(10, 0.3)).predict(X), 0.3)


@pytest.mark.parametrize("alpha", [-1, "large", np.nan])
def test_a_bad_parameter_is_named(alpha):
    with pytest.raises(InputError, match="alpha must be a number from 0"):
        Ridge(alpha).fit(np.eye(3), np.arange(3))
