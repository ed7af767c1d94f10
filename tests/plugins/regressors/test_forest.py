"""The tree ensembles against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble

from traitwise import InputError
from traitwise_methods.learning import Grower, Rules
from traitwise_methods.learning.forest import ExtraTrees, GradientBoosting, RandomForest
from traitwise_plugins.regressors.boosting import CatBoost, LightGBM, XGBoost


def curved(seed, rows=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.3, rows)


@given(
    seed=st.integers(0, 999), depth=st.integers(1, 6), leaf=st.integers(1, 4), ties=st.booleans()
)
def test_boosting_makes_the_same_cuts_as_scikit_learn(seed, depth, leaf, ties):
    X, y = curved(seed, 50)
    X = X.round() if ties else X
    settings = {"n_estimators": 4, "max_depth": depth, "min_samples_leaf": leaf, "random_state": 0}
    expected = ensemble.GradientBoostingRegressor(**settings).fit(X, y).predict(X)
    np.testing.assert_allclose(GradientBoosting(**settings).fit(X, y).predict(X), expected)


@pytest.mark.parametrize("settings", [{}, {"max_features": 0.5, "min_samples_leaf": 4}])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(RandomForest, ensemble.RandomForestRegressor), (ExtraTrees, ensemble.ExtraTreesRegressor)],
)
def test_a_forest_differs_from_scikit_learns_only_as_another_seed_does(ours, theirs, settings):
    (X, y), (new, _) = curved(0), curved(1)
    one, other, own = (
        forest(100, random_state=seed, **settings).fit(X, y).predict(new)
        for seed, forest in enumerate([theirs, theirs, ours])
    )
    assert np.std(own - one) < 1.25 * np.std(other - one)


@pytest.mark.parametrize(("given", "share"), [(1, 0.25), (3, 0.75), (9, 1.0), ("sqrt", 0.5)])
def test_max_features_is_read_as_in_scikit_learn(given, share):
    X, y = curved(0, 40)
    one, other = (RandomForest(3, each, random_state=0).fit(X, y) for each in (given, share))
    np.testing.assert_array_equal(one.predict(X), other.predict(X))


@pytest.mark.parametrize("given", [0, 1.5, "most"])
def test_other_max_features_are_refused(given):
    with pytest.raises(InputError, match="max_features must be a count"):
        ExtraTrees(1, given).fit(*curved(0, 10))


def test_out_of_bag_error_estimates_held_out_error():
    (X, y), (new, truth) = curved(0, 600), curved(1, 2000)
    forest = RandomForest(50, random_state=0)
    held_out = np.mean((forest.fit(X, y).predict(new) - truth) ** 2)
    assert forest.out_of_bag_error(X, y) == pytest.approx(held_out, rel=0.3)


def test_a_rows_own_value_never_reaches_its_out_of_bag_prediction():
    X, y = curved(0, 60)
    bags = np.tile(np.arange(60) >= 10, (5, 1))

    def predicted(y):
        grower = Grower(X, Rules(4, damping=2, at_rows=True), np.random.default_rng(0))
        forest = grower.forest(y, bags)
        return forest.out_of_bag(X, bags), forest.predict(X)

    before, everywhere = predicted(y)
    assert np.isnan(before[10:]).all()
    np.testing.assert_allclose(before[:10], everywhere[:10])
    np.testing.assert_array_equal(predicted(y + 9 * ~bags[0])[0], before)


def test_several_outputs_share_their_trees():
    X, y = curved(0, 80)
    one, two = (
        Grower(X, Rules(2, 5), np.random.default_rng(0)).forest(np.transpose(each), [np.ones(80)])
        for each in ([y], [np.ones(80), y])
    )
    np.testing.assert_allclose(two.predict(X), np.column_stack([np.ones(80), one.predict(X)]))


def test_an_absurd_size_is_refused():
    with pytest.raises(InputError, match="n_estimators must be a whole number from 1 to 10000"):
        RandomForest(10**9).fit(*curved(0, 10))


@pytest.mark.parametrize("booster", [XGBoost, LightGBM, CatBoost])
def test_boosters_take_gaps_and_any_units_and_write_nothing(booster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = curved(0)
    X[::7, 0], y = np.nan, 1 + 1e-9 * y
    assert booster(30, 0.3, random_state=2**32 - 1).fit(X, y).score(X, y) > 0.7
    assert not list(tmp_path.iterdir())
