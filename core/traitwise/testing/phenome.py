"""The rules of character models, rate estimators and embeddings."""

from typing import Any

import numpy as np
from scipy.linalg import expm

from traitwise import contracts
from traitwise.data.arrays import Bools, Floats, Ints
from traitwise.data.histories import Histories, Maps
from traitwise.data.tree import Tree
from traitwise.phylo import sum_down
from traitwise.testing.general import protocol
from traitwise.testing.rules import (
    Subject,
    close,
    expect,
    expect_finite,
    harmless,
    repeatable,
    rule,
)
from traitwise.testing.samples import sample

_STATES = 3
_CHARACTERS = 8
_MAPS = 4
_RATE = 0.3


def _log_likelihood(tree: Tree, tips: Bools, rates: Floats, root: Floats) -> float:
    below = np.ones((tree.n_nodes, len(root)))
    below[tree.tips] = tips
    for node in range(tree.n_nodes - 1, 0, -1):
        below[tree.parents[node]] *= expm(rates * tree.lengths[node]) @ below[node]
    return float(np.log(root @ below[0]))


def _character() -> tuple[Tree, Bools]:
    tree = sample().tree
    tips = np.eye(_STATES, dtype=bool)[np.arange(tree.n_tips) // 6 % _STATES]
    tips[0], tips[7, 0] = True, True
    return tree, tips


@rule(
    "shapes",
    "return a CharacterFit whose rates are a states-by-states matrix Q with rows that sum to zero.",
    essential=True,
)
def fit_shapes(subject: Subject) -> None:
    model = subject.build()
    fit = model.fit(*_character())
    size = len(fit.observed)
    expect(set(fit.observed) == set(range(_STATES)), "observed does not hold each of the states")
    expect(close(fit.tips, _character()[1][:, fit.observed]), "tips is not tips[:, observed]")
    expect_finite(fit.rates, (size, size), "rates")
    expect(close(fit.rates.sum(axis=1), np.zeros(size)), "the rows of rates do not sum to zero")
    expect(fit.rates[~np.eye(size, dtype=bool)].min() >= 0, "a rate of change is negative")
    expect(fit.n_parameters == model.n_parameters(_STATES), "the two n_parameters disagree")


@rule("likelihood", "report the log probability of the tips under the rates and root returned.")
def likelihood(subject: Subject) -> None:
    tree, tips = _character()
    prior = [0.7, 0.2, 0.1]
    fit = subject.build().fit(tree, tips, prior)
    shown = np.bincount(fit.observed, fit.root)
    expect(close(shown, prior), "the root prior that was given is not the one returned")
    true = _log_likelihood(tree, tips[:, fit.observed], fit.rates, fit.root)
    expect(close(fit.log_likelihood, true), f"it reports {fit.log_likelihood:g}, not {true:g}")


def _evidence() -> contracts.Evidence:
    """Binary characters that change at one rate, with their true histories as maps."""
    tree, rng = sample().tree, np.random.default_rng(0)
    rates, root = _RATE * np.array([[-1.0, 1.0], [1.0, -1.0]]), np.full(2, 0.5)
    fits, maps = [], []
    for _ in range(_CHARACTERS):
        changes = rng.random(tree.n_nodes) < _RATE * tree.lengths
        states = sum_down(tree, changes).astype(np.uint8) % 2
        tips, nodes = np.eye(2, dtype=bool)[states[tree.tips]], np.flatnonzero(changes)
        log_likelihood = _log_likelihood(tree, tips, rates, root)
        fits.append(contracts.CharacterFit(tips, rates, root, log_likelihood, 1))
        offsets, below = np.arange(_MAPS + 1) * len(nodes), np.tile(nodes, _MAPS).astype(np.int32)
        positions = rng.random(len(below), dtype=np.float32)
        maps.append(Maps(np.zeros(_MAPS, np.uint8), offsets, below, positions, states[below]))
    names = [f"character {number}" for number in range(_CHARACTERS)]
    histories = Histories(tree, names, [("0", "1")] * _CHARACTERS, maps)
    timeline = contracts.Timeline.of(tree, 20)
    return contracts.Evidence(timeline, fits, lambda: histories)


def _rates(subject: Subject) -> Any:
    rates = subject.build().estimate(_evidence())
    return rates.estimate, rates.draws


@rule(
    "shapes",
    "return Rates with a rate of zero or more for each piece of the timeline, and several draws.",
    essential=True,
)
def rate_shapes(subject: Subject) -> None:
    (estimate, draws), pieces = _rates(subject), len(_evidence().timeline.nodes)
    expect_finite(estimate, (pieces,), "estimate")
    expect_finite(draws, (max(len(draws), 2), pieces), "draws")
    expect(min(estimate.min(), draws.min()) >= 0, "a rate is negative")


@rule("units", "give changes per unit of branch length, summed over the characters.")
def rate_units(subject: Subject) -> None:
    mean = float(_evidence().timeline.mean(_rates(subject)[0]))
    true = _CHARACTERS * _RATE
    expect(true / 3 < mean < true * 3, f"the mean rate is {mean:.3g}, not near {true:.3g}")


@rule("inputs unchanged", "copy the arrays of the evidence before writing to them.")
def evidence_unchanged(subject: Subject) -> None:
    def arrays(evidence: contracts.Evidence) -> Floats:
        parts: list[Any] = [evidence.timeline.starts, evidence.timeline.lengths]
        parts += [part for fit in evidence.fits for part in (fit.rates, fit.tips, fit.root)]
        parts += [maps.positions for maps in evidence.histories().maps]
        return np.concatenate(parts, axis=None)

    subject.build().estimate(evidence := _evidence())
    expect(close(arrays(evidence), arrays(_evidence())), "estimate changed what it was given")


@rule(
    "samples of trees",
    "yield Rates for the reference, the same as estimate gives, and then for each other tree.",
    capability="estimate_sample",
)
def sample_of_trees(subject: Subject) -> None:
    first, *rest = subject.build().estimate_sample(_evidence(), iter([_evidence()] * 2), 2)
    expect(close(first.estimate, _rates(subject)[0]), "the reference's rates are not estimate's")
    expect(len(rest) == 2, f"2 other trees gave {len(rest)} results")
    for rates in rest:
        expect_finite(rates.draws, (max(len(rates.draws), 1), len(first.estimate)), "draws")
        ratio = rates.estimate.mean() / first.estimate.mean()
        expect(1 / 3 < ratio < 3, f"the same tree again gave {ratio:.3g} times the rate")


def _phenotypes() -> Ints:
    """Two clusters of 20 points; in each, a tenth of the states differ from a common type."""
    noise = np.random.default_rng(0).random((40, 30)) < 0.1
    return (np.arange(40)[:, None] // 20 + noise).astype(np.int64)


def _embedded(subject: Subject) -> Floats:
    return np.asarray(subject.build().embed(_phenotypes()))


@rule(
    "shapes",
    "return two finite coordinates for each point, even if there are few or they are all alike.",
    essential=True,
)
def embedding_shapes(subject: Subject) -> None:
    for states in (_phenotypes(), _phenotypes()[:1], _phenotypes()[:3], _phenotypes()[[0] * 9]):
        expect_finite(subject.build().embed(states), (len(states), 2), "the result")


@rule("neighbours", "place points by how many characters they differ in, in the order given.")
def neighbours(subject: Subject) -> None:
    points = _embedded(subject)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    within, between = distances[:20, :20].mean(), distances[:20, 20:].mean()
    expect(within < 0.8 * between, "two distinct clusters of phenotypes were not kept apart")


@rule("states are unordered", "compare states for equality; do not subtract their codes.")
def unordered(subject: Subject) -> None:
    def spacing(states: Ints) -> Floats:
        points = np.asarray(subject.build().embed(states))
        return np.asarray(np.linalg.norm(points[:, None] - points, axis=2))

    renumbered = np.array([0, 9, 1])[_phenotypes()]
    expect(close(spacing(renumbered), spacing(_phenotypes())), "renumbering the states changed it")


RULES = {
    "character_model": [
        *(protocol(contracts.CharacterModel), fit_shapes, likelihood),
        repeatable(lambda subject: subject.build().fit(*_character()).rates),
        harmless(lambda subject: [(subject.build().fit, _character())]),
    ],
    "rate_estimator": [
        *(protocol(contracts.RateEstimator), rate_shapes, rate_units),
        *(repeatable(_rates), evidence_unchanged, sample_of_trees),
    ],
    "embedding": [
        *(protocol(contracts.Embedding), embedding_shapes, neighbours, unordered),
        repeatable(_embedded),
        harmless(lambda subject: [(subject.build().embed, (_phenotypes(),))]),
    ],
}
