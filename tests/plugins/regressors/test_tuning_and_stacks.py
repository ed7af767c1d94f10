import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import StackingRegressor
from sklearn.model_selection import GridSearchCV

from traitwise import Registry
from traitwise_methods.learning.blends import Average, NonNegativeBlend
from traitwise_methods.learning.forest import RandomForest
from traitwise_methods.learning.tuning import Tuned, inner_folds
from traitwise_plugins.regressors.linear import ElasticNet, PartialLeastSquares, Ridge
from traitwise_plugins.regressors.stack import Stack
from traitwise_plugins.regressors.svr import SupportVectors


def sample(seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 8))
    return X, X[:, 0] + 2 * rng.normal(size=60), np.arange(60) // 6


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40))
def test_inner_folds_test_each_row_once_and_keep_groups_whole(groups):
    groups = np.array(groups)
    folds = inner_folds(groups)
    assert 2 <= len(folds) <= 5
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in folds:
        assert len(set(groups)) == 1 or not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": [0.1, 10, 100, 1000]}),
        (ElasticNet(), {"alpha": [0.3, 0.1, 0.01], "l1_ratio": [0.2, 0.8]}),
        (PartialLeastSquares(), {"n_components": [1, 2, 5]}),
        (SupportVectors(), {"C": [0.1, 1, 10]}),
    ],
)
def test_tuning_equals_a_grid_search(estimator, grid, seed):
    X, y, groups = sample(seed)
    search = GridSearchCV(estimator, grid, cv=inner_folds(groups), scoring="neg_mean_squared_error")
    tuned = Tuned(estimator, grid).fit(X, y, groups)
    assert tuned.best_params_ == search.fit(X, y).best_params_
    np.testing.assert_allclose(tuned.predict(X), search.predict(X))


def test_forests_are_tuned_out_of_bag():
    X, y, _ = sample()
    forest, grid = RandomForest(5, random_state=0), {"min_samples_leaf": [1, 12]}
    assert Tuned(forest, grid).fit(X, np.roll(y, 1)).best_params_ == {"min_samples_leaf": 12}
    assert Tuned(forest, grid).fit(X, X[:, 0]).best_params_ == {"min_samples_leaf": 1}


@pytest.mark.parametrize("passthrough", [False, True])
def test_a_stack_equals_scikit_learns_on_folds_of_the_indexs_species(passthrough):
    X, y, groups = sample()
    base = {"ridge": Ridge(), "forest": RandomForest(5, random_state=0)}
    oracle = StackingRegressor(
        list(base.items()), Ridge(), cv=inner_folds(groups), passthrough=passthrough
    )
    table = pd.DataFrame(X, [f"species {group}" for group in groups])
    stack = Stack(list(base.values()), Ridge(), passthrough).fit(table, y)
    np.testing.assert_allclose(stack.predict(table), oracle.fit(X, y).predict(X))


def test_only_the_inner_folds_of_a_stack_have_smaller_forests(monkeypatch):
    sizes, fit = [], RandomForest.fit
    monkeypatch.setattr(
        RandomForest, "fit", lambda own, *data: sizes.append(own.n_estimators) or fit(own, *data)
    )
    Stack([RandomForest(300)]).fit(*sample())
    assert sizes == [200] * 5 + [300]


def test_the_published_stacks_share_one_base_layer_of_a_thousand_trees():
    stacks = [Registry.installed().choose("regressor", f"sm{n}").build() for n in range(1, 6)]
    metas = [type(getattr(s.meta, "estimator", s.meta)).__name__ for s in stacks]
    assert metas == ["ExtraTrees", "GradientBoosting", "RandomForest", "XGBoost", "SupportVectors"]
    assert {repr(stack.base) for stack in stacks} == {repr(stacks[0].base)}
    assert [base.n_estimators for base in stacks[0].base] == [100, 1000, 100, 1000]


def test_blends():
    y = 100 + np.random.default_rng(0).normal(size=50)
    predictions = np.column_stack([y, 200 - y])
    np.testing.assert_allclose(NonNegativeBlend().fit(predictions, y).coef_, [1, 0], atol=1e-9)
    np.testing.assert_allclose(Average().fit(predictions, y).predict(predictions), 100)
