import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import traitwise
from tests.support import geomorph_shape
from tests.support.copies import plugin_of_copies
from tests.support.landmarks import scattered, specimens
from traitwise import InputError, Shapes, phylo
from traitwise_plugins.studies.shape.demo import write_inputs

NAMES = [f"{'ABCDEF'[at // 4]}anus_{'abcd'[at % 4]}alba" for at in range(24)]


@pytest.fixture
def tree():
    tree = phylo.pure_birth(24, np.random.default_rng(0))
    return traitwise.Tree(tree.parents, tree.lengths, NAMES)


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    return scattered(specimens(rng, 24), rng)


@pytest.fixture
def table():
    return pd.DataFrame({"id": NAMES, "diet": [*"ab"] * 12, "depth": np.arange(24.0) % 7 + 1})


def said(result):
    return " ".join(map(str, result.provenance.findings))


@pytest.mark.parametrize("case", geomorph_shape.made_up_cases())
def test_the_results_are_geomorphs(case):
    """results.json names the versions of R, geomorph and RRPP."""
    expected = json.loads((geomorph_shape.CASE / "results.json").read_text())[case]
    found = geomorph_shape.ours(geomorph_shape.made_up_cases()[case])
    gaps = geomorph_shape.differences(found, expected)
    assert gaps.pop("effect_size", 0) < 0.3
    assert max(gaps.values()) < 1e-4, gaps


def test_the_demo_finds_what_was_simulated_and_its_alignment_reads_back(tmp_path):
    result = traitwise.shape(**write_inputs(tmp_path, 0), out=tmp_path / "out")
    assert (result.terms["p_value"] < 0.01).all()
    assert result.summary["rates_p_value"] < 0.05
    assert list(result.scores)[:4] == ["id", "centroid_size", "PC1", "PC2"]
    assert (len(result.scores), len(result.species_scores)) == (192, 48)
    for name in ("aligned.csv", "aligned.tps"):
        again = traitwise.shape(tmp_path / "out" / name)
        assert_allclose(
            again.components["share"][:3],
            traitwise.shape(tmp_path / "skulls.tps").components["share"][:3],
            rtol=0.01,
        )


def test_replicates_count_once(points, table):
    once = traitwise.shape(Shapes(points, NAMES), table, formula="shape ~ size + diet")
    noise = np.random.default_rng(1).normal(0, 1e-6, (72, 9, 2))
    ids = [f"scan {at}" for at in range(72)]
    repeated = table.loc[table.index.repeat(3)].rename(columns={"id": "animal"}).assign(id=ids)
    thrice = traitwise.shape(
        Shapes(points.repeat(3, axis=0) + noise, ids), repeated, formula="shape ~ size + diet"
    )
    pd.testing.assert_frame_equal(thrice.terms, once.terms, rtol=1e-3)
    assert thrice.summary["repeatability"] > 0.999


def test_without_a_tree_a_species_counts_once():
    rng = np.random.default_rng(0)
    points = specimens(rng, 8).repeat(10, axis=0) + rng.normal(0, 0.02, (80, 9, 2))
    species = np.repeat(NAMES[:8], 10)
    table = pd.DataFrame({"id": range(1, 81), "species": species, "diet": np.repeat([*"ab"], 40)})
    result = traitwise.shape(Shapes(points), table, group="diet")
    assert result.terms["p_value"][0] > 0.05
    assert result.disparity["n"].tolist() == [4, 4]
    assert traitwise.shape(Shapes(points), table, group="species").terms["p_value"][0] == 0.001


def test_species_off_the_tree_stop_drop_or_are_placed(points, table, tree):
    given = Shapes(points, NAMES), table, tree.prune(np.arange(1, 24)), "diet"
    with pytest.raises(InputError, match="--drop-unmatched"):
        traitwise.shape(*given)
    assert traitwise.shape(*given, drop_unmatched=True).rates["n"].tolist() == [11, 12]
    assert traitwise.shape(*given, place_unmatched=True).rates["n"].tolist() == [12, 12]


def test_a_sample_of_trees_is_pooled(points, table, tree):
    rng = np.random.default_rng(0)
    trees = [tree.with_lengths(tree.lengths * rng.lognormal(0, 0.5, 47)) for _ in range(3)]
    given = {"group": "diet", "evolution": "brownian", "jobs": 1}
    pooled = traitwise.shape(Shapes(points, NAMES), table, trees, **given)
    each = [traitwise.shape(Shapes(points, NAMES), table, one, **given) for one in trees]
    assert_allclose(pooled.rates["rate"], np.mean([r.rates["rate"] for r in each], axis=0))
    p_values = [result.terms["p_value"][0] for result in each]
    assert sorted(pooled.by_tree.query("test == 'diet'")["p_value"]) == sorted(p_values)
    assert min(p_values) < pooled.terms["p_value"][0] < max(p_values)


