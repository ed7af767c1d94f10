import math
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trees import cophenetic, trees
from traitwise import InputError, Registry, Tree, phylo
from traitwise_plugins.splitters.buffer import PhyloBuffer
from traitwise_plugins.splitters.pairs import pairs_of

odd_trees = st.booleans().flatmap(
    lambda flat: trees(min_tips=3, max_tips=16, zero_tips=True, ultrametric=flat)
)


def table(names):
    return pd.DataFrame({"x": 0.0}, index=list(names))


def slow_buffer(distances, level, min_train=None):
    """The threshold and who may train for whom, by the definition."""
    count = len(distances)
    observed = distances[np.triu_indices(count, 1)]
    if level == "none":
        return 0, ~np.eye(count, dtype=bool)
    if level == "moderate":
        threshold = np.percentile(observed, 25)
    else:
        fewest = min_train or min(100, math.ceil(count * 2 / 5))
        working = [d for d in observed if (distances > d * (1 + 1e-6)).sum(axis=1).min() >= fewest]
        threshold = max(working, default=0)
    return threshold, distances > threshold * (1 + 1e-6)


@given(odd_trees)
def test_pairs_rank_every_distance(tree):
    pairs, dense = pairs_of(tree), cophenetic(tree)
    observed = np.sort(dense[np.triu_indices(tree.n_tips, 1)])
    assert [pairs.ranked(r) for r in range(len(observed))] == pytest.approx(observed, abs=1e-12)
    assert np.allclose([pairs.from_tip(tip) for tip in range(tree.n_tips)], dense)


@settings(max_examples=150)
@given(odd_trees, st.sampled_from(["none", "moderate", "strong"]), st.integers(0, 99))
def test_buffers_equal_brute_force(tree, level, seed):
    rng = np.random.default_rng(seed)
    tips = rng.permutation([0, 1, 2, *rng.integers(tree.n_tips, size=2 * tree.n_tips)])
    y = np.where((tips > 2) & (rng.random(len(tips)) < 0.3), np.nan, 1.0)
    X, rows = table(np.array(tree.tip_names)[tips]), np.flatnonzero(y == 1)
    measured, species = np.unique(tips[rows], return_inverse=True)
    threshold, allowed = slow_buffer(cophenetic(tree)[np.ix_(measured, measured)], level)
    splitter = PhyloBuffer(level, tree=tree)
    fewest = math.ceil(len(measured) * 2 / 5) if level == "strong" else 1
    if allowed.sum(axis=1).min() < fewest:
        with pytest.raises(InputError, match="the widest that works"):
            list(splitter.split(X, y))
        return
    splits = list(splitter.split(X, y))
    found = {row: list(train) for train, test in splits for row in test}
    assert found == {
        row: list(rows[allowed[own][species]]) for row, own in zip(rows, species, strict=True)
    }
    assert len(splits) == len(np.unique(allowed, axis=0))
    assert sum(len(test) for _, test in splits) == len(rows)
    assert splitter.threshold(X, y) == pytest.approx(threshold, abs=1e-12)


def test_a_refusal_names_the_widest_buffer_that_works():
    tree = phylo.pure_birth(40, np.random.default_rng(0))
    X = table(tree.tip_names)
    with pytest.raises(InputError, match="nothing to train on") as refusal:
        list(PhyloBuffer(distance=2, tree=tree).split(X))
    widest = float(re.search(r"distance=([\d.]+)", str(refusal.value))[1])
    assert widest == pytest.approx(slow_buffer(cophenetic(tree), "strong", 1)[0])
    assert PhyloBuffer(distance=widest, tree=tree).get_n_splits(X) == 2
    with pytest.raises(InputError, match="give at most 39"):
        list(PhyloBuffer("strong", min_train=40, tree=tree).split(X))


def test_the_control_matches_sizes_but_ignores_the_tree():
    tree = phylo.pure_birth(60, np.random.default_rng(1))
    X, buffer = table(np.repeat(tree.tip_names, 2)), PhyloBuffer(tree=tree)
    real, control = list(buffer.split(X)), list(buffer.control().split(X))
    assert sorted(len(train) for train, _ in real) == sorted(len(train) for train, _ in control)
    assert sorted(np.concatenate([test for _, test in control])) == list(range(len(X)))
    assert all(set(X.index[train]).isdisjoint(X.index[test]) for train, test in control)
    nearest = [cophenetic(tree)[np.ix_(train // 2, test // 2)].min() for train, test in control]
    assert np.median(nearest) < buffer.threshold(X) / 2
    assert PhyloBuffer("none", tree=tree).control() is None


def test_species_that_the_tree_lacks_are_in_no_fold():
    tree = phylo.pure_birth(20, np.random.default_rng(2))
    X = table([*tree.tip_names, "Unknown one", ""])
    assert max(np.append(*split).max() for split in PhyloBuffer(tree=tree).split(X)) == 19


def test_a_large_ladder_needs_little_memory():
    count = 6000
    parents = [-1, *range(count - 1), *range(count)]
    lengths = np.random.default_rng(0).random(2 * count)
    tree = Tree.from_parents(parents, lengths, [f"t{node}" for node in range(2 * count)])
    PhyloBuffer(tree=tree).threshold(table(tree.tip_names[:9]))
    tracemalloc.start()
    threshold = PhyloBuffer("strong", tree=tree).threshold(table(tree.tip_names))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.4 * tree.height < threshold < 0.6 * tree.height
    assert peak < count**2 * 8 / 10


def test_british_flora(shared):
    folder = shared / "traits" / "british-flora-ellenberg"
    [tree] = Registry.installed().choose("reader", "newick").build().read(folder / "tree.nwk")
    traits = pd.read_csv(folder / "traits.csv", index_col="species")
    y = traits[traits.columns[traits.count() == 1386][0]]
    for level, threshold, sets in [("moderate", 239.7, 33), ("strong", 268.8, 19)]:
        splitter = PhyloBuffer(level, tree=tree)
        assert splitter.threshold(traits, y) == pytest.approx(threshold, abs=0.05)
        assert splitter.get_n_splits(traits, y) == sets
