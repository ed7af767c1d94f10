"""Where each sweep's changes come from: fresh maps under the current rates, or imported ones."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from traitwise import Bools, Floats, Ints, kernel
from traitwise.contracts import CharacterFit, Evidence, Kept
from traitwise_methods.markov.adaptive.candidates import Candidates
from traitwise_methods.markov.adaptive.noise import SHAPES, draw_noise, shape_scores
from traitwise_methods.markov.adaptive.regression import JEFFREYS
from traitwise_methods.markov.adaptive.state import TreeRates
from traitwise_methods.markov.ascertainment import COPIES, copies_seen, shown_states

#: The share of sweeps that also move without maps, and the patterns that each of those tries.
_UNMAPPED, _PATTERNS = 0.15, 4


class Sweep(NamedTuple):
    """What the tree's rates are next updated by.

    Attributes:
        counts: The changes on each branch.
        exposures: How many of them are expected for each one in a character of average speed.
        visible: All characters' visible changes, for each one in such a character.
    """

    counts: Floats
    exposures: Floats
    visible: float


class ImportedMaps:
    """Takes imported maps in turn, as if they were those of one character."""

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        self._histories, self._rng, self._next = evidence.histories(), rng, 0
        self.rates = TreeRates(evidence.timeline, 1, 0.0, rng)
        self.kept: Kept = "all"
        self.forms, self.relative = np.zeros(0, dtype=np.int64), np.zeros(0)

    def on(self, evidence: Evidence) -> Self:
        return type(self)(evidence, self._rng)

    def sweep(self, settled: bool) -> Sweep:
        nodes = self._histories.amalgamate(self._next % self._histories.n_maps).nodes
        self._next += 1
        lengths = self.rates.lengths()
        self.rates.draw_level(len(nodes), float(lengths.sum()))
        counts = np.bincount(nodes, minlength=len(lengths)).astype(np.float64)
        return Sweep(counts, np.ones(len(lengths)), 1.0)

    def fits(self, forms: Ints, speeds: Floats) -> list[CharacterFit]:
        return []


class FreshMaps:
    """Maps every character afresh, sampling its speed and which of two forms its Q has.

    A character's speed is ``relative`` to the tree's ``rates``, by a gamma multiplier of mean 1.

    A character that breaks the rule by which the matrix was kept has no likelihood under that
    rule. It is left out of the chain, and taken to be as fast as the others.
    """

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        tree, self._rng = evidence.timeline.tree, rng
        self._simplest = evidence.simplest or evidence.fits
        seen = np.array([copies_seen(shown_states(fit)) for fit in evidence.fits])
        self.kept: Kept = evidence.kept if seen.max() >= COPIES[evidence.kept] else "all"
        self._used = np.flatnonzero(seen >= COPIES[self.kept]).tolist()
        simplest, chosen = ([of[at] for at in self._used] for of in (self._simplest, evidence.fits))
        self._candidates = Candidates(tree, simplest, chosen, self.kept)
        self.forms = np.arange(len(chosen))
        self._with_rival = np.flatnonzero(self._candidates.other[self.forms] != self.forms)
        changes = np.maximum(self._candidates.speeds[self.forms] * tree.lengths.sum(), JEFFREYS)
        self.rates = TreeRates(evidence.timeline, float(changes.mean()), 1.0, rng)
        self.relative, self._shape = changes / changes.mean(), 1.0

    def on(self, evidence: Evidence) -> Self:
        """The same state on another tree, with as many changes in all."""
        moved, tree = copy.copy(self), evidence.timeline.tree
        moved._candidates = self._candidates.on(tree, [evidence.fits[at] for at in self._used])
        moved.rates = self.rates.on(evidence.timeline)
        return moved

    def fits(self, forms: Ints, speeds: Floats) -> list[CharacterFit]:
        """From draws by characters: each in its likelier form, at its median speed in that form."""
        fits = list(self._simplest)
        for at, drawn, speed in zip(self._used, forms.T, speeds.T, strict=True):
            form = int(np.bincount(drawn).argmax())
            if fits[at].observed.any():
                fits[at] = self._candidates.fit(form, float(np.median(speed[drawn == form])))
        return fits

    def sweep(self, settled: bool) -> Sweep:
        """Map the characters, and draw their speeds.

        Now and then it first moves with the maps integrated out, which strides further where
        changes hide each other.
        """
        rng = self._rng
        # A change of form costs a pass over the characters that have two, so many get fewer.
        work = len(self._with_rival) * len(self.rates.noise)
        if settled and work and rng.random() < min(max(1000 / work, _UNMAPPED), 0.5):
            self._move_forms(self.rates.lengths())
        if rng.random() < _UNMAPPED:
            self._move_pattern(float(self._move_speeds(self.rates.lengths()).sum()))
        lengths = self.rates.lengths()
        found = self._candidates.tally(self.forms, self.relative, lengths, rng)
        self._draw_speeds(found.by_character, found.exposures @ lengths)
        visible = float(self.relative @ found.visible) * len(self._simplest) / len(self.forms)
        return Sweep(found.by_node, self.relative @ found.exposures, visible)

    def _scores(self, speeds: Floats, lengths: Floats) -> Floats:
        return self._candidates.log_likelihoods(self.forms, speeds, lengths, self._rng)

    def _move_speeds(self, lengths: Floats) -> Floats:
        """Propose a new speed for each character; gives their log-likelihoods afterwards."""
        scores = self._scores(self.relative, lengths)
        logs = self._rng.normal(0, min(0.9, 2 / math.sqrt(self._shape)), len(scores))
        relative = self.relative * np.exp(logs)
        proposed = self._scores(relative, lengths)
        ratios = proposed - scores + self._shape * (logs - relative + self.relative)
        taken = ratios > -self._rng.exponential(size=len(scores))
        self.relative = np.where(taken, relative, self.relative)
        return np.where(taken, proposed, scores)

    def _move_forms(self, lengths: Floats) -> None:
        """Propose the other form, with a speed some way towards the one that it was fitted at."""
        candidates, rng, which = self._candidates, self._rng, self._with_rival
        old, before = self.forms[which], self.relative[which]
        new = candidates.other[old]
        gaps = np.log(candidates.speeds[new] / candidates.speeds[old]).clip(-3, 3)
        logs = rng.random(len(which)) * gaps * (self._shape < 100)
        after = before * np.exp(logs)
        # The share of richer forms is learnt from all the characters.
        count = len(self.forms)
        richer = np.count_nonzero(self.forms >= count)
        share = rng.beta(1 + richer, 1 + count - richer)
        priors = candidates.log_priors + np.log([1 - share, share]).repeat(count)
        ratios = priors[new] - priors[old] + self._shape * (logs - after + before)
        ratios += candidates.log_likelihoods(new, after, lengths, rng)
        ratios -= candidates.log_likelihoods(old, before, lengths, rng)
        taken = ratios > -rng.exponential(size=len(which))
        self.forms, self.relative = self.forms.copy(), self.relative.copy()
        self.forms[which[taken]], self.relative[which[taken]] = new[taken], after[taken]

    def _move_pattern(self, score: float) -> None:
        """Step to patterns that are about as far off as the tips can tell.

        So rates deep in the tree take long strides, while those near the tips stay put.
        """
        rates, rng, tree = self.rates, self._rng, self.rates.timeline.tree
        typical = rates.typical * rates.noise * rates.space.lengths
        legible = self._candidates.coverage * _legible_shares(tree.parents, tree.is_tip, typical)
        for _ in range(_PATTERNS):
            # The shares are rough, and too high at rates above the typical: scale them at random.
            pattern = rates.nearby(legible * math.exp(rng.uniform(-2, 1.5)))
            proposed = float(self._scores(self.relative, rates.lengths(pattern)).sum())
            if proposed - score > -rng.exponential():
                rates.pattern, score = pattern, proposed

    def _draw_speeds(self, counts: Floats, expected: Floats) -> None:
        rates, rng = self.rates, self._rng
        at, self.relative = draw_noise(counts, expected, shape_scores(counts), rng)
        self._shape = float(SHAPES[at])
        rates.draw_level(float(counts.sum()), float(self.relative @ expected))
        # The level again, now holding the speeds still (Yu and Meng 2011).
        factor = self._shape * self.relative.sum() / rng.gamma(self._shape * len(counts))
        if JEFFREYS * math.log(factor) - rates.tapering() * (factor - 1) > -rng.exponential():
            rates.scale(factor)
            self.relative = self.relative / factor


@kernel
def _legible_shares(parents: Ints, is_tip: Bools, changes: Floats) -> Floats:
    """Roughly how much of what its changes would say about each branch's rate the tips do say.

    Between two tips that a character's x expected ``changes`` separate, the share is
    4x / (exp(4x) − 1) for two states, or about (1 + x)⁻³. Here x is the way to the nearest tips.
    """
    to_tip, shares = np.empty(len(parents)), np.zeros(len(parents))
    for node in range(len(parents)):
        to_tip[node] = 0.0 if is_tip[node] else np.inf
    for node in range(len(parents) - 1, 0, -1):
        to_tip[parents[node]] = min(to_tip[parents[node]], to_tip[node] + changes[node])
    for node in range(1, len(parents)):
        shares[node] = 1 / (1 + to_tip[node] + changes[node] + to_tip[parents[node]]) ** 3
    return shares
