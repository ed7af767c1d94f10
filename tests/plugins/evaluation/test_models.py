"""The adapters that make regressors and imputers table completers."""

from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.linear_model import Lasso

import traitwise
from tests.support.mixed_tables import mixed_table
from traitwise import Component, Registry, hookimpl
from traitwise_plugins.evaluation.pipeline import Pipeline

IMPUTERS = ["knn", "mean", "species-mean", "missforest(n_estimators=3)", "phylo-mixed"]
MODELS = [
    *["mean", "ols", "ridge", "elastic-net", "pls", "svr(gamma=0.2)"],
    *(f"{name}(n_estimators=3)" for name in ["random-forest", "extra-trees", "gradient-boosting"]),
    *(f"{name}(n_estimators=3)" for name in ["xgboost", "lightgbm", "catboost"]),
    "stack(base=[ridge, xgboost(n_estimators=2)], meta=average)",
    *["knn", "species-mean", "missforest(n_estimators=3)", "phylo-mixed", "auto"],
]
SPLITTERS = [
    *(f"{name}(folds=2)" for name in ["random", "species", "clade"]),
    *["holdout(repeats=1)", "leave-one-species-out", "phylo-buffer(level=strong)"],
]
SEEN = []


class Spy(RegressorMixin, BaseEstimator):
    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y):
        SEEN.append(X)
        return self

    def predict(self, X):
        SEEN.append(X)
        return np.full(len(X), self.shift)


class Plugin:
    @hookimpl
    def traitwise_regressors(self):
        return [
            Component("plain-spy", "", Spy),
            Component("spy", "", Spy, needs={"species"}, grid={"shift": [50, 0, -50]}),
            Component("text-spy", "", Spy, accepts={"missing", "categories"}),
        ]


REGISTRY = Registry.installed()
REGISTRY.add(Plugin())


def completer(*recipe, tree=None, targets=("y", "z"), **others):
    SEEN.clear()
    return Pipeline.of(REGISTRY, *recipe).build(
        tree=tree, targets=targets, random_state=0, **others
    )


@pytest.mark.parametrize(
    ("model", "imputer", "splitter"),
    list(zip([*MODELS, "sm2(n_estimators=2)"], cycle(IMPUTERS), cycle(SPLITTERS), strict=False)),
)
@settings(max_examples=3)
@given(
    transform=st.sampled_from(["none", "phylo-eigenvectors(n_components=2)"]),
    seed=st.integers(0, 99),
)
def test_hidden_values_never_change_a_folds_predictions(model, imputer, transform, splitter, seed):
    table, tree = mixed_table(seed, tips=4, rows=32)
    recipe = {"model": model, "imputer": imputer, "transform": transform, "splitter": splitter}

    def first_fold():
        # The scale is a choice about the whole table, and not something that a fold fits.
        arguments = {"tree": tree, "targets": "y", "raw": "y", "control": False, "jobs": 1}
        return traitwise.compare(table.reset_index(), **arguments, **recipe).held_out.query(
            "fold == 1"
        )

    before = first_fold()
    table.iloc[before.row - 1, table.columns.get_loc("y")] = -7 * before.observed.to_numpy() + 3
    after = first_fold()
    assert (after.observed != before.observed).all()
    np.testing.assert_array_equal(after.predicted, before.predicted)


@pytest.mark.parametrize("model", [*MODELS[:-2], KNNImputer(), Lasso(0.1)], ids=str)
def test_completes_targets_and_changes_nothing_else(model):
    table, _ = mixed_table()
    table = table.assign(never=np.nan)
    known, new = table[:40], table[40:].replace({"sex": {"m": "juvenile"}})
    targets = ["y", "never", "z"]
    fitted = completer(model, targets=targets).fit(known)
    for rows, asked in [(known, None), (new, new)]:
        filled = fitted.complete(asked, targets).estimates
        np.testing.assert_array_equal(np.where(rows[targets].isna(), np.nan, filled), rows[targets])
        assert np.isfinite(filled[:, [0, 2]]).all() and np.isnan(filled[:, 1]).all()


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_a_target_does_not_help_to_impute_its_own_predictors(imputer):
    table, _ = mixed_table()
    predictors = []
    for values in (table.y, table.y**2):
        completer("plain-spy", imputer, targets=["y"]).fit(table.assign(y=values))
        predictors.append(SEEN[0])
    np.testing.assert_array_equal(*predictors)


def test_each_regressor_gets_what_it_declares():
    table, _ = mixed_table()
    completer("plain-spy").fit(table)
    assert type(SEEN[0]) is np.ndarray
    assert np.isfinite(SEEN[0]).all()
    completer("spy(shift=1)").fit(table)
    assert list(SEEN[0]) == ["a", "b", "c", "z", "sex=f", "sex=m"]
    assert SEEN[0].index.equals(table.y.dropna().index)
    completer("text-spy").fit(table)
    assert SEEN[0].a.hasnans
    assert set(SEEN[0].sex.dropna()) == {"f", "m"}


def test_a_grid_is_searched_unless_the_spec_settles_it():
    table, _ = mixed_table()
    gaps = table.y.isna()
    assert set(completer("spy").fit(table).complete(None, ["y"]).estimates[:, 0][gaps]) == {0}
    assert set(
        completer("spy(shift=50)").fit(table).complete(None, ["y"]).estimates[:, 0][gaps]
    ) == {50}


@pytest.mark.parametrize("model", ["spy", "stack(base=[spy(shift=0), ols])"])
@pytest.mark.parametrize("by_clade", [False, True])
def test_inner_folds_hold_out_whole_species_or_clades(model, by_clade):
    table, tree = mixed_table(tips=30, gaps=0)
    completer(model, tree=tree, targets=["y"], by_clade=by_clade).fit(table)
    held_out = {frozenset(X.index) for X in SEEN if len(X) < 30}
    assert sorted(name for fold in held_out for name in fold) == list(tree.tip_names)
    clades = REGISTRY.choose("splitter", "clade(folds=5)").build(tree=tree).split(table)
    assert (held_out == {frozenset(table.index[rows]) for _, rows in clades}) == by_clade


@pytest.mark.parametrize("model", ["ridge", "missforest(n_estimators=3)"])
def test_transforms_apply_in_order(model):
    table, tree = mixed_table()
    fitted = completer(model, None, ["phylo-eigenvectors", PCA(2)], tree=tree).fit(table[:40])
    assert np.isfinite(fitted.answer(table[40:], "y")["predicted"]).all()


def test_a_target_without_predictors_gets_its_mean():
    table = pd.DataFrame({"y": [1, 2, 3, 6, np.nan]})
    assert completer("ridge", targets=["y"]).fit(table).complete(None, ["y"]).estimates[4] == 3
