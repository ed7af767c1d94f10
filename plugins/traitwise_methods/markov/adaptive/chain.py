"""The Markov chain over patterns."""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from traitwise import Floats, Ints
from traitwise.contracts import Evidence
from traitwise_methods.markov.adaptive.augmentation import JEFFREYS, FreshMaps, ImportedMaps, Sweep
from traitwise_methods.markov.adaptive.noise import (
    NO_NOISE,
    draw_noise,
    log_likelihood,
    quantiles,
    reflected,
    shape_scores,
)
from traitwise_methods.markov.adaptive.patterns import Pattern, PatternSpace, accepts
from traitwise_methods.markov.adaptive.regression import Fit, refit

#: Past this many draws every other one is dropped, and half as many are recorded from then on.
_MOST_DRAWS = 2000


class Draw(NamedTuple):
    """One state of the chain.

    Attributes:
        shape: That of the noise between branches.
        by_node: What multiplies the pattern's trend on each branch to give the rate.
        forms: Each character's form.
        speeds: Each character's speed at the tree's mean rate.
    """

    pattern: Pattern
    shape: float
    by_node: Floats
    forms: Ints
    speeds: Floats


class Chain:
    """Alternates between the characters' changes and the pattern of rates behind them.

    Attributes:
        sweeps: How many it has made.
        draws: Its states at even intervals, from the first sweep on.
    """

    def __init__(self, evidence: Evidence, settling: int, rng: np.random.Generator) -> None:
        self.timeline, self._settling, self._rng = evidence.timeline, settling, rng
        self.source = (FreshMaps if evidence.fits else ImportedMaps)(evidence, rng)
        self.space = PatternSpace(self.timeline, rng)
        self._pattern, self._shape = self.space.constant(), NO_NOISE
        # The dearer it is to map the characters, the more is made of each map.
        work = self.timeline.tree.n_nodes * len(evidence.fits)
        self._rounds = int(np.clip(work // 10_000, 1, 8))
        self._noise = np.ones(self.timeline.tree.n_nodes)
        self.sweeps, self._stride, self.draws = 0, 1, list[Draw]()

    def on(self, evidence: Evidence) -> Self:
        """A chain on another tree that starts where this one has got to."""
        moved = copy.copy(self)
        moved.timeline, moved.source = evidence.timeline, self.source.on(evidence)
        moved.space = PatternSpace(evidence.timeline, self._rng)
        moved._pattern = moved.space.carried(self._pattern, self.space)
        moved._noise = np.ones(evidence.timeline.tree.n_nodes)
        moved.sweeps, moved._stride, moved._settling, moved.draws = 0, 1, 0, []
        return moved

    def run_to(self, sweeps: int) -> None:
        """Go on until it has made so many sweeps."""
        while self.sweeps < sweeps:
            # Noise and lopsided models wait for shifts to settle, lest they stand in for them.
            settled = self.sweeps >= self._settling
            sweep = self.source.sweep(self.space, self._pattern, self._noise, self._shape, settled)
            fit = self._vary(sweep)
            if settled:
                fit = self._refit(sweep, fit)
                self.space.visit(fit.pattern)
                self._draw_noise(sweep, fit)
            self._pattern = fit.pattern
            self.source.level *= fit.factor
            if self.sweeps % self._stride == 0:
                self._record(sweep.rate * fit.factor)
            self.sweeps += 1

    def _draw_noise(self, sweep: Sweep, fit: Fit) -> None:
        counts, before = sweep.counts, sweep.pattern.lengths * sweep.hazards
        busy, places = quantiles(sweep.noise, counts, before, self._shape)
        expected = fit.pattern.lengths * sweep.hazards * fit.factor
        self._shape, self._noise = draw_noise(counts, expected, self._rng)
        self._noise[busy] = reflected(places, counts[busy], expected[busy], self._shape)

    def _vary(self, sweep: Sweep) -> Fit:
        """Update the pattern given the changes, with the noise between branches integrated out.

        The level follows each pattern, so that the expected number of
        changes stays the same: that number is what the counts fix best.
        """
        pattern, counts, hazards = sweep.pattern, sweep.counts, sweep.hazards
        total, shape, space = float(pattern.lengths @ hazards) or 1.0, self._shape, self.space

        def factor_of(pattern: Pattern) -> float:
            return total / (float(pattern.lengths @ hazards) or 1.0)

        def score_of(pattern: Pattern) -> float:
            factor = factor_of(pattern)
            prior = JEFFREYS * math.log(factor) - sweep.taper * factor * pattern.peak
            return log_likelihood(counts, pattern.lengths * hazards * factor, shape) + prior

        def replace_shift(pattern: Pattern) -> tuple[Pattern, float]:
            return space.replace_shift(pattern, counts, hazards, total, shape)

        score = score_of(pattern)
        for move in [replace_shift, space.toggle, space.resize] * (1 + self._rounds // 3):
            new, ratio = move(pattern)
            if new is not pattern and accepts((found := score_of(new)) - score + ratio, self._rng):
                pattern, score = new, found
        return Fit(pattern, factor_of(pattern), shape)

    def _refit(self, sweep: Sweep, fit: Fit) -> Fit:
        """Update its parts, their sizes, the level and the shape of the noise together."""
        counts, hazards, rng = sweep.counts, sweep.hazards, self._rng
        shapes = shape_scores(counts)

        def score_of(fit: Fit) -> float:
            pattern, factor, shape = fit
            prior = (
                JEFFREYS * math.log(factor) - sweep.taper * factor * pattern.peak + shapes[shape]
            )
            return log_likelihood(counts, pattern.lengths * hazards * factor, shape) + prior

        def tallies(fit: Fit) -> tuple[Floats, Floats]:
            return counts, fit.factor * fit.pattern.lengths * hazards

        score = score_of(fit)
        for _ in range(2 * self._rounds):
            parts, odds = self.space.edit(fit.pattern.parts)
            shape = (
                list(shapes)[int(rng.random() * len(shapes))] if rng.random() < 0.3 else fit.shape
            )
            new, ratio = refit(self.space, fit, parts, shape, tallies, rng)
            if accepts((found := score_of(new)) - score + odds + ratio, rng):
                fit, score = new, found
        return fit

    def _record(self, rate: float) -> None:
        pattern, source = self._pattern, self.source
        stretch = float(pattern.lengths @ self._noise / pattern.lengths.sum())
        by_node = rate * self._noise * pattern.by_node
        speeds = source.level * stretch * source.relative
        self.draws.append(Draw(pattern, self._shape, by_node, source.forms, speeds))
        if len(self.draws) == _MOST_DRAWS:
            self._stride, self.draws = 2 * self._stride, self.draws[::2]
