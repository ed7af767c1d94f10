"""The chain against importance sampling from the prior as it is documented, on a tiny tree."""

import itertools

import numpy as np
import pytest
from scipy.special import beta, expit

from traitwise import Tree
from traitwise.contracts import CharacterFit, Evidence, Timeline
from traitwise_methods.markov.adaptive.candidates import Candidates
from traitwise_methods.markov.adaptive.chain import Chain
from traitwise_methods.markov.adaptive.patterns import KIND, SHIFT, SLOPE, STEP
from traitwise_methods.markov.ascertainment import COPIES
from traitwise_methods.markov.process import with_diagonal

TREE = Tree([-1, 0, 1, 1, 0, 4, 5, 5, 4], [0, 2, 1, 0.4, 0.6, 1.5, 0.9, 0.2, 2], [*"abcde"])
TIMELINE, SAMPLES = Timeline.of(TREE, 6), 30_000


def character(states, rates, parameters=1):
    """A state of -1 is missing."""
    rates, states = with_diagonal(np.array(rates, float)), np.array(states)[:, None]
    tips = (states == np.arange(len(rates))) | (states < 0)
    return CharacterFit(tips, rates, np.full(len(rates), 1 / len(rates)), 0, parameters)


SIMPLEST = [
    character([0, 1, 1, 0, 1], [[0, 1], [1, 0]]),
    character([0, 0, 1, 1, -1], [[0, 1], [1, 0]]),
    character([0, 0, 1, 1, 2], 1 - np.eye(3)),
    character([1, 1, 0, 2, 2], [[0, 1, 0], [1, 0, 1], [0, 1, 0]]),
]
CHOSEN = [character([0, 1, 1, 0, 1], [[0, 2], [0.5, 0]], 1.2), *SIMPLEST[1:]]


def gamma_noise(count, rng):
    shapes = np.where(rng.random(SAMPLES) < 0.5, 1e6, 2.0 ** rng.integers(-1, 7, SAMPLES))[:, None]
    return rng.gamma(shapes, 1 / shapes, (SAMPLES, count)), shapes[:, 0] < 1e6


def prior_patterns(rng):
    """Samples by branches: multipliers of mean 1; and the numbers of slopes, steps and shifts."""
    times = (TIMELINE.edges[1:] + TIMELINE.edges[:-1])[TIMELINE.slices] / (2 * TREE.height)
    spans = [(n, TREE.ends[n]) for n in range(1, 9)] + [(n + 1, TREE.ends[n]) for n in (1, 4, 5)]
    inside = np.array([(a <= TIMELINE.nodes) & (b > TIMELINE.nodes) for a, b in spans])
    weights = np.sqrt(np.minimum(TIMELINE.mean(inside), TIMELINE.mean(~inside)))
    slopes = rng.random(SAMPLES) < 1 / 3
    steps, shifts = rng.geometric(0.75, SAMPLES) - 1, rng.geometric(0.5, SAMPLES) - 1
    logs = np.outer(slopes * rng.normal(0, 3, SAMPLES), times)
    for number in range(8):
        time, width = rng.random((SAMPLES, 1)), 0.01 * 20 ** rng.random((SAMPLES, 1))
        clades = rng.choice(len(spans), SAMPLES, p=weights / weights.sum())
        for count, curve in ((steps, expit((times - time) / width)), (shifts, inside[clades])):
            logs += ((count > number) * rng.normal(0, 1.5, SAMPLES))[:, None] * curve
    rates = np.exp(logs)
    return TIMELINE.by_branch(rates) / TIMELINE.mean(rates)[:, None], [slopes, steps, shifts]


def likelihoods(fit, lengths, kept):
    """For samples by branches of lengths, summing over every pattern that would have been kept."""
    values, vectors = np.linalg.eig(fit.rates)
    outers = np.einsum("ik,kj->kij", vectors, np.linalg.inv(vectors))
    steps = np.tensordot(np.exp(lengths.T[..., None] * values), outers, 1).clip(0)
    # Samples by states by patterns of the tips below, the first tip changing slowest.
    size, scored = len(values), fit.tips.sum(axis=1) == 1
    below = [np.ones((1, size, 1))] * TREE.n_nodes
    for tip in TREE.tips[scored]:
        below[tip] = np.eye(size)[None]
    for node in range(TREE.n_nodes - 1, 0, -1):
        both = (steps[node - 1] @ below[node])[..., None] * below[TREE.parents[node]][:, :, None]
        below[TREE.parents[node]] = both.reshape(SAMPLES, size, -1)
    chances, patterns = fit.root @ below[0], [*itertools.product(range(size), repeat=scored.sum())]
    is_kept = [np.sort(np.bincount(p, minlength=size))[-2] >= COPIES[kept] for p in patterns]
    return chances[:, patterns.index(tuple(fit.tips[scored].argmax(axis=1)))] / (chances @ is_kept)


def by_importance(kept, rng):
    multipliers, parts = prior_patterns(rng)
    peak, lengths = np.sqrt((multipliers**2).mean(axis=1)), TREE.lengths[1:]
    level = rng.gamma(0.5, size=SAMPLES).clip(1e-4) / (3 * lengths.mean() * peak)
    (noise, noisy), (relative, _) = gamma_noise(8, rng), gamma_noise(4, rng)
    changes, richer = level[:, None] * multipliers * noise * lengths, rng.random(SAMPLES) < 0.5
    units = Candidates(TREE, SIMPLEST, CHOSEN, kept).speeds
    each = [
        likelihoods(fit, changes * relative[:, [at % 4]] / units[at], kept)
        for at, fit in enumerate([*SIMPLEST, CHOSEN[0]])
    ]
    first = np.where(richer, each[4] * beta(2, 4) * np.exp(-2 * 0.2), each[0] * beta(1, 5))
    weights = first * np.prod(each[1:4], axis=0) / np.sqrt(peak)
    speeds = relative * changes.sum(axis=1, keepdims=True) / lengths.sum()
    return np.average(features(parts, noisy, richer, speeds, changes), axis=1, weights=weights)


def features(parts, noisy, richer, speeds, changes):
    """Quantities between 0 and 1."""
    shares = changes / changes.sum(axis=1, keepdims=True)
    return [*np.greater(parts, 0), noisy, richer, *(speeds / (0.3 + speeds)).T, *shares.T]


@pytest.mark.parametrize("kept", ["all", "informative"])
def test_the_chain_samples_the_posterior(kept):
    rng = np.random.default_rng(0)
    chain = Chain(Evidence(TIMELINE, CHOSEN, None, SIMPLEST, kept), 0, rng)
    chain.run_to(5000)
    parts, noisy, rates, forms, speeds = zip(*chain.draws, strict=True)
    counts = [[np.sum(p[:, KIND] == kind) for p in parts] for kind in (SLOPE, STEP, SHIFT)]
    changes = (rates * TREE.lengths)[:, 1:]
    found = np.mean(
        features(counts, noisy, np.array(forms)[:, 0] > 0, np.array(speeds), changes), 1
    )
    expected = by_importance(kept, rng)
    assert found[:9] == pytest.approx(expected[:9], abs=0.05)
    assert found[9:] == pytest.approx(expected[9:], abs=0.015)
