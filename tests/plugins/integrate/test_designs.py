"""Replicates, relatives, ecology and pairs: what counts as evidence, and what the verdict says."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import traitwise
from tests.calibration import replicates
from tests.calibration.replicates import BLOCKS
from tests.support.landmarks import specimens
from traitwise import InputError, Shapes, Tree, phylo
from traitwise_methods import morphometrics


def rng():
    return np.random.default_rng(0)


def summary(*arguments, **options):
    return traitwise.integrate(*arguments, permutations=199, **options).summary


@pytest.mark.parametrize("name", [*list(replicates.NULLS)[:5], list(replicates.NULLS)[-1]])
def test_replicates_do_not_make_integration(name):
    assert replicates.rejected(replicates.NULLS[name], 50, 0) <= 0.14


def test_trials_count_as_their_animals_mean():
    table, _ = replicates.trials(rng())
    found, means = summary(table, BLOCKS), summary(table.groupby("animal").mean(), BLOCKS)
    assert (found["n"], found["unit"]) == (30, "individuals")
    assert_allclose([found["statistic"], found["p_value"]], [means["statistic"], means["p_value"]])
    assert summary(table, BLOCKS, individual="none")["n"] == 90


def test_with_no_tree_individuals_are_compared_within_species_if_they_are_enough():
    few, sparse = replicates.species(rng(), 5)[0], replicates.species(rng())[0][::5]
    assert (summary(few, BLOCKS)["n"], summary(few, BLOCKS, average=True)["n"]) == (30, 5)
    assert summary(sparse, BLOCKS)["unit"] == "species"
    assert summary(sparse, BLOCKS, within_species=True)["n"] == 36
    residuals = few[replicates.TRAITS] - few.groupby("species").transform("mean")
    expected = summary(residuals, BLOCKS)["statistic"]
    assert summary(few, BLOCKS)["statistic"] == pytest.approx(expected)
    assert summary(few[::-1], BLOCKS)["p_value"] == summary(few, BLOCKS)["p_value"]


def test_the_taxonomy_stands_in_for_a_tree_and_places_species():
    table, given = replicates.relatives(rng(), given=True)
    assert "taxonomy stood in" in " ".join(summary(table, BLOCKS, average=True)["findings"])
    assert summary(table, BLOCKS, test="rows", average=True)["evolution"] is None
    tree = given["tree"]
    genera = pd.Series(tree.tip_names).str[:3]
    smaller = tree.prune(np.delete(np.arange(40), genera.duplicated().argmax()))
    assert summary(table, BLOCKS, smaller, drop_unmatched=True)["n"] == 39
    assert summary(table, BLOCKS, [smaller] * 2, place_unmatched=True, jobs=1)["n"] == 40


def test_the_verdict_goes_by_pairs():
    values = rng().normal(size=(60, 6))
    values[:, :4] += 2 * np.random.default_rng(1).normal(size=(60, 1))
    blocks = {"skull": ["a", "b"], "jaw": ["c", "d"], "tail": ["e", "f"]}
    result = traitwise.integrate(pd.DataFrame(values, columns=replicates.TRAITS), blocks)
    assert result.verdicts[0].startswith("1 of the 3 pairs of blocks are integrated")
    assert "skull–jaw (P = 0.003)" in result.verdicts[0] and "tail" not in result.verdicts[0]
    assert result.pairs["p_adjusted"][0] == pytest.approx(3 * result.pairs["p_value"][0])


def test_p_is_pooled_over_a_sample_of_trees():
    table, given = replicates.relatives(rng(), given=True)
    tree = given["tree"]
    others = [Tree(tree.parents, tree.lengths, np.roll(tree.tip_names, n)) for n in (7, 19)]
    result = traitwise.integrate(table, BLOCKS, [tree, *others], jobs=1)
    [pooled] = morphometrics.pooled_p_values(result.trees[["p_value"]].to_numpy())
    assert result.summary["p_value"] == result.pairs["p_value"][0] == pooled


def test_traits_in_different_units_are_standardised():
    table = pd.DataFrame(rng().normal(size=(20, 4)), columns=["a_mm", "b_g", "c_mm", "d_mm"]) + 9
    blocks = {"one": ["a_mm", "b_g"], "two": ["c_mm", "d_mm"]}
    heavier = summary(table.assign(b_g=1000 * table["b_g"]), blocks)
    assert heavier["statistic"] == pytest.approx(summary(table, blocks)["statistic"])


def shapes_and_ecology():
    random = rng()
    tree = phylo.pure_birth(30, random)
    points, rain = specimens(random, 30, 8, 2), random.normal(size=30)
    points = morphometrics.procrustes(points).coordinates
    points[:, 0, 0] += 0.1 * rain
    diet = np.resize(["fruit", "leaves", "seeds"], 30)
    table = pd.DataFrame({"species": tree.tip_names, "rain": 900 + 100 * rain, "diet": diet})
    return Shapes(points, tree.tip_names), table, tree


def test_shape_is_set_against_ecology(tmp_path):
    shapes, table, tree = shapes_and_ecology()
    result = traitwise.integrate(shapes, tree=tree, ecology=table[::-1], out=tmp_path)
    assert result.summary["blocks"] == {"shape": 16, "ecology": 4}
    assert result.summary["p_value"] < 0.01
    loadings = result.loadings.query("block == 'ecology'").set_index("trait")["axis_1"]
    assert loadings.abs().idxmax() == "rain"
    assert {"grids-1.svg", "loadings.svg"} <= {path.name for path in tmp_path.glob("figures/*")}
    sheet = table.rename(columns={"species": "id"}).assign(rain=table["rain"] / 25.4)
    same = traitwise.integrate(shapes, tree=tree, specimens=sheet, traits=["rain", "diet"])
    assert same.summary["statistic"] == pytest.approx(result.summary["statistic"])


def test_gaps_in_ecology_are_named_or_dropped():
    shapes, table, tree = shapes_and_ecology()
    with pytest.raises(InputError, match="no row for species_01"):
        summary(shapes, tree=tree, ecology=table[1:])
    table.loc[3, "diet"] = None
    with pytest.raises(InputError, match="missing for species_04"):
        summary(shapes, tree=tree, ecology=table)
    assert summary(shapes, tree=tree, ecology=table[1:], drop_incomplete=True)["n"] == 28


def test_allometry_is_not_led_by_sizes_in_another_unit():
    shapes, _, tree = shapes_and_ecology()
    points = shapes.coordinates * rng().lognormal(0, 0.2, (30, 1, 1))
    wrong = points * np.where(np.arange(30) < 3, 1000, 1)[:, None, None]
    blocks = {"one": range(1, 5), "two": range(5, 9)}
    found = [summary(Shapes(p, shapes.ids), blocks, tree, allometry=True) for p in (points, wrong)]
    assert found[0]["statistic"] == pytest.approx(found[1]["statistic"])
