"""One engine, in which a stranger's component is as good as a built-in."""

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Lasso

import traitwise
from tests.support.mixed_tables import mixed_table
from traitwise import Registry, hookimpl
from traitwise.testing import check
from traitwise_plugins.regressors.linear import Ridge

TABLE, TREE = mixed_table()
GIVEN = {"table": TABLE.reset_index(), "tree": TREE, "targets": "y,z", "seed": 3, "jobs": 1}


@pytest.mark.parametrize("splitter", ["random(folds=3)", "species(folds=3)", "clade(folds=2)"])
@pytest.mark.parametrize("model", ["auto", "ridge"])
def test_predict_and_compare_agree(model, splitter):
    predicted, compared = (
        study(**GIVEN, model=model, splitter=splitter)
        for study in (traitwise.predict, traitwise.compare)
    )
    columns = ["trait", "n", "r2", "skill", "r", "rmse", "mae"]
    own = predicted.metrics[predicted.metrics.model == model].reset_index()
    pd.testing.assert_frame_equal(own[columns], compared.metrics[columns])


class Copies:
    def _copies(self, role):
        entries = Registry.installed().entries(role)
        return [attrs.evolve(e.component, name=f"{e.component.name}-copy") for e in entries]

    @hookimpl
    def traitwise_regressors(self):
        return self._copies("regressor")

    @hookimpl
    def traitwise_meta_regressors(self):
        return self._copies("meta_regressor")

    @hookimpl
    def traitwise_imputers(self):
        return self._copies("imputer")

    @hookimpl
    def traitwise_splitters(self):
        return self._copies("splitter")


@pytest.mark.parametrize(
    ("model", "splitter"),
    [
        ("auto@", "species@(folds=2)"),
        ("ridge@", "phylo-buffer@(level=strong)"),
        ("random-forest@(n_estimators=3)", "random@(folds=2)"),
        ("stack@(base=[pls@, ols@], meta=nnls@)", "clade@(folds=2)"),
    ],
)
def test_a_built_in_under_another_name_gives_identical_results(model, splitter):
    registry = Registry.installed()
    registry.add(Copies())
    one, other = (
        traitwise.compare(
            **GIVEN,
            model=model.replace("@", suffix),
            splitter=splitter.replace("@", suffix),
            registry=registry,
        ).metrics.select_dtypes("number")
        for suffix in ("", "-copy")
    )
    assert one.r2.notna().all() and one.equals(other)


class Fanning(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X, return_std=False):
        return (0 * X[:, 0], X[:, 0]) if return_std else 0 * X[:, 0]


def test_a_regressor_that_knows_its_spread_gets_intervals_of_its_own():
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 3, 2000)
    y, hidden = rng.normal(0, x), np.arange(2000) % 2 == 0
    table = pd.DataFrame({"x": x, "y": np.where(hidden, np.nan, y)})
    cells = traitwise.predict(table, model=Fanning(), raw="x,y", jobs=1).predictions
    assert cells.upper.to_numpy() == pytest.approx(1.645 * x[hidden], rel=0.1)


class WrongGrid(Ridge):
    def predict_grid(self, X, y, new, settings):
        return super().predict_grid(X, y, new, settings) + 1


class Flattering(Lasso):
    capabilities = frozenset({"out_of_bag_error"})

    def out_of_bag_error(self, X, y):
        return 0.0


class Boasting(Lasso):
    capabilities = frozenset({"telepathy"})


@pytest.mark.parametrize(
    ("regressor", "rule"),
    [(WrongGrid, "a grid at once"), (Flattering, "error out of bag"), (Boasting, "capabilities")],
)
def test_a_false_capability_breaks_the_contract(regressor, rule):
    assert [v.rule for v in check("regressor", regressor()) if not v.passed] == [rule]


def test_the_interval_of_a_difference_is_the_paired_standard_errors():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(800, 2)), columns=["x", "y"]).eval("y = y + x")
    result = traitwise.compare(table, targets="y", model=["ols", "mean"], jobs=1)
    cells = result.held_out.eval("squared = (predicted - observed) ** 2")
    squares = cells.pivot(index="row", columns="model", values="squared")
    # By the delta method, an RMSE moves by half of its mean square's relative change.
    influence = squares / (2 * squares.mean() ** 0.5)
    error = (influence["ols"] - influence["mean"]).sem()
    [pair] = result.differences.itertuples()
    assert pair.rmse_difference == pytest.approx(1 - 2**0.5, abs=0.06)
    assert pair.rmse_upper - pair.rmse_difference == pytest.approx(1.96 * error, rel=0.1)
