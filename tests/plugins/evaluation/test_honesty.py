"""On gaps that arise as real ones do, what `predict` claims is checked against the hidden truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import traitwise
from traitwise import phylo
from traitwise_methods.learning import Calibration, reproducing
from traitwise_methods.learning.selection import fit_line, gains


def animals(rng, species=150, each=1):
    """Sizes of animals whose genera are clades, and their tree."""
    tree = phylo.pure_birth(species, rng)
    tree = tree.with_lengths(tree.lengths / tree.height)
    young = tree.depths > 0.7
    starts = tree.tip_ranges[young & ~young[tree.parents], 0]
    letters = str.maketrans("0123456789", "abcdefghij")
    genera = np.searchsorted(starts, np.arange(species), "right")
    names = [f"G{genus}_s{tip}".translate(letters) for tip, genus in enumerate(genera)]
    of = np.repeat(np.arange(species), each)
    size, own = (0.4 * phylo.brownian(tree, np.eye(2), rng)[of]).T
    size = size + rng.normal(0, 0.1, len(of))
    logs = {"svl": 4 + size, "bite": 2 * size + own + rng.normal(0, 0.15, len(of))}
    table = np.exp(pd.DataFrame(logs)).assign(species=np.array(names)[of])
    return table, traitwise.Tree(tree.parents, tree.lengths, tuple(names))


def predictors_missing_too(rng):
    table, tree = animals(rng)
    return table, rng.random(150) < 0.3, ["bite", "svl"], tree


def a_stale_ratio_beside_the_gaps(rng):
    table, tree = animals(rng)
    hidden = rng.random(150) < 0.3
    table["ratio"] = (table.bite.mask(hidden, table.bite.median()) / table.svl**2 * 1e4).round(3)
    return table, hidden, ["bite"], tree


def trials(rng):
    table, tree = animals(rng, 20, 5)
    table["bite"] *= rng.lognormal(0, 0.4, 100)
    table = table.assign(animal=[f"A{n}" for n in range(100)]).loc[np.repeat(range(100), 4)]
    table["bite"] *= rng.lognormal(0, 0.05, 400)
    return table.reset_index(drop=True), np.repeat(rng.random(100) < 0.3, 4), ["bite"], tree


def single_trials_at_several_temperatures(rng):
    table, _, columns, tree = trials(rng)
    table["temperature"] = rng.normal(0, 3, 400)
    table["bite"] *= np.exp(0.1 * table.temperature)
    return table, rng.random(400) < 0.15, columns, tree


def species_off_the_tree(rng):
    table, tree = animals(rng, 200)
    absent = rng.random(200) < 0.25
    return table, absent, ["bite"], tree.prune(np.flatnonzero(~absent))


def no_tree(rng):
    return animals(rng, 200)[0], rng.random(200) < 0.25, ["bite"], None


def whole_clades(rng):
    table, tree = animals(rng, 200)
    young = tree.depths > 0.4
    starts = tree.tip_ranges[young & ~young[tree.parents], 0]
    return table, np.searchsorted(starts, np.arange(200), "right") % 3 == 0, ["bite"], tree


def whole_sites(rng):
    table, tree = animals(rng, 6, 60)
    site = rng.permutation(360) % 40
    table["bite"] *= rng.lognormal(0, 0.6, 40)[site]
    return table.assign(site=[f"site {n}" for n in site]), site < 12, ["bite"], tree


@pytest.mark.parametrize(
    ("scenario", "model", "most_error"),
    [
        (predictors_missing_too, "ridge", 1.0),
        (predictors_missing_too, "phylo-mixed", 0.65),
        (a_stale_ratio_beside_the_gaps, "phylo-mixed", 0.3),
        (trials, "extra-trees(n_estimators=20)", 0.75),
        (single_trials_at_several_temperatures, "phylo-mixed", 0.1),
        (species_off_the_tree, "phylo-mixed", 0.3),
        (no_tree, "phylo-mixed", 0.32),
        (whole_clades, "extra-trees(n_estimators=20)", 0.75),
        (whole_sites, "ridge", 0.8),
    ],
)
def test_intervals_and_expected_error_hold(scenario, model, most_error):
    lines = []
    for seed in range(5):
        whole, hidden, columns, tree = scenario(np.random.default_rng(seed))
        table = whole.copy()
        table.loc[hidden, columns] = np.nan
        result = traitwise.predict(table, tree=tree, targets="bite", model=model, jobs=1)
        cells, truth = result.predictions, whole.bite[hidden].to_numpy()
        covered = np.mean((cells.lower <= truth) & (truth <= cells.upper))
        squared = np.mean(np.log(cells.estimate / truth) ** 2)
        lines.append([covered, result.summary["expected_rmse"]["bite"] ** 2, squared])
    covered, expected, real = np.mean(lines, axis=0) ** [1, 0.5, 0.5]
    assert 0.82 < covered < 0.97 and 0.8 < expected / real < 1.3 and real < most_error


def test_copies_change_no_score():
    table, tree = animals(np.random.default_rng(0), 30, 3)
    table["animal"] = [f"A{n}" for n in range(90)]
    copied = table.loc[np.repeat(range(90), 1 + np.arange(90) % 4)]
    one, many = (
        traitwise.compare(rows, tree=tree, targets="bite", model="ridge", jobs=1).metrics
        for rows in (table, copied)
    )
    pd.testing.assert_frame_equal(one, many)


def test_a_reproducing_column_is_used_only_if_named():
    table, _ = animals(np.random.default_rng(0))
    table = table.assign(log_bite=np.log10(table.bite).round(2))
    options = {"targets": "bite", "model": "ols", "raw": "log_bite", "jobs": 1}
    unnamed = traitwise.predict(table, **options).summary
    named = traitwise.predict(table, predictors="svl,log_bite", **options).summary
    assert unnamed["predictors"] == ["svl"] and named["expected_rmse"]["bite"] < 0.01
    assert all("log_bite reproduces bite" in " ".join(s["findings"]) for s in (named, unnamed))


@pytest.mark.parametrize(
    ("derive", "found"),
    [
        (lambda y, x: np.log1p(y), [2]),
        (lambda y, x: (y ** (1 / 3)).round(2), [2]),
        (lambda y, x: (y / x**2).round(3), [0, 2]),
        (lambda y, x: (y + x) / 2, [0, 2]),
        (lambda y, x: np.where(np.arange(60) == 7, 100, 1) * y, [2]),
        (lambda y, x: y * np.random.default_rng(1).lognormal(0, 0.03, 60), []),
    ],
)
def test_arithmetic_is_told_from_a_close_relation(derive, found):
    x, other, own = np.random.default_rng(0).lognormal(0, 0.4, (3, 60))
    y = (20 * x**3 * own).round(2)
    assert reproducing(np.column_stack([x, other, derive(y, x)]), y) == found


@given(st.integers(0, 999), st.integers(0, 2))
def test_gains_equal_separate_fits_on_each_columns_rows(seed, count):
    rng = np.random.default_rng(seed)
    X, y, chosen = rng.normal(5, 3, (60, 5)), rng.normal(size=60), list(range(count))
    X[rng.random(X.shape) < 0.15] = np.nan
    for column in range(count, 5):
        larger = fit_line(X, y, [*chosen, column])
        smaller = fit_line(X, np.where(larger.rows, y, np.nan), chosen)
        before, after = (np.square(y - f.predict(X))[larger.rows].sum() for f in (smaller, larger))
        expected = larger.rows.sum() * np.log(before / after)
        assert gains(X, y, chosen)[column] == pytest.approx(expected, abs=1e-6)


def test_the_ols_baseline_finds_an_allometry_among_gappy_columns():
    rng = np.random.default_rng(0)
    size = rng.normal(size=40)
    others = pd.DataFrame(size[:, None] + rng.normal(size=(40, 30))).add_prefix("x")
    table = others.mask(rng.random((40, 30)) < 0.5).assign(svl=size, y=rng.normal(3 * size, 0.5))
    metrics = traitwise.predict(table, targets="y", model="mean", jobs=1).metrics
    assert metrics.set_index("model").r2["ols"] > 0.93


def test_the_level_sets_the_coverage(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["x", "y"])
    table.loc[:99, "y"] = np.nan
    result = traitwise.predict(table, model="mean", level=0.5, jobs=1, out=tmp_path / "out")
    saved, wider = (traitwise.apply(tmp_path / "out", set={"x": 0}, level=v) for v in (None, 0.95))
    halves = [(r.predictions.upper - r.predictions.lower)[0] / 2 for r in (result, saved, wider)]
    assert halves == pytest.approx([0.674, 0.674, 1.96], rel=0.07)
    assert "95% interval" in wider.verdicts[0]


def test_weights_count_as_repeats_in_a_calibration():
    errors = np.random.default_rng(0).normal(size=2000)
    weights = 1 + 2 * (np.abs(errors) > 1)
    weighted = Calibration.from_errors(errors, 2000, weights)
    repeated = Calibration.from_errors(np.repeat(errors, weights), 2000)
    assert weighted.half_width() == pytest.approx(repeated.half_width(), rel=0.01)


def test_a_mean_of_the_sides_that_were_there_fills_neither_side():
    rng = np.random.default_rng(0)
    sides = pd.DataFrame(
        rng.normal(50, 5, (200, 1)) + rng.normal(0, 1, (200, 2)), columns=["left", "right"]
    )
    table = sides.round(2).mask(rng.random((200, 2)) < 0.25)
    table["both"] = table.mean(axis=1)
    result = traitwise.predict(table, model="phylo-mixed", jobs=1)
    cells = result.predictions.query("trait == 'left'")
    truth = sides.left[cells.row - 1].to_numpy()
    assert result.summary["targets"] == ["left", "right"]
    assert np.mean((cells.lower <= truth) & (truth <= cells.upper)) > 0.8


def test_a_logarithm_with_the_same_gaps_is_filled_too_and_flatters_nothing():
    whole, tree = animals(np.random.default_rng(0))
    table = whole.assign(bite=whole.bite.mask(whole.index % 3 == 0))
    alone, both = (
        traitwise.predict(rows, tree=tree, jobs=1)
        for rows in (
            table,
            table.assign(log_bite=np.log10(table.bite), ratio=table.bite / table.svl),
        )
    )
    assert both.summary["predictors"] == ["svl"] and both.filled.notna().all(axis=None)
    expected = [result.summary["expected_rmse"]["bite"] for result in (alone, both)]
    assert expected[1] == pytest.approx(expected[0], rel=0.15)


@pytest.mark.parametrize(
    ("derive", "place"),
    [
        (lambda t: t.bite / t.svl, 0),
        (lambda t: t.bite + t.svl, 3),
        (lambda t: np.log10(t.bite), 3),
        (lambda t: np.log(t.bite / t.svl**2), 3),
    ],
)
def test_a_computed_column_agrees_with_its_filled_sources(derive, place, tmp_path):
    table, _ = animals(np.random.default_rng(0), 60)
    table.loc[::3, "bite"], table.loc[::4, "svl"] = np.nan, np.nan
    table.insert(place, "computed", derive(table).mask(table.index < place))
    result = traitwise.predict(table, model="ridge", draws=1, jobs=1, out=tmp_path / "out")
    new = traitwise.apply(tmp_path / "out", set={"svl": 50})
    for filled in (result.filled, *result.draws, new.filled):
        assert filled.computed.to_numpy() == pytest.approx(derive(filled), rel=1e-4)
    assert result.predictions.eval("lower <= estimate <= upper").all()
