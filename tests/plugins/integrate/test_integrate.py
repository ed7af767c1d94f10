"""The study as its users meet it."""

import json
import subprocess
import sys

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import traitwise
from tests.support.integration import brownian
from tests.support.landmarks import scattered, specimens
from tests.support.trees import trees
from traitwise import InputError, Shapes, Tree, phylo

TREE = phylo.pure_birth(20, np.random.default_rng(0))
TRAITS = list("abcdef")
BLOCKS = pd.DataFrame({"trait": TRAITS, "block": list("XXXYYY")})
PARTS = pd.DataFrame({"landmark": range(1, 11), "block": list("XXXXXYYYYY")})


def table(correlation=0.6):
    values = brownian(TREE, 6, np.random.default_rng(1), correlation)
    return pd.DataFrame(values, pd.Index(TREE.tip_names, name="species"), TRAITS).reset_index()


def shapes(dimensions=2):
    return Shapes(specimens(np.random.default_rng(2), 20, 10, dimensions), TREE.tip_names)


def figures(*arguments, **options):
    summary = traitwise.integrate(*arguments, permutations=99, **options).summary
    return [summary[key] for key in ("statistic", "p_value", "effect_size")]


def shuffled(tree, rng):
    order, names = rng.permutation(tree.n_nodes), np.full(tree.n_nodes, "", dtype=object)
    names[tree.tips] = tree.tip_names
    parents = np.append(order.argsort(), -1)[tree.parents[order]]
    return Tree.from_parents(parents.tolist(), tree.lengths[order].tolist(), names[order].tolist())


@settings(max_examples=40)
@given(
    trees(min_tips=6),
    st.sampled_from([2, 3]),
    st.booleans(),
    st.sampled_from(
        [
            {},
            {"align": "joint"},
            {"statistic": "cr"},
            {"statistic": "rv", "test": "permute"},
            {"test": "tips", "evolution": "brownian"},
            {"sliders": pd.DataFrame([(1, 2, 3)], columns=["before", "slide", "after"])},
        ]
    ),
)
def test_position_size_and_orders_do_not_matter(tree, dimensions, on_tree, options):
    rng = np.random.default_rng(3)
    points, ids = specimens(rng, 2 * tree.n_tips, 10, dimensions), np.tile(tree.tip_names, 2)
    order = rng.permutation(len(ids))
    moved = Shapes(scattered(points, rng)[order], ids[order])
    found = figures(moved, PARTS, shuffled(tree, rng) if on_tree else None, **options)
    expected = figures(Shapes(points, ids), PARTS, tree if on_tree else None, **options)
    assert_allclose(found, expected, atol=1e-5)


def test_the_units_of_traits_and_branches_do_not_matter():
    scaled = table().assign(**{name: table()[name] * 1e6 + 5 for name in "abc"})[::-1]
    found = figures(scaled, BLOCKS, TREE.with_lengths(TREE.lengths * 300))
    assert_allclose(found, figures(table(), BLOCKS, TREE), atol=1e-6)
    found = figures(table().assign(a=table()["a"] * 1e3), BLOCKS, TREE, standardise=True)
    assert_allclose(found, figures(table(), BLOCKS, TREE, standardise=True), atol=1e-6)


def test_individuals_are_averaged_to_species():
    low, high = table().assign(a=table()["a"] - 1, b=np.nan), table().assign(a=table()["a"] + 1)
    both = pd.concat([low, high.assign(species=high["species"].str.replace("s_", "S "))])
    assert_allclose(figures(both, BLOCKS, TREE), figures(table(), BLOCKS, TREE))
    assert_allclose(figures(both, BLOCKS, average=True), figures(table(), BLOCKS))


def test_specimens_find_their_species_by_table_or_image():
    expected, ids = figures(shapes(), PARTS, TREE), [f"s{number}" for number in range(20)]
    named = pd.DataFrame({"id": ids, "species": TREE.tip_names})[::-1]
    assert figures(attrs.evolve(shapes(), ids=ids), PARTS, TREE, specimens=named) == expected
    images = [f"photos/{name}.jpg" for name in TREE.tip_names]
    assert figures(attrs.evolve(shapes(), ids=ids, images=images), PARTS, TREE) == expected


def test_a_species_that_the_tree_lacks_stops_the_study_unless_dropped():
    misspelt = table().replace("species_07", "specis_07")
    with pytest.raises(InputError, match=r"specis_07 \(nearest: species_07\).*--drop-unmatched"):
        figures(misspelt, BLOCKS, TREE)
    assert figures(misspelt, BLOCKS, TREE, drop_unmatched=True) == figures(
        table().drop(6), BLOCKS, TREE
    )


