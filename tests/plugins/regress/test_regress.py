"""The study as its users meet it."""

import numpy as np
import pandas as pd
import pytest

import traitwise
from tests.support import regressions as simulated
from tests.support.twelve_species import TABLE, TREE
from traitwise import InputError, Tree
from traitwise_methods import comparative


def test_files_and_report_for_rival_models(tmp_path):
    table = TABLE.rename(columns={"x": "<b>size</b> (mm)"})
    formulas = ["log(y) ~ log(`<b>size</b>`) + g", "log(y) ~ 1"]
    result = traitwise.regress(table, formulas, TREE, ["brownian", "ou"], out=tmp_path)
    coefficients, terms = (
        pd.read_csv(tmp_path / f"{stem}.csv") for stem in ("coefficients", "terms")
    )
    assert list(coefficients)[:6] == ["term", "estimate", "se", "lower", "upper", "p_value"]
    assert list(terms)[:5] == ["term", "df", "r2", "effect_size", "p_value"]
    assert result.summary["formula"] == formulas[0] == result.models["formula"][0]
    assert result.summary["aic"] == pytest.approx(result.models["aic"][0])
    assert result.species["observed"].to_numpy() == pytest.approx(np.log(TABLE["y"]))
    assert "<b>size" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    again = traitwise.run(tmp_path / "study.toml")
    pd.testing.assert_frame_equal(again.coefficients, result.coefficients)


@pytest.mark.parametrize("formula", ["g ~ x", "y ~ 1", "y ~ g", "sqrt(y) ~ x:g"])
def test_every_kind_of_formula_has_a_report(formula, tmp_path):
    traitwise.regress(TABLE, formula, TREE, out=tmp_path)
    assert (tmp_path / "figures" / "residuals.svg").exists()


def test_species_off_the_tree_stop_or_are_dropped_or_placed():
    tree = Tree(TREE.parents, TREE.lengths, [f"{name}us_alba" for name in TREE.tip_names])
    table = TABLE.assign(species=[*tree.tip_names[:-1], "aus_nigra"])
    with pytest.raises(InputError, match="--drop-unmatched"):
        traitwise.regress(table, "y ~ x", tree)
    for option, count in {"drop_unmatched": 11, "place_unmatched": 12}.items():
        assert traitwise.regress(table, "y ~ x", tree, **{option: True}).summary["species"] == count


def test_standard_deviations_with_sample_sizes_are_errors_too():
    table, tree, _ = simulated.stated_errors(np.random.default_rng(0))
    spreads = table.assign(x_sd=2 * table.x_se, y_sd=2 * table.y_se, n=4).drop(
        columns=["x_se", "y_se"]
    )
    stated, derived, exact = (
        traitwise.regress(each, "y ~ x", tree).coefficients["estimate"][1]
        for each in (table, spreads, table[["species", "x", "y"]])
    )
    assert stated == pytest.approx(derived) and stated > exact + 0.03


def test_a_drawn_predictor_is_not_plotted_and_an_interaction_is_explained(tmp_path):
    table = TABLE.assign(x=TABLE["x"].mask(TABLE.index == 3))
    result = traitwise.regress(table, "y ~ x * g", TREE, out=tmp_path)
    assert any("hold only where x is 0 or g is" in line for line in result.verdicts)
    fit = comparative.regress("y ~ x", table, TREE)
    assert fit.species["species"][~fit.is_measured[:, 0]].tolist() == [table["species"][3]]


def test_draws_on_many_trees_do_not_depend_on_their_order_of_work():
    def backwards(work, tasks):
        return [work(task) for task in tasks[::-1]][::-1]

    table, tree, _ = simulated.brownian(np.random.default_rng(0), 40, 0.5)
    table.loc[:5, "x"] = np.nan
    trees = [tree.with_lengths(tree.lengths**power) for power in (1, 0.8, 1.2)]
    usual, other = (
        comparative.regress("y ~ x", table, trees, draws=6, workers=workers).coefficients
        for workers in (map, backwards)
    )
    pd.testing.assert_frame_equal(usual, other)


def test_unknown_is_a_gap_and_no_level_unless_the_column_is_named():
    blank, worded = (
        TABLE.assign(g=TABLE["g"].mask(TABLE.index < 2, gap)) for gap in (None, "Unknown")
    )
    usual, read = (traitwise.regress(table, "y ~ g", TREE) for table in (blank, worded))
    pd.testing.assert_frame_equal(read.coefficients, usual.coefficients)
    assert "'Unknown' in g" in str(read.summary["findings"])
    assert len(traitwise.regress(worded, "y ~ g", TREE, categories="g").coefficients) == 3
