"""Patterns of rate variation, their prior, and proposals to change them.

The log rate is a sum of a slope in time, of steps in time that may be sudden or gradual, and of
shifts in clades. Each part may be absent. Every proposal comes with the log of its prior ratio
times its Hastings ratio, so the caller adds only the log-likelihood ratio.
"""

import math
from typing import NamedTuple

import attrs
import numpy as np

from traitwise import Floats
from traitwise.contracts import Timeline

#: The prior standard deviations of the log change from root to tips, and at a step or a shift.
_SLOPE_SD, _JUMP_SD = 3.0, 1.5
#: The prior odds of a slope; the numbers of steps and of shifts are geometric with these ratios.
_SLOPE_ODDS, _ANOTHER_STEP, _ANOTHER_SHIFT = 0.5, 0.25, 0.5


class Step(NamedTuple):
    """A logistic change in the log rate; its time and width are shares of the tree's height."""

    size: float
    time: float
    width: float


class CladeShift(NamedTuple):
    """A change in the log rate throughout one of the candidate clades."""

    size: float
    clade: int


@attrs.frozen(eq=False)
class Trend:
    """Variation in time, with its multiplier in each slice and its integral along each branch."""

    slope: float
    steps: tuple[Step, ...]
    by_slice: Floats
    by_node: Floats


@attrs.frozen(eq=False)
class Pattern:
    """A trend and shifts, with the branch lengths that they amount to; their sum never changes.

    Attributes:
        peak: The root mean square of the branches' multipliers, short and long alike. It is 1 at a
            constant rate, and large where much change is crowded on to little of the tree.
    """

    trend: Trend
    shifts: tuple[CladeShift, ...]
    lengths: Floats
    peak: float


Proposal = tuple[Pattern, float]


