import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import traitwise
from traitwise import InputError, Tree, match_tree, phylo, taxonomy_of, taxonomy_tree

NEWICK = "(((Aus_a:1,Aus_b:1):3,(Bus_a:2,Bus_b:2):2):6,Cus_a:10);"


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree.nwk").write_text(NEWICK)
    return traitwise.read_tree(str(tmp_path / "tree.nwk"))


def distance(tree, one, other):
    first, second = tree.locate([one, other])
    return phylo.distances_from(tree, first)[second]


def test_stop_names_the_species_and_its_nearest_tip(tree):
    with pytest.raises(InputError, match=r"Bus b 2 \(nearest: Bus_b\).*--drop-unmatched"):
        match_tree(["Aus a", "Bus b 2"], tree)
    with pytest.raises(InputError, match="rows 2"):
        match_tree(["Aus a", ""], tree)
    with pytest.raises(InputError, match="No species of the matrix"):
        match_tree(["Aus z"], tree, "place", what="the matrix")


def test_drop_gives_the_tree_of_the_rest(tree):
    matching = match_tree(["cus A", "Aus z", "Aus a", "Cus_a"], tree, "drop")
    pruned, tips = matching.pruned()
    assert pruned.tip_names == ("Aus_a", "Cus_a")
    assert tips.tolist() == [1, -1, 0, 1]
    assert matching.absent == ("Aus z",)


def test_species_are_placed_by_their_lowest_taxon_in_the_tree(tree):
    species = ["Aus a", "Bus a", "Aus z", "Cus z", "Dus y", "Dus z", "Eus z", "Aus a minor"]
    families = pd.DataFrame({"Family": ["F", "F", None, "G", "F", "F", "H", "F"]})
    matching = match_tree(species, tree, "place", taxonomy_of(families, species))
    assert matching.absent == ("Eus z",)
    assert matching.placed == {
        "Aus a minor": "species",
        **dict.fromkeys(["Aus z", "Cus z"], "genus"),
        **dict.fromkeys(["Dus y", "Dus z"], "family"),
    }
    larger = matching.tree
    assert larger.is_ultrametric
    pairs = [("Aus z", "Aus b"), ("Cus z", "Cus a"), ("Dus y", "Bus b"), ("Dus y", "Dus z")]
    assert [distance(larger, *pair) for pair in pairs] == pytest.approx([2, 3, 8, 3])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(3, 30))
def test_a_species_joins_the_clade_that_best_fits_its_genus(seed, size):
    rng = np.random.default_rng(seed)
    shape = phylo.pure_birth(size, rng)
    is_member = np.append(True, rng.random(size - 1) < 0.5)
    names = [f"{'Aus' if member else 'Bus'} n{at}" for at, member in enumerate(is_member)]
    tree = Tree(shape.parents, shape.lengths, names)
    larger = match_tree([names[0], "Aus new"], tree, "place").tree

    def overlap(clade):
        members = sum(name.startswith("Aus") for name in clade)
        return members / (is_member.sum() + len(clade) - members)

    start, stop = larger.tip_ranges[larger.parents[larger.tips[larger.locate(["Aus new"])[0]]]]
    sisters = set(larger.tip_names[start:stop]) - {"Aus new"}
    assert overlap(sisters) == max(overlap(names[a:b]) for a, b in tree.tip_ranges)
    assert distance(larger, names[0], names[-1]) == pytest.approx(2)


def test_a_taxonomy_is_a_tree():
    species = ["Aus a", "Aus b", "Bus a", "Cus a", "Aus a"]
    tree = taxonomy_tree(species, taxonomy_of(pd.DataFrame({"family": list("FFFGF")}), species))
    found = [distance(tree, "Aus a", other) for other in species[1:4]]
    assert found == pytest.approx([2 / 3, 4 / 3, 2])
    assert taxonomy_tree(["species_1", "species_2", "Aus a"]) is None
    assert taxonomy_tree(["Aus a", "Aus b"]) is None
