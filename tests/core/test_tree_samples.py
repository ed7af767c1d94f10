import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import traitwise
from traitwise import Context, Options, Registry, Tree, Trees, match_clades, phylo


def shuffled(seed, tips=6):
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(tips, rng)
    return Tree(tree.parents, tree.lengths, rng.permutation(sorted(tree.tip_names)).tolist())


def clades(tree):
    return [frozenset(tree.tip_names[start:stop]) for start, stop in tree.tip_ranges]


def context(**options):
    return Context(Options(**options), Registry.installed())


@given(st.lists(st.integers(0, 12), min_size=2, max_size=15))
def test_the_reference_has_the_most_credible_clades(seeds):
    trees = Trees(map(shuffled, seeds))

    def credibility(tree):
        return math.prod(sum(clade in clades(other) for other in trees) for clade in clades(tree))

    assert credibility(trees.reference) == max(map(credibility, trees))
    sample = context().trees(trees)
    assert sample[0] is sample.reference is trees.reference
    assert len(sample) == len(trees)


@given(st.integers(0, 99), st.integers(0, 99))
def test_clades_are_matched_by_their_tips(first, second):
    one, other = shuffled(first), shuffled(second).resolved()
    expected = [clades(other).index(c) if c in clades(other) else -1 for c in clades(one)]
    assert match_clades(one, other).tolist() == expected


@pytest.mark.parametrize(
    ("generations", "burn_in", "kept"),
    [
        (range(0, 90, 10), None, 7),
        (range(0, 90, 10), 0, 9),
        (range(0, 90, 10), 0.5, 5),
        ([0, 10, 20, 30, 40, 0, 10, 20, 30], None, 7),
        (range(30, 120, 10), None, 9),
        ((), None, 9),
        ((), 0.5, 5),
    ],
)
def test_the_burn_in_of_each_run_is_dropped_and_said(generations, burn_in, kept):
    reading = context(burn_in=burn_in)
    trees = Trees(map(shuffled, range(9)), generations=tuple(generations))
    assert len(reading.trees(trees)) == kept
    assert any("burn-in" in str(finding) for finding in reading.findings) == (kept < 9)


def test_a_tree_with_fewer_tips_is_not_the_reference():
    trees = [shuffled(0).prune([0, 1]), shuffled(1), shuffled(2)]
    assert Trees(trees).reference.n_tips == 6


def test_the_starting_tree_of_a_real_trace_is_not_used(shared):
    path = shared / "characters/brachiopods/posterior.trees"
    with pytest.warns(UserWarning, match="burn-in|credibility|tip"):
        tree = traitwise.read_tree(path)
    assert any(np.array_equal(tree.lengths, t.lengths) for t in traitwise.read_trees(path)[25:])
