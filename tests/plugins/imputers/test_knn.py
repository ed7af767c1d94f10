"""The two-step neighbour imputer and the means, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mixed_tables import mixed_table
from traitwise import InputError
from traitwise_plugins.imputers.knn import TwoStepNeighbours
from traitwise_plugins.imputers.means import SpeciesMean, TraitMean


def slow_mean(points, row, donors, values, k):
    squares = (points[donors] - points[row]) ** 2
    shared = np.sum(~np.isnan(squares), axis=1)
    distances = np.where(shared, np.nansum(squares, axis=1) / shared.clip(1), np.inf)
    return values[donors][distances <= np.sort(distances)[:k][-1] * (1 + 1e-9)].mean()


def standardised(table):
    return ((table - table.mean()) / table.std(ddof=0)).to_numpy(copy=True)


@given(seed=st.integers(0, 999), k=st.integers(1, 40), tips=st.integers(2, 20), ties=st.booleans())
def test_equals_the_definition(seed, k, tips, ties):
    table = mixed_table(seed, tips, rows=30, gaps=0.4)[0].drop(columns="sex")
    table = table.round() if ties else table
    points, values = standardised(table), table.to_numpy()
    points[:, table.std() == 0] = np.where(table.isna(), np.nan, 0)[:, table.std() == 0]
    expected = values.copy()
    for row, column in np.argwhere(np.isnan(values)):
        measured = ~np.isnan(values[:, column])
        kin = measured & (table.index == table.index[row])
        donors, count = (kin, 2) if kin.any() else (measured, k)
        expected[row, column] = slow_mean(points, row, donors, values[:, column], count)
    filled = TwoStepNeighbours(k, k_within=2).fit_transform(table)
    np.testing.assert_allclose(filled, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_one_search_picks_the_k_that_trying_each_would(seed):
    table = mixed_table(seed, tips=15, rows=40, gaps=0)[0].drop(columns="sex")
    table.iloc[:3, 3] = np.nan
    points, y = np.delete(standardised(table), 3, axis=1), table.y.to_numpy()

    def error(k):
        others = [table.y.notna().to_numpy() & (table.index != name) for name in table.index]
        return sum((slow_mean(points, r, others[r], y, k) - y[r]) ** 2 for r in range(3, 40))

    assert TwoStepNeighbours().fit(table).k_[3] == min(range(3, 37), key=error)


@pytest.mark.parametrize("k", [{"Y": 7, "absent": 2}, ["y=7"]])
def test_k_can_be_fixed_by_trait(k):
    table = mixed_table()[0].drop(columns="sex")
    expected = TwoStepNeighbours().fit(table).k_
    expected[3] = 7
    np.testing.assert_array_equal(TwoStepNeighbours(k).fit(table).k_, expected)


@pytest.mark.parametrize("k", [0, "many", ["y"], ["y=0"]])
def test_a_bad_k_is_refused(k):
    with pytest.raises(InputError, match="k"):
        TwoStepNeighbours(k).fit(np.eye(3))


def test_means_know_species_however_they_are_spelt():
    table = pd.DataFrame({"x": [1, 3, 8, 4, np.nan]}, ["A a", "A a", "B b", "", "C c"])
    new = pd.DataFrame({"x": np.nan}, ["a_A", "C c", "D d", ""])
    assert SpeciesMean().fit(table).transform(new).x.tolist() == [2, 4, 4, 4]
    assert TraitMean().fit(table).transform(new).x.tolist() == [4, 4, 4, 4]
    assert TwoStepNeighbours().fit(table).transform(new).x.tolist() == [2, 4, 4, 4]
