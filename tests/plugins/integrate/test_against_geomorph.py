"""The study on real landmarks, against geomorph 4.1.0 and ape 5.8.1 under R 4.5.3."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import traitwise
from tests.support.integration import geomorph_values
from tests.support.landmarks import geomorph_results
from traitwise import Registry, TraitTable
from traitwise_methods.morphometrics.significance import NullDistribution

ON_TREES = [
    *((name, "") for name in ("bats", "felids", "plethodon18", "plethspecies", "turtles76")),
    *(("plethodon42", kind) for kind in ("", "_polytomy", "_nonultrametric")),
]
WITH_BLOCKS = sorted({name for name, _ in ON_TREES} | {"brains", "lizards", "plethodon", "pupfish"})


def study(folder, column="two_blocks", **options):
    blocks = pd.read_csv(folder / "partition.csv")[["landmark", column]]
    options = {"evolution": "brownian", "align": "joint", "permutations": 19} | options
    return traitwise.integrate(folder / "landmarks.tps", blocks, **options)


def on_geomorphs_coordinates(folder, column, **options):
    frame = pd.read_csv(folder / "aligned.csv", index_col="id")
    labels = pd.read_csv(folder / "partition.csv")[column]
    blocks = pd.DataFrame(
        {"trait": frame.columns, "block": labels.repeat(frame.shape[1] // len(labels))}
    )
    return traitwise.integrate(TraitTable(frame), blocks, permutations=19, **options).summary


def test_the_papers_example(shared):
    folder = shared / "shapes" / "plethodon18"
    for test, words in [("tips", "Adams and Felice's"), ("permute", "geomorph's")]:
        summary = study(folder, tree=folder / "tree.nwk", test=test, permutations=999).summary
        assert round(summary["statistic"], 4) == 0.8145
        assert summary["p_value"] < 0.02
        assert words in " ".join(summary["findings"])


@pytest.mark.parametrize(("name", "kind"), ON_TREES)
def test_r_and_k_on_a_tree(shared, name, kind):
    folder = shared / "shapes" / name
    result, expected = study(folder, tree=folder / f"tree{kind}.nwk"), geomorph_results(folder)
    pls = expected[f"pls_on_contrasts{kind}"]
    assert result.summary["statistic"] == pytest.approx(pls["r_through_origin"], abs=1e-6)
    assert result.axes["r"][0] == pytest.approx(result.summary["statistic"])
    assert_allclose(result.axes["covariance"][:3], pls["singular_values"][:3], rtol=1e-5)
    assert result.summary["K"] == pytest.approx(expected[f"physignal{kind}"]["K"], abs=1e-6)


@pytest.mark.parametrize("name", WITH_BLOCKS)
def test_r_and_cr_without_a_tree(shared, name):
    folder = shared / "shapes" / name
    expected = geomorph_results(folder)
    for count, column in [(2, "two_blocks"), (3, "three_blocks")]:
        entries = [("pls", f"integration_test_{count}", "r")]
        entries += [("cr", f"modularity_test_{count}_no_rotation", "CR")]
        for statistic, entry, key in entries:
            if entry in expected:
                found = study(folder, column, statistic=statistic).summary["statistic"]
                # The reference starts from gpagen's default, which stops before it converges.
                assert found == pytest.approx(expected[entry][key], abs=2e-5), entry
                found = on_geomorphs_coordinates(folder, column, statistic=statistic)["statistic"]
                assert found == pytest.approx(expected[entry][key], abs=1e-9), entry


def test_p_values_effect_sizes_and_their_comparison(shared):
    results = geomorph_results(shared / "shapes" / "plethodon18")
    outcomes = []
    for entry, key in [
        ("two_b_pls", "r"),
        ("phylo_integration_2", "r"),
        ("phylo_modularity_2", "CR"),
    ]:
        outcomes.append(NullDistribution(np.array(results[entry][f"random_{key}"]), key == "CR"))
        assert outcomes[-1].p_value == pytest.approx(results[entry]["P"], abs=1.1e-3)
        assert outcomes[-1].effect_size == pytest.approx(results[entry]["Z"], abs=1e-3)
    expected = [results["compare_pls"][f"pairwise_{key}"][0][1] for key in "zP"]
    assert_allclose(outcomes[0].versus(outcomes[1]), expected, atol=1e-3)


def test_the_calibrations_peer_is_geomorphs_test(shared):
    folder = shared / "shapes" / "plethodon18"
    [tree] = Registry.installed().choose("reader", "newick").build().read(folder / "tree.nwk")
    table = pd.read_csv(folder / "aligned.csv", index_col="id")
    rows = table.index.get_indexer(tree.tip_names)
    orders = np.loadtxt(folder / "permutations_rows.csv", dtype=int, delimiter=",") - 1
    values = table.to_numpy()[rows]
    found = geomorph_values(tree, values[:, :10], values[:, 10:], rows.argsort()[orders[:, rows]])
    assert_allclose(
        found, geomorph_results(folder)["phylo_integration_2"]["random_r"][1:], rtol=1e-6
    )
