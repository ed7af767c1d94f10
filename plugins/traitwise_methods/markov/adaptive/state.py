"""The rates that a chain holds for a tree, and their update by counts of changes."""

import math
from typing import NamedTuple, Self

import numpy as np

from traitwise import Floats, match_clades
from traitwise.contracts import Timeline
from traitwise_methods.markov.adaptive.noise import SHAPES, draw_noise, shape_scores
from traitwise_methods.markov.adaptive.patterns import (
    KIND,
    PLACE,
    SHIFT,
    SIZE,
    carried,
    constant,
    fill_rates,
)
from traitwise_methods.markov.adaptive.regression import JEFFREYS, resample
from traitwise_methods.markov.adaptive.space import space_of

_STEPS_AWAY = 10


class Pattern(NamedTuple):
    """Some parts, and the rate on each branch that they come to."""

    parts: Floats
    rates: Floats


class TreeRates:
    """A pattern, times gamma noise between branches.

    The prior on the mean rate is Jeffreys's, and a ``taper`` of 1 ends it at a change on every
    third branch: beyond that the tips say less and less, and the likelihood ends in a plateau. It
    acts on the root mean square of the branches' rates, short and long alike, or shuffled states
    would evade it by crowding change on to short branches.

    Attributes:
        shape: The place of the noise's shape in `SHAPES`.
        typical: The pattern's geometric mean rates so far.
    """

    def __init__(
        self, timeline: Timeline, changes: float, taper: float, rng: np.random.Generator
    ) -> None:
        self.timeline, self.space, self._taper, self._rng = timeline, space_of(timeline), taper, rng
        self.noise, self.shape = np.ones(timeline.tree.n_nodes), 0
        self._visits, self._chances = self.space.priors.copy(), self.space.priors
        self._start(constant(changes / self.space.lengths.sum()))

    def _start(self, parts: Floats) -> None:
        self.pattern = Pattern(parts, self.read(parts)[1])
        self.typical, self._updates = self.pattern.rates, 0

    def on(self, timeline: Timeline) -> Self:
        """The same pattern on another tree, as far as that has the same clades."""
        moved = type(self)(timeline, 1, self._taper, self._rng)
        nodes = match_clades(self.timeline.tree, timeline.tree)
        moved._start(carried(self.pattern.parts, self.space, moved.space, nodes))
        moved.scale(float(self.lengths().sum() / moved.lengths().sum()))
        moved.shape = self.shape
        return moved

    def read(self, parts: Floats) -> tuple[Floats, Floats]:
        """Some parts' trend by slice of time, and their rates by node."""
        by_slice, rates = np.empty(len(self.space.times)), np.empty(len(self.noise))
        fill_rates(self.space, parts, by_slice, rates)
        return by_slice, rates

    def lengths(self, pattern: Pattern | None = None) -> Floats:
        """The changes expected on each branch, in a character of average speed."""
        return (pattern or self.pattern).rates * self.noise * self.space.lengths

    def tapering(self) -> float:
        """What the taper costs in log prior."""
        return self._taper * math.sqrt(self.space.timed @ self.pattern.rates**2)

    def scale(self, factor: float) -> None:
        parts = self.pattern.parts.copy()
        parts[0, SIZE] += math.log(factor)
        self.pattern = Pattern(parts, self.pattern.rates * factor)

    def draw_level(self, count: float, expected: float) -> None:
        """Draw the overall level, given some changes and how many are expected now."""
        self.scale(self._rng.gamma(JEFFREYS + count) / (expected + self.tapering()))

    def update(self, counts: Floats, exposures: Floats, steps: int, noisy: bool) -> None:
        """Draw the pattern and the noise, given each branch's changes and exposure per length."""
        exposures, scores = exposures * self.space.lengths, shape_scores(counts)
        tried = scores if noisy else scores[:1]
        self.pattern = self._resample(counts, exposures, tried, self.shape, steps)
        parts, rates = self.pattern
        if noisy:
            self.shape, self.noise = draw_noise(counts, rates * exposures, scores, self._rng)
        # Learn what is typical, ever more slowly. Half of the new shifts go where others have been.
        self._updates += 1
        self.typical = self.typical * (rates / self.typical) ** (2 / (self._updates + 1))
        if parts[-1, KIND] == SHIFT:
            self._visits[parts[parts[:, KIND] == SHIFT, PLACE].astype(np.int64)] += 0.05
            self._chances = (self.space.priors + self._visits / self._visits.sum()) / 2

    def nearby(self, exposures: Floats) -> Pattern:
        """Another pattern, as far off as changes with these exposures could not tell apart.

        It is drawn given changes that were made up from the present one. That is reversible under
        the prior, so the likelihood ratio alone decides whether to accept it.
        """
        exposures = exposures * self.noise * self.space.lengths
        counts = self._rng.poisson(exposures * self.pattern.rates).astype(np.float64)
        return self._resample(counts, exposures, np.zeros(1), 0, _STEPS_AWAY)

    def _resample(
        self, counts: Floats, exposures: Floats, scores: Floats, shape: int, steps: int
    ) -> Pattern:
        given = self._chances, counts, exposures, self._taper, SHAPES, scores, shape, steps
        return Pattern(*resample(self.space, self.pattern.parts, *given, self._rng))
