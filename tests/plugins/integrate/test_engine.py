"""The resampling engine against slow versions, and a quick calibration."""

from functools import partial
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.calibration.integration import correlated, rejections
from tests.support import integration as simulated
from tests.support.trees import covariance, trees
from traitwise import phylo
from traitwise_methods.comparative import Brownian
from traitwise_methods.morphometrics import RvCoefficient, integration, resampling
from traitwise_methods.morphometrics.significance import NullDistribution


def rv(x, y):
    return np.sum((x.T @ y) ** 2) / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)


def assert_drawn_from(found, possible):
    nearest = np.abs(np.subtract.outer(found, possible)).argmin(axis=1)
    assert_allclose(found, np.array(possible)[nearest])
    assert found[0] == pytest.approx(possible[0])
    assert len(np.unique(found.round(9))) == len(np.unique(np.round(possible, 9)))


@pytest.mark.parametrize("cells", [2**22, 0])
def test_flips_are_all_the_sign_patterns(monkeypatch, cells):
    monkeypatch.setattr(resampling, "_OUTER_CELLS", cells)
    monkeypatch.setattr(resampling, "_BATCH_CELLS", 200)
    rng = np.random.default_rng(0)
    blocks = [rng.normal(size=(5, width)) for width in (2, 3, 4)]
    signs = np.array(list(product([1, -1], repeat=5)))[..., None]
    found = resampling.flip_signs(blocks, RvCoefficient(), 300, rng)
    for values, (x, y) in zip(found, combinations(blocks, 2), strict=True):
        assert_drawn_from(values, [rv(x * sign, y) for sign in signs])


@pytest.mark.parametrize("on_tips", [False, True])
def test_permutations_are_all_the_orders(monkeypatch, on_tips):
    monkeypatch.setattr(resampling, "_BATCH_CELLS", 2000)
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(4, rng) if on_tips else None
    x, y = rng.normal(size=(2, 4, 3))
    whiten = (lambda values: phylo.contrasts(tree, values).values) if on_tips else np.asarray
    [found] = resampling.permute_rows([x, y], RvCoefficient(), 400, rng, tree)
    assert_drawn_from(found, [rv(whiten(x[list(o)]), whiten(y)) for o in permutations(range(4))])


@given(trees(min_tips=5), st.sampled_from([4, 40]), st.sampled_from(["flip", "permute", "tips"]))
def test_allometry_is_removed_by_generalised_least_squares(tree, traits, test):
    rng = np.random.default_rng(0)
    values, sizes = rng.normal(size=(tree.n_tips, traits)), rng.normal(size=tree.n_tips)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance(tree)))
    design, white = whiten @ np.column_stack([np.ones(tree.n_tips), sizes]), whiten @ values
    residuals = white - design @ np.linalg.lstsq(design, white)[0]
    method = {"statistic": RvCoefficient(), "evolution": Brownian(), "permutations": 19}
    found = integration(**simulated.halves(tree, values, sizes), tree=tree, test=test, **method)
    assert found.overall.statistic == pytest.approx(rv(*np.hsplit(residuals, 2)))


@pytest.mark.parametrize(
    "simulate",
    [
        simulated.under_brownian_motion,
        simulated.with_tip_noise,
        simulated.without_signal,
        simulated.from_raw_landmarks,
        simulated.with_varying_rates,
        simulated.with_allometry,
    ],
)
def test_true_nulls_are_rejected_about_one_time_in_twenty(simulate):
    assert 0.02 <= rejections(simulate, 32, 240, 0, 99)[:, 0].mean() <= 0.09


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), min_size=1, max_size=12))
def test_p_from_two_measures_is_valid_whichever_resample_is_observed(pairs):
    rows = np.array(pairs, dtype=float).T
    found = [
        NullDistribution.of(np.roll(rows, turn, axis=1), False).p_value
        for turn in range(len(pairs))
    ]
    assert all(np.mean(np.less_equal(found, p)) <= p for p in found)


def test_power_is_near_geomorphs():
    ours, theirs = rejections(partial(correlated, correlation=0.15), 64, 150, 0, 99).mean(axis=0)
    assert ours > max(0.6, theirs - 0.06)
