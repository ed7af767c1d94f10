import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from traitwise_methods.comparative import pool


def test_rubins_rules_by_hand():
    row = pool([[1.0], [2.0], [6.0]], [[1.0], [2.0], [3.0]], df=50).table().iloc[0]
    total = 2 + (4 / 3) * 7
    share = (4 / 3) * 7 / total
    df = 1 / (share**2 / 2 + 1 / (50 * (1 - share)))
    assert_allclose(row[["estimate", "se", "df", "gap_share"]], [3, total**0.5, df, share])
    assert row["upper"] == pytest.approx(3 + stats.t.ppf(0.975, df) * total**0.5)
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(3 / total**0.5, df))


def test_gaps_and_trees_get_their_own_shares():
    rng, trees = np.random.default_rng(0), np.arange(2000).repeat(2)
    estimates = rng.normal(0, 2**0.5, 2000)[trees] + rng.normal(size=4000)
    pooled = pool(estimates[:, None], np.ones((4000, 1)), trees=trees)
    assert_allclose([pooled.gap_share, pooled.tree_share], [[0.25], [0.5]], atol=0.03)


def test_a_fit_that_lacks_a_quantity_does_not_count_for_it():
    some = pool([[1, 1.0], [2, np.nan], [4, 3.0]], [[1, 1.0], [1, np.nan], [1, 2.0]]).table()
    assert_allclose(some.iloc[1], pool([[1.0], [3.0]], [[1.0], [2.0]]).table().iloc[0])
