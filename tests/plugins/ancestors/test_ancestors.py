"""The study as its users meet it."""

import dendropy
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import traitwise
from tests.support.twelve_species import TABLE, TREE, X
from traitwise import InputError, Tree
from traitwise_methods import comparative, markov

DIETS = TABLE.assign(diet=["fish, raw"] * 6 + ["seeds"] * 5 + [None]).drop(columns="g")


def test_values_are_in_the_traits_units_and_states_are_the_markov_models():
    result = traitwise.ancestors(DIETS, TREE, "x,diet", "brownian", log="x")
    values = result.ancestral_values
    assert list(values)[:6] == ["trait", "tip_a", "tip_b", "estimate", "lower", "upper"]
    logs = comparative.ancestors(np.log(X), TREE, evolution=comparative.Brownian()).values
    assert_allclose(values[["estimate", "upper"]], np.exp(logs[["estimate", "upper"]]))
    assert result.signal["k"][0] == pytest.approx(comparative.signal(np.log(X), TREE).k)
    fit = markov.fit(DIETS.set_index("species")["diet"], TREE, ["er", "sym", "ard"])
    assert_allclose(result.ancestral_states["probability"], fit.ancestral_states.stack())
    assert result.models.query("chosen")["model"].tolist() == [fit.model]
    assert 1 <= result.changes["mean"].sum() < 2


def test_changes_are_counted_in_their_direction():
    states = pd.Series(list("uuvvuuuuuuuu"), X.index)
    maps = markov.fit(states, TREE).maps(200)
    counts = markov.count_changes(maps)
    assert counts[:, 0, 1].mean() > 0.9 > counts[:, 1, 0].mean()
    assert (counts.sum(axis=(1, 2)) == maps.counts[0]).all() and not counts[:, 0, 0].any()


def test_another_program_reads_the_annotated_tree(tmp_path):
    names = ["it's (a)", *TREE.tip_names[1:]]
    tree, table = Tree(TREE.parents, TREE.lengths, names), DIETS.assign(species=names)
    result = traitwise.ancestors(table, tree, out=tmp_path)
    read = dendropy.Tree.get(path=tmp_path / "ancestors.nex", schema="nexus")
    assert [leaf.taxon.label for leaf in read.leaf_node_iter()] == names
    values = [float(node.annotations.get_value("x")) for node in read.preorder_internal_node_iter()]
    assert_allclose(values, result.ancestral_values.query("trait == 'x'")["estimate"], rtol=1e-5)
    assert read.leaf_nodes()[0].annotations.get_value("diet").strip('"') == "fish_raw"
    assert_allclose(traitwise.read_tree(tmp_path / "ancestors.nex").lengths, TREE.lengths)


def test_a_sample_of_trees_gives_each_node_its_support():
    other = Tree(TREE.parents, TREE.lengths, list("acbdefghijkl"))
    result = traitwise.ancestors(DIETS, [TREE, other, TREE, TREE])
    assert set(result.ancestral_values["support"]) == {0.75, 1}
    sums = result.ancestral_states.groupby(["tip_a", "tip_b"])["probability"].sum()
    assert_allclose(sums, 1)


def test_columns_that_are_no_traits_are_named_and_skipped():
    table = pd.concat(
        [TABLE.assign(sex="f"), TABLE.assign(sex="m", x=TABLE.x + 0.1, y=TABLE.y**1.1)]
    )
    result = traitwise.ancestors(table.assign(legs=4.0, horns=1.0 * (table.g == "u")), TREE)
    assert list(result.summary["models"]) == ["horns", "g"]
    assert "legs (does not vary) and sex (varies within species)" in str(result.summary["findings"])
    with pytest.raises(InputError, match="legs does not vary"):
        traitwise.ancestors(table.assign(legs=4.0), TREE, "legs")


def test_sisters_at_distance_zero_cost_only_k():
    tree = TREE.with_lengths(TREE.lengths * ~np.isin(np.arange(TREE.n_nodes), TREE.tips[:2]))
    result = traitwise.ancestors(TABLE, tree, "x")
    assert result.signal["k"].isna().all() and result.ancestral_values["upper"].notna().all()


def test_sample_sizes_and_errors_are_reconstructed_only_if_named():
    counts = np.arange(12) + 2.0
    table = TABLE[["species"]].assign(bite_force=TABLE.y, n_eggs=counts, temperature_sd=TABLE.x)
    table = table.assign(n_bite=counts, bite_sd=counts / 7, speed_se=counts / 9, n_specimens=counts)
    traits = traitwise.ancestors(table, TREE).signal["trait"].tolist()
    assert traits == ["bite_force", "n_eggs", "temperature_sd"]
    assert traitwise.ancestors(table, TREE, "n_bite").signal["trait"].tolist() == ["n_bite"]