def test_the_tables_agree_with_each_other():
    result = traitwise.integrate(table(), BLOCKS)
    scores = result.scores.set_index("id").loc[list(TREE.tip_names)]
    loadings = result.loadings.set_index("trait").loc[list("abc"), ["axis_1", "axis_2", "axis_3"]]
    centred = table()[list("abc")] - table()[list("abc")].mean()
    assert_allclose(scores[["X_1", "X_2", "X_3"]], centred @ loadings, atol=1e-12)
    assert scores["X_1"].corr(scores["Y_1"]) == pytest.approx(result.summary["statistic"])
    assert scores["X_2"].cov(scores["Y_2"]) == pytest.approx(result.axes["covariance"][1])
    assert result.axes["share"].sum() == pytest.approx(1)
    assert result.summary["p_value"] == (result.null["r"] >= result.null["r"][0]).mean()


def test_three_blocks_give_the_mean_of_their_pairs():
    result = traitwise.integrate(table(), BLOCKS.assign(block=list("XXYYZZ")), TREE)
    assert result.summary["statistic"] == pytest.approx(result.pairs["statistic"].mean())
    assert "Y_2_with_Z" in result.scores


def test_a_constant_trait_and_more_traits_than_species_work():
    wide = pd.concat([table(), pd.DataFrame(1.5, range(20), [f"z{n}" for n in range(40)])], axis=1)
    blocks = pd.DataFrame({"trait": wide.columns[1:], "block": [*"XXX", *"Y" * 43]})
    assert_allclose(figures(wide, blocks, TREE), figures(table(), BLOCKS, TREE), atol=1e-5)


def test_allometry_alone_is_not_integration():
    sizes = np.random.default_rng(4).lognormal(size=20)
    growing = table(0).assign(mass=sizes, **{n: table(0)[n] + 3 * np.log(sizes) for n in TRAITS})
    assert figures(growing, BLOCKS, TREE)[1] == 0.01
    assert figures(growing, BLOCKS, TREE, allometry=True, size="mass")[1] > 0.1


def test_cr_finds_modules():
    rng = np.random.default_rng(5)
    values = np.hstack([brownian(TREE, 6, rng, 0.8), brownian(TREE, 6, rng, 0.8)])
    traits = pd.DataFrame(values, TREE.tip_names, list("abcdefghijkl"))
    blocks = pd.DataFrame({"trait": traits.columns, "block": [*"X" * 6, *"Y" * 6]})
    ratio, p_value, effect = figures(traits, blocks, TREE, statistic="cr")
    assert ratio < 0.6 and p_value <= 0.03 and effect < -2


def test_a_gap_is_filled_from_its_own_block_only():
    points = np.array(shapes().coordinates)
    points[0, 0] = np.nan
    other = points.copy()
    other[:, 5:] = scattered(points[:, 5:], np.random.default_rng(0))
    found = [
        figures(Shapes(each, TREE.tip_names), PARTS, TREE, mirrored="keep")
        for each in (points, other)
    ]
    assert_allclose(*found, atol=1e-5)


def test_curves_slide_and_jaws_turn():
    curved = attrs.evolve(shapes(), curves=(4,))
    sliders = pd.DataFrame([(7, 8, 9), (8, 9, 10)], columns=["before", "slide", "after"])
    plain = figures(shapes(), PARTS, TREE)
    assert figures(curved, PARTS, TREE) == figures(shapes(), PARTS, TREE, sliders=sliders) != plain
    assert figures(curved, PARTS, TREE, slide_by="none") == plain
    jaw = {"transform": "fix-angle(hinge=1, fixed=[2, 3], moving=[6, 7, 8, 9, 10])"}
    assert_allclose(figures(shapes(), PARTS, TREE, **jaw), plain, atol=1e-5)
    joint = figures(shapes(), PARTS, TREE, align="joint")
    assert figures(shapes(), PARTS, TREE, align="joint", **jaw)[0] != pytest.approx(joint[0])


def test_sisters_at_distance_zero_work_or_are_named():
    ends = np.bincount(TREE.parents[TREE.tips], minlength=TREE.n_nodes).argmax()
    tree = TREE.with_lengths(np.where(TREE.parents == ends, 0, TREE.lengths))
    assert "K is undefined" in traitwise.integrate(table(), BLOCKS, tree).summary["findings"][-1]
    with pytest.raises(InputError, match=r"species_\d+ and species_\d+ are at distance zero"):
        figures(table(), BLOCKS, tree, evolution="brownian")


@pytest.mark.parametrize(
    ("data", "blocks", "options", "words"),
    [
        (table(), BLOCKS.replace("a", "aa"), {}, "no numeric trait named 'aa'"),
        (table(), BLOCKS.assign(block="X"), {}, "2 to 50 blocks"),
        (table(), BLOCKS.replace("f", "a"), {}, "puts trait a in two blocks"),
        (table(), BLOCKS, {"allometry": True}, "name it with --size"),
        (table(), BLOCKS, {"size": "a"}, "positive numbers"),
        (table(), BLOCKS, {"pairs": PARTS}, "--pairs is for landmarks"),
        (table(), BLOCKS, {"versus": BLOCKS}, "no null distribution of r"),
        (table(), BLOCKS.assign(block=list("XYYYYY")), {"statistic": "cr"}, "two or more traits"),
        (table()[:3], BLOCKS, {}, "4 or more species"),
        (table().assign(a=1.5, b=2.5, c=0.5), BLOCKS, {}, "Nothing in the block X varies"),
        (table().assign(b=table()["b"][1:]), BLOCKS, {}, "b are missing for species_01"),
        (shapes(), PARTS.replace(10, 11), {}, "use numbers from 1 to 10"),
        (shapes(), PARTS[3:], {}, "X has fewer than three landmarks"),
        (shapes(), PARTS, {"statistic": "cr", "align": "separate"}, "needs --align joint"),
        (
            attrs.evolve(shapes(), unscaled=np.arange(20) == 1),
            PARTS,
            {"allometry": True},
            "species_02",
        ),
    ],
)
def test_mistakes_are_named(data, blocks, options, words):
    with pytest.raises(InputError, match=words):
        traitwise.integrate(data, blocks, TREE, **options)