def test_sizes_in_another_unit_are_mended_and_other_odd_ones_refused(points):
    clean = traitwise.shape(Shapes(points, NAMES), formula="shape ~ size")
    points[[2, 5]] *= 1000
    mended = traitwise.shape(Shapes(points, NAMES), formula="shape ~ log(size)")
    assert_allclose(mended.terms["r2"], clean.terms["r2"])
    assert mended.suspects["id"].tolist() == [NAMES[2], NAMES[5]]
    assert "brought to the unit of the rest" in said(mended)
    points[7] *= 40
    with pytest.raises(InputError, match=f"{NAMES[7]} .* --odd-sizes keep"):
        traitwise.shape(Shapes(points, NAMES), formula="shape ~ size")
    kept = traitwise.shape(Shapes(points, NAMES), formula="shape ~ size", odd_sizes="keep")
    assert kept.sizes["centroid_size"][2] == pytest.approx(1000 * clean.sizes["centroid_size"][2])


def test_the_column_of_ids_is_found_by_matching_or_named(points, table):
    table = table.rename(columns={"id": "scan"})[["diet", "scan"]].assign(specimen=range(50, 74))
    result = traitwise.shape(Shapes(points, NAMES), table[::-1], group="diet")
    assert result.scores["diet"].tolist() == table["diet"].tolist()
    with pytest.raises(InputError, match="column 'scan'"):
        traitwise.shape(Shapes(points, NAMES), table[1:])
    with pytest.raises(InputError, match="column 'specimen'"):
        traitwise.shape(Shapes(points, NAMES), table, id_column="specimen")


def test_rows_without_a_predictor_or_a_group_are_left_out_by_name(points, table, tmp_path):
    table = table.astype(str)
    table.loc[3, "depth"], table.loc[4, "diet"] = "NA", ""
    result = traitwise.shape(
        Shapes(points, NAMES), table, group="diet", formula="shape ~ log(depth)", out=tmp_path
    )
    assert (len(result.scores), len(result.residuals), result.disparity["n"].sum()) == (24, 23, 23)
    assert f"for lack of a predictor (1 specimens): {NAMES[3]}" in said(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "depth ~ size"}, "must start with shape ~"),
        ({"formula": "shape ~ dite"}, "diet"),
        ({"formula": "shape ~ 1"}, "needs at least one"),
        ({"formula": "shape ~ blank"}, "All the specimens would be left out"),
        ({"components": "phylogenetic"}, "needs --tree"),
        ({"symmetric": True}, "needs --pairs"),
        ({"pairs": [[1, 2]]}, "far from symmetric"),
        ({"links": [[1, 20]]}, "not a landmark"),
    ],
)
def test_what_cannot_be_done_is_refused(points, table, options, message):
    with pytest.raises(InputError, match=message):
        traitwise.shape(Shapes(points, NAMES), table.assign(blank=""), **options)


def test_components_under_other_names_give_the_same_results(points, table, tree, tmp_path):
    plugin = plugin_of_copies(tmp_path, transformer=["procrustes", "fill-landmarks"])
    points[0, 0] = np.nan
    given = Shapes(points, NAMES), table, tree, "diet"
    copied = traitwise.shape(
        *given, superimpose="procrustes-copy", fill="fill-landmarks-copy", plugin=plugin
    )
    for name, expected in traitwise.shape(*given).tables.items():
        pd.testing.assert_frame_equal(copied.tables[name], expected)
    unprojected = traitwise.shape(*given, superimpose="procrustes(project=false)")
    assert not unprojected.aligned.equals(copied.aligned)


@pytest.mark.parametrize("direction", [1, -1])
def test_what_superimposition_leaves_of_size_is_not_allometry(points, direction):
    centred = points - points.mean(axis=1, keepdims=True)
    left = 1 + direction * np.geomspace(0.001, 0.04, len(points))
    scaled = centred * (left / np.linalg.norm(centred, axis=(1, 2)))[:, None, None]
    with pytest.raises(InputError, match="after superimposition"):
        traitwise.shape(Shapes(scaled, NAMES), formula="shape ~ size")


def test_a_category_in_the_formula_colours_the_figures_as_a_group_does(points, table, tmp_path):
    given = {"specimens": table, "formula": "shape ~ size * diet", "permutations": 99}
    traitwise.shape(Shapes(points, NAMES), **given, out=tmp_path / "plain")
    traitwise.shape(Shapes(points, NAMES), **given, group="diet", out=tmp_path / "grouped")
    for name in ("morphospace.svg", "allometry.svg"):
        plain, grouped = (tmp_path / out / "figures" / name for out in ("plain", "grouped"))
        assert plain.read_text() == grouped.read_text()
