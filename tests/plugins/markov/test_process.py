import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from tests.support.trees import trees
from traitwise import InputError, Tree
from traitwise_methods.markov.process import Process, with_diagonal

CHERRY = Tree([-1, 0, 0], [0, 1, 1], ("a", "b"))
EQUAL = with_diagonal(1 - np.eye(2))
DIFFERENT = np.eye(2, dtype=bool)


@st.composite
def problems(draw, max_tips=4):
    tree, states = draw(trees(max_tips=max_tips)), draw(st.integers(2, 3))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rates = (
        np.ones((states, states)) if draw(st.booleans()) else rng.random((states, states)) + 0.05
    )
    tips = np.eye(states, dtype=bool)[rng.integers(states, size=tree.n_tips)]
    tips |= rng.random(tips.shape) < 0.2
    return tree, tips, with_diagonal(rates * draw(st.sampled_from([1e-4, 0.3, 3])))


def by_enumeration(tree, tips, rates):
    """The likelihood, marginals and each branch's expected changes in its first half, slowly."""
    k = len(rates)
    steps = [expm(rates * length) for length in tree.lengths]
    van_loan = np.block([[rates, rates - np.diag(rates.diagonal())], [0 * rates, rates]])
    early = [expm(van_loan * t / 2)[:k, k:] @ expm(rates * t / 2) for t in tree.lengths]
    marginals, changes = np.zeros((tree.n_nodes, k)), np.zeros(tree.n_nodes)
    options = [range(k)] * tree.n_nodes
    for tip, allowed in zip(tree.tips, tips, strict=True):
        options[tip] = np.flatnonzero(allowed)
    for states in itertools.product(*options):
        ends = [
            (node, (states[tree.parents[node]], states[node])) for node in range(1, len(states))
        ]
        if chance := np.prod([steps[node][pair] for node, pair in ends]) / k:
            marginals[range(tree.n_nodes), states] += chance
            changes[1:] += [chance * early[node][pair] / steps[node][pair] for node, pair in ends]
    total = marginals[0].sum()
    return np.log(total), marginals / total, changes / total


@given(problems())
def test_likelihood_marginals_and_maps_match_enumeration(problem):
    process = Process(*problem)
    log_likelihood, marginals, early = by_enumeration(*problem)
    assert process.log_likelihood == pytest.approx(log_likelihood, abs=1e-9)
    assert process.ancestral_states() == pytest.approx(marginals, abs=1e-9)
    count = 4000
    maps = process.sample(count, np.random.default_rng(0))
    seen = np.bincount(maps.nodes[maps.positions < 0.5], minlength=len(early)) / count
    assert (abs(seen - early) <= 6 * np.sqrt((early + 0.01) / count)).all()
    totals = np.diff(maps.offsets)
    assert abs(totals.mean() - process.expected_changes()) < 5 * (totals.std() + 0.1) / count**0.5


@given(problems(max_tips=10), st.sampled_from(["flat", "stationary", "fitzjohn"]))
def test_gradient_matches_finite_differences(problem, root):
    tree, tips, rates = problem
    direction = with_diagonal(rates * np.random.default_rng(0).normal(size=rates.shape))
    up, down = (Process(tree, tips, rates + h * direction, root) for h in (1e-5, -1e-5))
    slope = (Process(tree, tips, rates, root).gradient() * direction).sum()
    assert slope == pytest.approx((up.log_likelihood - down.log_likelihood) / 2e-5, abs=1e-5)


@given(problems(max_tips=10))
def test_polytomies_equal_their_resolution(problem):
    tree, tips, rates = problem
    if len(list(tree.children(0))) > 1:
        binary = tree.resolved()
        resolved = Process(binary, tips[tree.locate(binary.tip_names)], rates)
        assert resolved.log_likelihood == pytest.approx(Process(*problem).log_likelihood)


def test_a_symmetric_cherry_returns_the_root_prior():
    assert Process(CHERRY, DIFFERENT, EQUAL, [0.7, 0.3]).ancestral_states()[0, 0] == pytest.approx(
        0.7
    )


def test_changes_across_a_near_zero_branch_are_mapped():
    ordered = with_diagonal(np.eye(4, k=1) + np.eye(4, k=-1))
    process = Process(
        CHERRY.with_lengths([0, 1e-12, 1e-12]), np.eye(4, dtype=bool)[[0, 3]], ordered
    )
    assert process.log_likelihood == pytest.approx(np.log((2e-12) ** 3 / 6 / 4))
    assert (np.diff(process.sample(200, np.random.default_rng(0)).offsets) == 3).all()


def test_a_branch_with_thousands_of_changes_is_exact():
    rates = with_diagonal(np.array([[0, 2000, 0], [900, 0, 0.3], [0.2, 0, 0]]))
    tips = np.eye(3, dtype=bool)[[0, 2]]
    process = Process(CHERRY, tips, rates)
    assert process.log_likelihood == pytest.approx(by_enumeration(CHERRY, tips, rates)[0])
    totals = np.diff(process.sample(400, np.random.default_rng(0)).offsets)
    assert abs(totals.mean() - process.expected_changes()) < 4 * totals.std() / 20


def test_a_state_that_is_never_left_stays():
    rates = with_diagonal(np.array([[0, 1, 0], [0, 0, 0], [0, 0, 0]]))
    tips = np.eye(3, dtype=bool)[[2, 2]]
    assert Process(CHERRY, tips, rates).log_likelihood == pytest.approx(np.log(1 / 3))


def test_different_tips_at_distance_zero_are_named():
    with pytest.raises(InputError, match="a and b differ"):
        Process(CHERRY.with_lengths([0, 0, 0]), DIFFERENT, EQUAL).ancestral_states()


def test_a_large_star_does_not_underflow():
    star = Tree([-1] + [0] * 4000, [0] + [1] * 4000, tuple(map(str, range(4000))))
    process = Process(star, DIFFERENT[np.arange(4000) % 2], EQUAL)
    assert process.log_likelihood == pytest.approx(2000 * np.log(expm(EQUAL)[0]).sum())
