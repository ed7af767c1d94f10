"""The fast statistics of shape against slow ones, and what their tests can and cannot find."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.shape_evolution import evolved
from traitwise import InputError, phylo
from traitwise_methods import comparative, morphometrics
from traitwise_methods.morphometrics.hypotheses import Hypothesis, Resampling

seeds = st.integers(0, 999)
BROWNIAN = {"evolution": comparative.Brownian(), "permutations": 19}


def inverse_root(tree):
    starts, stops = tree.tip_ranges.T
    below = (starts <= np.arange(tree.n_tips)[:, None]) & (np.arange(tree.n_tips)[:, None] < stops)
    values, vectors = np.linalg.eigh(below * tree.lengths @ below.T)
    return vectors / np.sqrt(values) @ vectors.T


def left_by(design, values):
    return values - design @ np.linalg.lstsq(design, values)[0]


@given(seeds)
def test_each_resample_is_a_refit_to_permuted_residuals(seed):
    rng = np.random.default_rng(seed)
    values, design = rng.normal(size=(12, 3)), rng.normal(size=(12, 5))
    null = Resampling(5, seed).test(values, Hypothesis(*np.hsplit(design, [2, 4])))
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(12), (5, 1)), axis=1)
    residuals = left_by(design[:, :2], values)
    for order, ratio in zip([np.arange(12), *orders], null.values, strict=True):
        dealt = residuals[order.argsort()]
        before, after, error = ((left_by(design[:, :k], dealt) ** 2).sum() for k in (2, 4, 5))
        assert ratio == pytest.approx((before - after) / 2 / (error / 7))


@given(seeds, st.booleans())
def test_sums_of_squares_and_rates_are_those_of_the_dense_covariance(seed, marginal):
    data = evolved(np.random.default_rng(seed), tips=14, traits=20)
    white, is_b = inverse_root(data.tree), (data.table["group"] == "b").to_numpy()
    design = white @ np.column_stack([np.ones(14), data.table["size"], is_b])
    total, size, group, both = (
        left_by(design[:, columns], white @ data.shapes) ** 2
        for columns in ([0], [0, 1], [0, 2], [0, 1, 2])
    )
    model = morphometrics.procrustes_anova(
        data.shapes, "shape ~ size + group", data.table, data.tree, marginal=marginal, **BROWNIAN
    )
    expected = [(group - both if marginal else total - size).sum(), (size - both).sum()]
    assert_allclose(model.terms["sum_of_squares"], expected)
    rates = morphometrics.rates_by_group(data.shapes, is_b, data.tree, **BROWNIAN).groups["rate"]
    assert_allclose(rates, [total[~is_b].mean(), total[is_b].mean()], rtol=1e-5)


def test_shapes_tables_and_groups_are_matched_by_name():
    data = evolved(np.random.default_rng(0), tips=20)
    shapes = pd.DataFrame(data.shapes, data.tree.tip_names).sample(frac=1, random_state=1)
    table = data.table.set_axis(data.tree.tip_names).sample(frac=1, random_state=2)
    named, plain = (
        morphometrics.procrustes_anova(y, "shape ~ size * group", x, data.tree)
        for y, x in [(shapes, table), (data.shapes, data.table)]
    )
    pd.testing.assert_frame_equal(named.terms, plain.terms)
    assert_allclose(named.residuals, plain.residuals[data.tree.locate(shapes.index)])
    pd.testing.assert_frame_equal(
        morphometrics.disparity(shapes, table["group"]).groups,
        morphometrics.disparity(data.shapes, data.table["group"]).groups,
    )
    with pytest.raises(InputError, match="Nothing is given for"):
        morphometrics.disparity(shapes, table["group"][1:])


def rejected(p_value, count=60, **settings):
    rng = np.random.default_rng(0)
    return np.mean([p_value(evolved(rng, tips=48, **settings)) <= 0.05 for _ in range(count)])


def term(data, at=0):
    return morphometrics.procrustes_anova(
        data.shapes, "shape ~ size + group", data.table, data.tree, permutations=99
    ).terms["p_value"][at]


def test_tip_noise_and_uneven_rates_do_not_pass_for_effects():
    assert rejected(term, process="tip noise") < 0.14
    assert rejected(lambda data: term(data, 1), process="branch rates", spread=2) < 0.12
    assert rejected(lambda data: term(data, 1), count=10, shift=5) > 0.8


def test_only_the_pairs_with_the_shifted_group_differ():
    data = evolved(np.random.default_rng(1), groups=3, shift=8)
    model = morphometrics.procrustes_anova(data.shapes, "shape ~ group", data.table, data.tree)
    assert (model.pairs("group")["p_adjusted"] < 0.05).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("compare", "power", "spread"),
    [(morphometrics.rates_by_group, 0.8, 4), (morphometrics.disparity, 0.3, 1)],
)
def test_a_fast_group_is_found_and_a_heritable_one_is_not(compare, power, spread):
    def p_value(data):
        return compare(data.shapes, data.table["group"], data.tree, permutations=99).p_value

    assert rejected(p_value, count=30, process="clade rates", spread=spread) < 0.2
    assert rejected(p_value, count=10, speed=8) > power


def test_a_faster_block_and_a_wider_group_are_found():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(40, rng)
    a, b, c = np.hsplit(phylo.brownian(tree, np.eye(18), rng), 3)
    found = morphometrics.rates_by_block({"a": a, "b": b, "c": 2 * c}, tree)
    assert (found.pairs["p_adjusted"] < 0.05).tolist() == [False, True, True]
    shapes = rng.normal(size=(60, 6)) * np.repeat([1, 1, 2], 20)[:, None]
    found = morphometrics.disparity(shapes, np.repeat([*"abc"], 20))
    assert (found.pairs["p_adjusted"] < 0.05).tolist() == [False, True, True]


def test_repeatability_recovers_the_variances_from_uneven_replicates():
    rng = np.random.default_rng(0)
    codes = np.arange(600).repeat(rng.integers(1, 5, 600))
    shapes = 2 * rng.normal(size=(600, 8))[codes] + rng.normal(size=(len(codes), 8))
    assert morphometrics.repeatability(shapes, codes).value == pytest.approx(0.8, abs=0.01)
    within = morphometrics.repeatability(shapes + 9 * (codes % 3)[:, None], codes, codes % 3)
    assert within.value == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(("directional", "fluctuating"), [(0, 0), (0.1, 0), (0, 0.1)])
def test_each_kind_of_asymmetry_is_told_from_the_other(directional, fluctuating):
    rng = np.random.default_rng(1)
    kites = np.tile([[-2.0, 0], [2, 0], [0, 5], [0, -2]], (30, 1, 1))
    kites[:, 0, 1] += directional + fluctuating * rng.normal(size=30)
    digitised = kites.repeat(2, axis=0) + rng.normal(0, 0.02, (60, 4, 2))
    table = morphometrics.symmetry(digitised, [[1, 2]], np.arange(60) // 2).table
    assert (table["p_value"][1:3] < 0.01).tolist() == [directional > 0, fluctuating > 0]


def test_numbered_specimens_are_matched_by_their_numbers():
    shapes = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 4)), index=range(101, 113))
    table = pd.DataFrame({"x": shapes[0]})
    in_order, shuffled = (
        morphometrics.procrustes_anova(shapes, "shape ~ x", each, permutations=9).terms
        for each in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(in_order, shuffled)


def test_a_group_has_its_own_line_whatever_else_is_in_the_formula():
    rng = np.random.default_rng(1)
    tree, (x, other) = phylo.pure_birth(20, rng), rng.normal(size=(2, 20))
    names, is_b = tree.tip_names[::-1], np.arange(20) < 8
    table = pd.DataFrame({"x": x, "other": other, "g": np.where(is_b, "b", "a")}, names)
    shapes = pd.DataFrame({"u": (1 + is_b) * x + other, "v": rng.normal(size=20)}, names)
    model = morphometrics.procrustes_anova(shapes, "shape ~ x * g + other", table, tree, **BROWNIAN)
    assert_allclose(model.means("x", [0, 1], is_b)[0], other[is_b].mean() + np.array([0, 2]))