class PatternSpace:
    """The patterns that are possible on a tree.

    Attributes:
        starts: The first node of each candidate clade, which comes with and without its stem.
        crowns: The node at which each clade's members last share an ancestor.
    """

    def __init__(self, timeline: Timeline, rng: np.random.Generator) -> None:
        tree, self._timeline, self._rng = timeline.tree, timeline, rng
        self._total = float(tree.lengths.sum())
        # Turns a pattern's squared lengths into the mean of its squared multipliers.
        timed = tree.lengths > 1e-12 * tree.height
        self._per_square = timed / np.where(timed, tree.lengths, 1) ** 2 / timed.sum()
        self._times = (timeline.edges[1:] + timeline.edges[:-1]) / (2 * tree.height)
        # The lengths of the pieces, exact even on a branch too short to register as a depth.
        shares = np.maximum(timeline.lengths, 1e-30 * tree.height)
        shares /= np.bincount(timeline.nodes, shares)[timeline.nodes]
        self._pieces = shares * tree.lengths[timeline.nodes]
        nodes = np.arange(1, tree.n_nodes)
        inner = nodes[~tree.is_tip[1:]]
        self.starts, self.crowns = np.append(nodes, inner + 1), np.append(nodes, inner)
        self._stops = tree.ends[self.crowns]
        # Most clades are tiny, so a shift is taken to be likelier the more of the tree it divides.
        inside = self._inside(tree.lengths)
        weights = np.sqrt(np.maximum(np.minimum(inside, self._total - inside), 1e-12 * self._total))
        self._log_prior = np.log(weights / weights.sum())

    def constant(self) -> Pattern:
        return self._pattern(self._trend(0.0, ()), ())

    def multipliers(self, pattern: Pattern, noise: Floats) -> Floats:
        """The relative rate on each piece, given a further multiplier for each branch."""
        branches = noise * self._shifted(pattern.shifts)
        timeline = self._timeline
        rates: Floats = branches[timeline.nodes] * pattern.trend.by_slice[timeline.slices]
        return rates

    def _inside(self, values: Floats) -> Floats:
        before = np.concatenate([[0.0], values.cumsum()])
        inside: Floats = before[self._stops] - before[self.starts]
        return inside

    def _trend(self, slope: float, steps: tuple[Step, ...]) -> Trend:
        curve = slope * self._times
        for size, time, width in steps:
            curve = curve + size / 2 * np.tanh((self._times - time) / (2 * width))
        by_slice, timeline = np.exp(curve), self._timeline
        by_node = np.bincount(timeline.nodes, self._pieces * by_slice[timeline.slices])
        return Trend(slope, steps, by_slice, np.asarray(by_node, dtype=np.float64))

    def _shifted(self, shifts: tuple[CladeShift, ...]) -> Floats:
        factors = np.ones(self._timeline.tree.n_nodes)
        for size, clade in shifts:
            factors[self.starts[clade] : self._stops[clade]] *= math.exp(size)
        return factors

    def _pattern(self, trend: Trend, shifts: tuple[CladeShift, ...]) -> Pattern:
        lengths = trend.by_node * self._shifted(shifts)
        lengths *= self._total / lengths.sum()
        return Pattern(trend, shifts, lengths, math.sqrt(lengths**2 @ self._per_square))

    def _nudge(self, size: float, deviation: float) -> tuple[float, float]:
        """A random-walk step of a random scale, since the data may be few or many."""
        new = size + self._rng.normal() * math.exp(self._rng.uniform(-3, 0.3))
        return new, (size**2 - new**2) / (2 * deviation**2)

    def resize(self, pattern: Pattern) -> Proposal:
        """Change the size of one part that is present."""
        trend, shifts = pattern.trend, pattern.shifts
        parts = len(shifts) + len(trend.steps) + bool(trend.slope)
        if not parts:
            return pattern, 0.0
        at = int(self._rng.random() * parts)
        if at < len(shifts):
            size, ratio = self._nudge(shifts[at].size, _JUMP_SD)
            shifts = (*shifts[:at], CladeShift(size, shifts[at].clade), *shifts[at + 1 :])
        elif (at := at - len(shifts)) < len(trend.steps):
            step = trend.steps[at]
            size, ratio = self._nudge(step.size, _JUMP_SD)
            time = (step.time + 0.3 * self._nudge(0, 1)[0]) % 1
            width = self._width() if self._rng.random() < 0.3 else step.width
            steps = (*trend.steps[:at], Step(size, time, width), *trend.steps[at + 1 :])
            trend = self._trend(trend.slope, steps)
        else:
            slope, ratio = self._nudge(trend.slope, _SLOPE_SD)
            trend = self._trend(slope, trend.steps)
        return self._pattern(trend, shifts), ratio

    def _width(self) -> float:
        return math.exp(self._rng.uniform(math.log(0.01), math.log(0.2)))

    def toggle(self, pattern: Pattern) -> Proposal:
        """Add a slope or a step, drawn from its prior, or remove one."""
        slope, steps, rng = pattern.trend.slope, pattern.trend.steps, self._rng
        if (choice := rng.random()) < 0.5:
            odds = 1 / _SLOPE_ODDS if slope else _SLOPE_ODDS
            slope = 0.0 if slope else rng.normal(0, _SLOPE_SD)
        elif choice < 0.75:
            odds = _ANOTHER_STEP
            steps += (Step(rng.normal(0, _JUMP_SD), rng.random(), self._width()),)
        elif steps:
            odds, at = 1 / _ANOTHER_STEP, int(rng.random() * len(steps))
            steps = steps[:at] + steps[at + 1 :]
        else:
            return pattern, 0.0
        return self._pattern(self._trend(slope, steps), pattern.shifts), math.log(odds)

    def replace_shift(
        self, pattern: Pattern, counts: Floats, hazards: Floats, shape: float
    ) -> Proposal:
        """Take out one shift or none, and put in one or none, wherever the counts ask for it.

        This is a proposal, so the approximations below bear on speed and never on the result.

        Without the shift, let a clade hold the share p of the expected changes, and n of the N that
        were mapped. Gamma noise of this ``shape`` makes a count's variance m(1 + m / shape), so
        each branch is weighted by 1 / (1 + m / shape). Multiplying the clade's rate by exp(s), with
        the total held, gains n s − N log(1 + p (exp(s) − 1)) in log-likelihood. That peaks where
        exp(s) is the odds ratio n (1 − p) / ((N − n) p), with variance v = 1/n + 1/(N − n); a half
        is added to each count. Under the prior s ~ N(0, σ²), Laplace's approximation to the log
        Bayes factor adds (log(v / σ²) − s² / σ²) / 2 to that gain.

        A clade, or none, is drawn in proportion to prior odds times Bayes factor, and its size from
        a logistic around s, whose tails outlast the posterior's. With k other shifts, a state with
        one more is proposed from with chance 1 / (k + 2) against 1 / (k + 1), and has k + 1 times
        as many orderings: hence the odds. Both directions draw from the same list, so its total
        cancels, and the Hastings ratio is that of the two choices' importance weights.
        """
        at = int(self._rng.random() * (len(pattern.shifts) + 1))
        old = pattern.shifts[at] if at < len(pattern.shifts) else None
        others = pattern.shifts[:at] + pattern.shifts[at + 1 :]
        bare = self._pattern(pattern.trend, others) if old else pattern
        expected = bare.lengths * hazards + 1e-300
        weights = 1 / (1 + expected / shape)
        total, inside = float(counts @ weights), self._inside(counts * weights)
        share = np.minimum(self._inside(expected * weights) / (expected @ weights), 1)
        within, beyond = inside + 0.5, total - inside + 0.5
        sizes = np.log(within / beyond * (total * (1 - share) + 0.5) / (total * share + 0.5))
        variances = 1 / within + 1 / beyond
        gains = inside * sizes - total * np.log1p(share * np.expm1(sizes))
        gains += (np.log(variances / _JUMP_SD**2) - (sizes / _JUMP_SD) ** 2) / 2
        odds = math.log(_ANOTHER_SHIFT * (len(others) + 1) ** 2 / (len(others) + 2))
        scores = np.append(gains + self._log_prior + odds, 0)

        def weight(shift: CladeShift | None) -> float:
            """The log of a choice's prior over its chance of being proposed, up to a constant."""
            if shift is None:
                return 0.0
            size, clade = shift
            scale = 0.6 * math.sqrt(variances[clade])
            off = abs(size - sizes[clade]) / scale
            proposed = -off - 2 * math.log1p(math.exp(-off)) - math.log(scale)
            prior = -((size / _JUMP_SD) ** 2) / 2 - math.log(_JUMP_SD * math.sqrt(2 * math.pi))
            return float(prior - proposed - gains[clade])

        clade = choose(scores, self._rng)
        if clade == len(gains):
            return bare, -weight(old)
        new = CladeShift(self._rng.logistic(sizes[clade], 0.6 * math.sqrt(variances[clade])), clade)
        return self._pattern(pattern.trend, (*others, new)), weight(new) - weight(old)


def choose(log_weights: Floats, rng: np.random.Generator) -> int:
    """A position, with odds given as logarithms."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    """The Metropolis rule."""
    return bool(log_ratio > -rng.exponential())