@pytest.mark.parametrize(
    "text",
    [
        "a,X\nb,X\nc,X\nd,Y\ne,Y\nf,Y\n",
        "block,trait\nX,a\nX,b\nX,c\nY,d\nY,e\nY,f\n",
        "Trait;Module\r\nF;y\r\nA;X\r\nb ;x\r\nc;X.\r\nd;Y\r\ne;Y\r\n",
        '"","trait","block"\n"1",a,1\n"2",b,1\n"3",c,1\n"4",d,2\n"5",e,2\n"6",f,2\n',
    ],
)
def test_blocks_are_read_as_they_are_saved(tmp_path, text):
    (tmp_path / "blocks.csv").write_text(text)
    assert figures(table(), tmp_path / "blocks.csv", TREE) == figures(table(), BLOCKS, TREE)


def test_many_trees_a_comparison_and_a_3d_report(tmp_path):
    rng = np.random.default_rng(6)
    many = [TREE, TREE, *(phylo.pure_birth(20, rng) for _ in range(3))]
    earlier = traitwise.integrate(table(0.9), BLOCKS, TREE)
    options = {"versus": earlier, "signal": True, "jobs": 1, "out": tmp_path}
    result = traitwise.integrate(shapes(3), PARTS, many, **options)
    alone = traitwise.integrate(shapes(3), PARTS, many[2]).summary
    assert alone["statistic"] in set(result.trees["statistic"])
    assert result.summary["trees"]["statistic"]["median"] == result.trees["statistic"].median()
    assert result.summary["versus"]["z"] < -2 and result.summary["K_p_value"] > 0.05
    assert "Y, low end: top view" in (tmp_path / "figures" / "grids-2.svg").read_text(
        encoding="utf-8"
    )


def test_a_strangers_statistic_gets_the_traits_themselves(cli, tmp_path):
    (tmp_path / "largest.py").write_text(
        "import traitwise\n"
        "class Largest:\n"
        "    def measure(self, first, between, second):\n"
        "        return abs(between).max(axis=(1, 2))\n"
        "@traitwise.hookimpl\n"
        "def traitwise_integration_statistics():\n"
        "    return [traitwise.Component('largest', 'The largest covariance.', Largest)]\n"
    )
    traits = pd.DataFrame(np.random.default_rng(7).normal(size=(6, 20))).add_prefix("t")
    traits.to_csv("t.csv", index=False)
    pd.DataFrame({"t": traits.columns, "b": [*"X" * 10, *"Y" * 10]}).to_csv("b.csv", index=False)
    command = "integrate t.csv --blocks b.csv --plugin largest.py --statistic largest --out out"
    assert cli(*command.split())[0] == 0
    found = json.loads((tmp_path / "out" / "summary.json").read_text())["statistic"]
    assert found == pytest.approx(traits.cov().iloc[:10, 10:].abs().max(axis=None))


def test_the_demo_finds_its_integration_without_scikit_learn(tmp_path):
    script = (
        "import sys; from traitwise.cli import main; main(['demo', 'integrate', '--out', 'demo']); "
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    summary = json.loads((tmp_path / "demo" / "summary.json").read_text())
    assert summary["p_value"] < 0.01 and summary["n"] == 40
    assert traitwise.run(tmp_path / "demo" / "study.toml").summary["p_value"] == summary["p_value"]


def test_blocks_and_sliders_given_in_python_are_kept_with_the_result(tmp_path):
    blocks = {"X": range(1, 6), "Y": [6, 7, 8, 9, 10]}
    first = traitwise.integrate(shapes(), blocks, TREE, sliders=[(1, 2, 3)], out=tmp_path)
    assert first.summary["blocks"] == {"X": 10, "Y": 10}
    again = traitwise.run(tmp_path / "study.toml")
    assert again.summary["statistic"] == pytest.approx(first.summary["statistic"])


def test_repeated_ids_without_a_tree_count_once():
    twice = shapes().take(np.arange(40) // 2)
    assert_allclose(figures(twice, PARTS), figures(shapes(), PARTS), atol=1e-6)
    assert_allclose(figures(twice, PARTS, average=True), figures(shapes(), PARTS), atol=1e-6)
