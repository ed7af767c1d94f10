import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import traitwise
from tests.calibration.assign import gappy_traits
from traitwise import Shapes
from traitwise_methods.assignment.trait_gaps import NormalGroups
from traitwise_plugins.studies.assign.demo import simulate

QUICK = {"shuffles": 0, "jobs": 1, "allometry": "off"}
COVARIANCE = 0.4 * np.eye(3) + 0.6
MEANS = np.array([[0, 0, 0], [2, 0, -1], [0, 2, 1]])


def gappy(rows, means=MEANS, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(rows) % 3
    values = means[groups] + rng.multivariate_normal(np.zeros(3), COVARIANCE, rows)
    gaps = np.arange(3) == rng.integers(4, size=(rows, 1))
    return np.where(gaps, np.nan, values), groups


def table_of(values, groups):
    return pd.DataFrame(values, columns=list("xyz")).assign(
        id=[f"s{row}" for row in range(len(groups))], group=np.array(list("abc"))[groups]
    )


def test_the_model_of_gaps_recovers_the_groups():
    model = NormalGroups.fit(*gappy(6000))
    assert_allclose(model.means, MEANS, atol=0.07)
    assert_allclose(np.linalg.inv(model.precision), COVARIANCE, atol=0.07)


@pytest.mark.parametrize("priors", [(1, 1, 1), (6, 1, 3)])
def test_posteriors_are_those_of_the_traits_that_were_measured(priors):
    table = table_of(*gappy(3060))
    table.loc[3000:, "group"] = ""
    stated = "a={},b={},c={}".format(*priors)
    found = traitwise.assign(table, priors=stated, components=3, folds=2, **QUICK).assignments
    exact = []
    for row in table[list("xyz")][3000:].to_numpy():
        kept = ~np.isnan(row)
        spread = COVARIANCE[kept][:, kept]
        odds = priors * np.array(
            [multivariate_normal.pdf(row[kept], m[kept], spread) for m in MEANS]
        )
        exact.append(odds / odds.sum())
    assert np.abs(found.filter(like="p_").to_numpy() - exact).mean() < 0.025


def test_a_held_out_label_does_not_reach_the_fill():
    table = table_of(*gappy(90))
    options = {"priors": "equal", "folds": 3, **QUICK}
    first = traitwise.assign(table, **options).held_out.query("fold == 1")
    table.loc[first.index, "group"] = ""
    again = traitwise.assign(table, **options).assignments
    assert_allclose(again.filter(like="p_"), first.filter(like="p_"), atol=1e-8)


def test_broken_shells_are_neither_strangers_nor_overconfident():
    truth = np.array(["East", "West"] * 100)
    shells, specimens = simulate(0, truth)
    points = shells.coordinates.copy()
    points[53::2, :12] = points[54::2, 13:] = np.nan
    given = {"specimens": specimens, "group": "lineage", "remove": "sex", "folds": 2}
    found = traitwise.assign(Shapes(points, shells.ids), **given, **QUICK).assignments
    wrong = np.mean(found["assigned"] != truth)
    assert (found["flags"] == "atypical").mean() < 0.04
    assert wrong < 0.25
    assert wrong < 1 - found.filter(like="p_").max(axis=1).mean() + 0.05


def test_gaps_in_few_references_make_members_neither_strange_nor_certain():
    found = gappy_traits(distance=3, share=0.4, runs=8)
    wrong, sure = found["assigned"] != found["truth"], found.filter(like="p_").max(axis=1)
    assert (found["flags"] == "atypical").mean() < 0.04
    assert wrong[sure > 0.95].mean() < 0.05
