"""Where each sweep's changes come from: fresh maps under the current rates, or imported ones."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from traitwise import Floats, Ints, Tree
from traitwise.contracts import CharacterFit, Evidence, Kept
from traitwise_methods.markov.adaptive.candidates import Candidates
from traitwise_methods.markov.adaptive.noise import NO_NOISE, draw_noise
from traitwise_methods.markov.adaptive.patterns import Pattern, PatternSpace, accepts
from traitwise_methods.markov.adaptive.regression import Fit, legible_shares, refit
from traitwise_methods.markov.ascertainment import COPIES, copies_seen, shown_states

#: The shape of Jeffreys's prior for a Poisson rate.
JEFFREYS = 0.5


class Sweep(NamedTuple):
    """What the pattern is next updated by.

    Attributes:
        counts: The changes on each branch.
        hazards: Their rate per unit of the pattern's lengths.
        rate: All characters' visible changes per unit of those lengths.
        taper: What each unit of a pattern's peak costs in log prior, at the present level.
    """

    pattern: Pattern
    noise: Floats
    counts: Floats
    hazards: Floats
    rate: float
    taper: float = 0.0


class ImportedMaps:
    """Takes imported maps in turn. It has no level of its own: each sweep draws one afresh."""

    def __init__(self, evidence: Evidence, rng: np.random.Generator) -> None:
        self._histories, self._rng, self._next = evidence.histories(), rng, 0
        self.kept: Kept = "all"
        self.level, self.forms, self.relative = 1.0, np.zeros(0, dtype=np.int64), np.zeros(0)

    def on(self, evidence: Evidence) -> Self:
        return type(self)(evidence, self._rng)

    def sweep(
        self, space: PatternSpace, pattern: Pattern, noise: Floats, shape: float, settled: bool
    ) -> Sweep:
        nodes = self._histories.amalgamate(self._next % self._histories.n_maps).nodes
        self._next += 1
        counts = np.bincount(nodes, minlength=len(noise)).astype(np.float64)
        rate = self._rng.gamma(JEFFREYS + len(nodes)) / float(pattern.lengths @ noise)
        return Sweep(pattern, noise, counts, np.full(len(noise), rate), rate)

    def fits(self, forms: Ints, speeds: Floats) -> list[CharacterFit]:
        return []


class FreshMaps:
    """Maps every character afresh, sampling its speed and which of two forms its Q has.

    A character's changes per unit of length are ``level`` times a gamma multiplier of mean 1. The
    level's prior is Jeffreys's, tapered off at a change on every third branch: beyond that the
    tips say less and less, and the likelihood ends in a plateau. The taper acts on the level times
    the pattern's peak, or shuffled states would evade it by crowding change on to short branches.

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
        speeds = np.maximum(self._candidates.speeds[self.forms], JEFFREYS / tree.lengths.sum())
        self.level, self._shape = float(speeds.mean()), 1.0
        self.relative = speeds / self.level
        self._place(tree)

    def on(self, evidence: Evidence) -> Self:
        """The same state on another tree, with as many changes in all."""
        moved, tree = copy.copy(self), evidence.timeline.tree
        moved._candidates = self._candidates.on(tree, [evidence.fits[at] for at in self._used])
        moved.level *= float(self._tree.lengths.sum() / tree.lengths.sum())
        moved._place(tree)
        return moved

    def _place(self, tree: Tree) -> None:
        self._tree = tree
        self._taper = 3 * float(tree.lengths[1:].mean())
        # A move without maps costs a pass over the matrix, so larger ones have fewer.
        self._unmapped = float(np.clip(1000 / (tree.n_nodes * len(self.forms)), 0.1, 0.4))

    def fits(self, forms: Ints, speeds: Floats) -> list[CharacterFit]:
        """From draws by characters: each in its likelier form, at its median speed in that form."""
        fits = list(self._simplest)
        for at, drawn, speed in zip(self._used, forms.T, speeds.T, strict=True):
            form = int(np.bincount(drawn).argmax())
            if fits[at].observed.any():
                fits[at] = self._candidates.fit(form, float(np.median(speed[drawn == form])))
        return fits

    def sweep(
        self, space: PatternSpace, pattern: Pattern, noise: Floats, shape: float, settled: bool
    ) -> Sweep:
        """Map the characters, and draw their speeds; now and then, first move without any maps."""
        candidates, rng = self._candidates, self._rng
        if rng.random() < self._unmapped:
            pattern, noise = self._move_unmapped(space, pattern, noise, shape, settled)
        lengths, speeds = pattern.lengths * noise, self.level * self.relative
        counts, hazards = candidates.map(self.forms, speeds, lengths, rng)
        discarded = candidates.discarded(self.forms, speeds, lengths, rng)
        paces, informed = candidates.paces[self.forms], candidates.informed[self.forms]
        exposures, spans = paces * (hazards @ lengths), informed @ lengths
        self._draw_speeds(
            counts.sum(axis=1) + discarded.by_character,
            exposures + discarded.paces * spans,
            pattern,
        )
        speeds = self.level * self.relative
        each = np.divide(exposures, spans, np.ones(len(spans)), where=spans > 0)
        return Sweep(
            pattern,
            noise,
            counts.sum(axis=0) + discarded.by_node,
            (speeds * paces) @ hazards + (speeds * discarded.paces) @ informed,
            float(np.mean(speeds * each * candidates.visible[self.forms])) * len(self._simplest),
            self._taper * self.level,
        )

    def _move_unmapped(
        self, space: PatternSpace, pattern: Pattern, noise: Floats, shape: float, settled: bool
    ) -> tuple[Pattern, Floats]:
        """Moves with the maps integrated out, which alone mix where changes hide each other."""
        lengths = pattern.lengths * noise
        if settled and len(self._with_rival):
            self._move_forms(lengths)
        scores = self._move_speeds(self._scores(self.level * self.relative, lengths), lengths)
        for _ in range(6):
            pattern, scores = self._move_pattern(scores, space, pattern, noise)
        for _ in range(4 * (shape < 16)):
            noise, scores = self._move_branch(scores, pattern, noise, shape)
        return pattern, noise

    def _scores(self, speeds: Floats, lengths: Floats) -> Floats:
        return self._candidates.log_likelihoods(self.forms, speeds, lengths, self._rng)

    def _move_speeds(self, scores: Floats, lengths: Floats) -> Floats:
        logs = self._rng.normal(0, min(0.9, 2 / math.sqrt(self._shape)), len(scores))
        relative = self.relative * np.exp(logs)
        proposed = self._scores(self.level * relative, lengths)
        ratios = proposed - scores + self._shape * (logs - relative + self.relative)
        taken = ratios > -self._rng.exponential(size=len(scores))
        self.relative = np.where(taken, relative, self.relative)
        return np.where(taken, proposed, scores)

    def _move_branch(
        self, scores: Floats, pattern: Pattern, noise: Floats, shape: float
    ) -> tuple[Floats, Floats]:
        """Change the noise of one branch, most often a long one."""
        lengths = pattern.lengths * noise
        running = lengths.cumsum()
        node = int(running.searchsorted(self._rng.random() * running[-1]))
        step, new = self._rng.normal(0, min(0.8, 2 / math.sqrt(shape))), noise.copy()
        new[node] *= math.exp(step)
        proposed = self._scores(self.level * self.relative, after := pattern.lengths * new)
        prior = shape * (step - new[node] + noise[node])
        chosen_back = step - math.log(after.sum() / running[-1])
        taken = accepts(prior + chosen_back + (proposed - scores).sum(), self._rng)
        return (new, proposed) if taken else (noise, scores)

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
        ratios += candidates.log_likelihoods(new, self.level * after, lengths, rng)
        ratios -= candidates.log_likelihoods(old, self.level * before, lengths, rng)
        taken = ratios > -rng.exponential(size=len(which))
        self.forms, self.relative = self.forms.copy(), self.relative.copy()
        self.forms[which[taken]], self.relative[which[taken]] = new[taken], after[taken]

    def _move_pattern(
        self,
        scores: Floats,
        space: PatternSpace,
        pattern: Pattern,
        noise: Floats,
    ) -> tuple[Pattern, Floats]:
        """Step to a pattern that is about as far off as the tips can tell.

        The regression is on the present rates themselves, each weighted by its legible changes. So
        rates deep in the tree take long strides, while those near the tips stay put.
        """
        rng, tree, speeds = self._rng, self._tree, self.level * self.relative
        # The weights are rough, so they are scaled at random.
        hazards = speeds @ self._candidates.informed[self.forms] * math.exp(rng.uniform(-1, 0.5))
        speed, old = float(speeds.mean()), Fit(pattern, 1.0, NO_NOISE)

        def tallies(fit: Fit) -> tuple[Floats, Floats]:
            lengths = fit.factor * fit.pattern.lengths * noise
            legible = lengths * hazards * legible_shares(tree.parents, tree.is_tip, speed * lengths)
            return legible, legible

        parts, ratio = space.edit(pattern.parts) if rng.random() < 0.5 else (pattern.parts, 0.0)
        (new, factor, _), odds = refit(space, old, parts, NO_NOISE, tallies, rng)
        level, ratio = self.level * factor, ratio + odds
        ratio += self._log_prior(level, new) - self._log_prior(self.level, pattern)
        # A level far beyond the taper would be slow to map, and never accepted.
        if level * self._taper < 100:
            proposed = self._scores(level * self.relative, new.lengths * noise)
            if accepts(ratio + (proposed - scores).sum(), rng):
                self.level = level
                return new, proposed
        return pattern, scores

    def _log_prior(self, level: float, pattern: Pattern) -> float:
        return JEFFREYS * math.log(level) - self._taper * level * pattern.peak

    def _draw_speeds(self, counts: Floats, exposures: Floats, pattern: Pattern) -> None:
        rng = self._rng
        self._shape, self.relative = draw_noise(counts, self.level * exposures, rng)
        exposure = self._taper * pattern.peak + float(self.relative @ exposures)
        self.level = rng.gamma(JEFFREYS + counts.sum()) / exposure
        # The level again, now holding the speeds still (Yu and Meng 2011).
        factor = self._shape * self.relative.sum() / rng.gamma(self._shape * len(counts))
        level = self.level * factor
        if accepts(self._log_prior(level, pattern) - self._log_prior(self.level, pattern), rng):
            self.level, self.relative = level, self.relative / factor
