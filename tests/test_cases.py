"""Inputs that broke other tools, through whole studies. The readers' own tests cover the rest."""

import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import InputError, Tree
from traitwise_plugins.studies.predict.simulation import simulate_lizards


@pytest.fixture(scope="module")
def lizards():
    simulated = simulate_lizards(species=16, individuals=120, seed=2)
    return simulated.table[["species", "svl", "bite_force"]], simulated.tree


def predicted(table, tree):
    quick = {"model": "phylo-mixed", "splitter": "random(folds=2)", "jobs": 1}
    return traitwise.predict(table, tree=tree, targets="bite_force", **quick).predictions


def test_underscores_and_case_name_the_same_species(lizards):
    table, tree = lizards
    names = [name.lower().replace(" ", "_") for name in tree.tip_names]
    assert not set(names) & set(table["species"])
    respelt = Tree(tree.parents, tree.lengths, names)
    pd.testing.assert_frame_equal(predicted(table, respelt), predicted(table, tree))


def test_a_tree_that_is_ultrametric_up_to_rounding_predicts_the_same(lizards):
    table, tree = lizards
    rounded = tree.with_lengths((tree.lengths / tree.height).round(5))
    exact = predicted(table, tree)["estimate"]
    np.testing.assert_allclose(predicted(table, rounded)["estimate"], exact, rtol=1e-3)


def test_sisters_at_distance_zero_predict_as_sisters_that_almost_are(lizards):
    table, tree = lizards

    def estimates(length):
        lengths = np.where(tree.is_tip, length * tree.height, tree.lengths)
        return predicted(table, tree.with_lengths(lengths))["estimate"]

    np.testing.assert_allclose(estimates(0), estimates(1e-9), rtol=1e-3, equal_nan=False)


@pytest.mark.parametrize("study", ["compare", "audit"])
def test_a_species_off_the_tree_stops_a_comparison_and_is_named(lizards, study):
    table, tree = lizards
    table = table.replace(table["species"][0], "Absent species")
    with pytest.raises(InputError, match="Absent species"):
        getattr(traitwise, study)(table, tree=tree, targets="bite_force", jobs=1)


def test_audit_names_a_text_target(lizards):
    table = lizards[0].assign(diet=["ants", "fruit"] * 60)
    with pytest.raises(InputError, match="diet cannot be a target"):
        traitwise.audit(table, targets="diet", jobs=1)
