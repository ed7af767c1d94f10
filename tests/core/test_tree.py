import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import traitwise
from tests.support.trees import ancestry, cophenetic, covariance, parse_newick, trees
from traitwise import InputError, Tree, phylo


@given(trees(zero_tips=True), st.data())
def test_pruning_keeps_distances(tree, data):
    keep = sorted(data.draw(st.sets(st.integers(0, tree.n_tips - 1), min_size=1)))
    pruned = tree.prune(keep)
    assert pruned.tip_names == tuple(tree.tip_names[tip] for tip in keep)
    assert np.allclose(cophenetic(pruned), cophenetic(tree)[np.ix_(keep, keep)])


@given(trees(zero_tips=True), st.randoms())
def test_resolving_ignores_the_order_of_children(tree, random):
    order = random.sample(range(tree.n_nodes), tree.n_nodes)
    names = dict(zip(tree.tips, tree.tip_names, strict=True))
    shuffled = Tree.from_parents(
        [order.index(tree.parents[node]) if node else -1 for node in order],
        tree.lengths[order],
        [names.get(node, "") for node in order],
    )
    binary = tree.resolved()
    assert binary.newick() == shuffled.resolved().newick()
    assert binary.n_nodes == 2 * tree.n_tips - 1
    at = binary.locate(tree.tip_names)
    assert np.allclose(cophenetic(binary)[np.ix_(at, at)], cophenetic(tree))


@given(trees(zero_tips=True).filter(lambda tree: tree.height))
def test_newick_round_trips(tree):
    [again] = parse_newick(tree.newick())
    assert again.tip_names == tree.tip_names
    assert np.array_equal(again.parents, tree.parents)
    assert np.array_equal(again.lengths, tree.lengths)


@given(trees(zero_tips=True))
def test_sums_and_distances_match_dense_matrices(tree):
    values = np.arange(tree.n_nodes, dtype=float)
    assert np.allclose(phylo.sum_down(tree, values)[tree.tips], ancestry(tree) @ values)
    assert np.allclose(phylo.sum_up(tree, tree.is_tip), ancestry(tree).sum(axis=0))
    assert np.allclose(phylo.distances_from(tree, 1), cophenetic(tree)[1])
    assert np.allclose(phylo.nearest_marked(tree, [0, 1]), cophenetic(tree)[:2].min(axis=0))


@given(trees())
def test_contrasts_match_generalised_least_squares(tree):
    values = np.random.default_rng(0).normal(size=(tree.n_tips, 3))
    precision = np.linalg.inv(covariance(tree))
    mean = precision.sum(axis=0) @ values / precision.sum()
    found = phylo.contrasts(tree, values)
    assert np.allclose(found.root, mean)
    assert np.allclose(
        found.values.T @ found.values, (values - mean).T @ precision @ (values - mean)
    )
    assert np.isclose(found.variances.prod() * found.root_variance, np.linalg.det(covariance(tree)))


def test_contrasts_name_sisters_at_distance_zero():
    [tree] = parse_newick("((a:0,b:0):1,c:1);")
    with pytest.raises(InputError, match="a and b"):
        phylo.contrasts(tree, [1.0, 2.0, 3.0])


def test_simulated_traits_have_the_covariance_of_their_tree():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(6, rng)
    assert tree.is_ultrametric and tree.height == pytest.approx(1)
    traits = np.hstack([phylo.brownian(tree, np.eye(100), rng) for _ in range(50)])
    assert np.allclose(np.cov(traits), covariance(tree), atol=0.08)


def test_a_tree_is_immutable_and_free_to_copy():
    [tree] = parse_newick("(Anolis_sagrei:1,b:1);")
    assert copy.deepcopy(tree) is tree
    assert tree.locate(["anolis sagrei", "Anolis sagre"]).tolist() == [0, -1]
    with pytest.raises(ValueError, match="read-only"):
        tree.lengths[1] = 2


def test_a_phylo_from_r_is_a_tree():
    edges = [[4, 5], [5, 1], [5, 2], [4, 3]]
    phylo = {"edge": edges, "tip.label": ["a", "b", "c"], "edge.length": [1, 2, 3, 4], "Nnode": 2}
    assert traitwise.read_tree(phylo).resolved().newick() == "((a:2.0,b:3.0):1.0,c:4.0);"
    assert len(traitwise.read_trees({"first": phylo, "second": phylo})) == 2
