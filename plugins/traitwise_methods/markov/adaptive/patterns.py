"""Patterns of rate variation, their prior, and proposals to change them.

The log rate is a sum of a slope in time, of steps in time that may be sudden or gradual, and of
shifts in clades. Each part may be absent. Every proposal comes with the log of its prior ratio
times its Hastings ratio, so the caller adds only the log-likelihood ratio.
"""

import functools
import math
from typing import NamedTuple

import attrs
import numpy as np

from traitwise import Floats, Ints, kernel, match_clades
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


class Parts(NamedTuple):
    """What a pattern is made of; a slope of zero is none."""

    slope: float
    steps: tuple[Step, ...]
    shifts: tuple[CladeShift, ...]


class Design(NamedTuple):
    """An intercept and each part: its mean along each branch, its prior deviation, and its size."""

    columns: Floats
    deviations: Floats
    sizes: Floats


@attrs.frozen(eq=False)
class Trend:
    """Variation in time, with its multiplier in each slice, and its mean and integral by branch."""

    slope: float
    steps: tuple[Step, ...]
    by_slice: Floats
    means: Floats
    lengths: Floats


@attrs.frozen(eq=False)
class Pattern:
    """A trend and shifts, with the branch lengths that they amount to; their sum never changes.

    Attributes:
        by_node: What multiplies the trend on each branch to give those lengths.
        peak: The root mean square of the branches' multipliers, short and long alike. It is 1 at a
            constant rate, and large where much change is crowded on to little of the tree.
    """

    trend: Trend
    shifts: tuple[CladeShift, ...]
    by_node: Floats
    lengths: Floats
    peak: float

    @property
    def parts(self) -> Parts:
        return Parts(self.trend.slope, self.trend.steps, self.shifts)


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
        # Each branch's share in each slice, exact even if it is too short to register as a depth.
        shares = np.maximum(timeline.lengths, 1e-30 * tree.height)
        shares /= np.bincount(timeline.nodes, shares)[timeline.nodes]
        self._shares = np.zeros((tree.n_nodes, len(self._times)))
        self._shares[timeline.nodes, timeline.slices], self._shares[0, 0] = shares, 1
        self._slope_column = self._shares.dot(self._times)
        self._step_column = functools.lru_cache(16)(
            functools.partial(_step_column, self._shares, self._times)
        )
        nodes = np.arange(1, tree.n_nodes)
        inner = nodes[~tree.is_tip[1:]]
        self.starts, self.crowns = np.append(nodes, inner + 1), np.append(nodes, inner)
        self._stops = tree.ends[self.crowns]
        # Most clades are tiny, so a shift is taken to be likelier the more of the tree it divides.
        before = np.append(0, tree.lengths.cumsum())
        inside = before[self._stops] - before[self.starts]
        weights = np.sqrt(np.maximum(np.minimum(inside, self._total - inside), 1e-12 * self._total))
        self._log_prior = np.log(weights / weights.sum())
        self._visits = 20 * weights / weights.sum()

    def constant(self) -> Pattern:
        return self._pattern(self._trend(0.0, ()), ())

    def carried(self, pattern: Pattern, origin: "PatternSpace") -> Pattern:
        """A pattern from another tree, with the shifts of those clades that this one has too."""
        nodes = match_clades(origin._timeline.tree, self._timeline.tree)
        shifts = []
        for size, clade in pattern.shifts:
            crown = origin.crowns[clade]
            start = nodes[crown] + origin.starts[clade] - crown
            same = np.flatnonzero((self.crowns == nodes[crown]) & (self.starts == start))
            shifts += [CladeShift(size, int(at)) for at in same]
        return self._pattern(self._trend(pattern.trend.slope, pattern.trend.steps), tuple(shifts))

    def _trend(self, slope: float, steps: tuple[Step, ...]) -> Trend:
        curve = slope * self._times
        for size, time, width in steps:
            curve += size / 2 * np.tanh((self._times - time) / (2 * width))
        by_slice = np.exp(curve)
        means = self._shares.dot(by_slice)
        return Trend(slope, steps, by_slice, means, means * self._timeline.tree.lengths)

    def _pattern(self, trend: Trend, shifts: tuple[CladeShift, ...]) -> Pattern:
        by_node = np.ones(len(trend.lengths))
        for size, clade in shifts:
            by_node[self.starts[clade] : self._stops[clade]] *= math.exp(size)
        by_node *= self._total / by_node.dot(trend.lengths)
        lengths = by_node * trend.lengths
        return Pattern(trend, shifts, by_node, lengths, math.sqrt(self._per_square.dot(lengths**2)))

    def design(self, parts: Parts) -> Design:
        """The parts as the terms of a regression over the branches."""
        slope, steps, shifts = parts
        sizes = [0.0, *([slope] if slope else []), *(part[0] for part in (*steps, *shifts))]
        columns, deviations = (
            np.zeros((len(sizes), len(self._shares))),
            np.full(len(sizes), _JUMP_SD),
        )
        columns[0], deviations[0] = 1, 10
        if slope:
            columns[1], deviations[1] = self._slope_column, _SLOPE_SD
        for row, (_, time, width) in enumerate(steps, 1 + bool(slope)):
            columns[row] = self._step_column(time, width)
        for row, (_, clade) in enumerate(shifts, len(sizes) - len(shifts)):
            columns[row, self.starts[clade] : self._stops[clade]] = 1
        return Design(columns, deviations, np.array(sizes))

    def sized(self, parts: Parts, sizes: list[float]) -> Pattern:
        """The pattern of some parts, with new sizes in the order of their `design`."""
        each = iter(sizes)
        slope = next(each) if parts.slope else 0.0
        steps = tuple(Step(next(each), time, width) for _, time, width in parts.steps)
        shifts = tuple(CladeShift(next(each), clade) for _, clade in parts.shifts)
        return self._pattern(self._trend(slope, steps), shifts)

    def visit(self, pattern: Pattern) -> None:
        """Learn where shifts are likely, so that `edit` proposes them there."""
        for shift in pattern.shifts:
            self._visits[shift.clade] += 1

    def edit(self, parts: Parts) -> tuple[Parts, float]:
        """Add, remove or move some parts, leaving their sizes to be drawn."""
        (slope, steps, shifts), rng, odds = parts, self._rng, 1.0
        slope_choice, step_choice, shift_choice, which = rng.random(4).tolist()
        if slope_choice < 0.25:
            slope, odds = (0.0, 1 / _SLOPE_ODDS) if slope else (1.0, _SLOPE_ODDS)
        at = int(which * len(steps))
        if step_choice < 0.2:
            steps, odds = (*steps, Step(0, rng.random(), self._width())), odds * _ANOTHER_STEP
        elif step_choice < 0.4 and steps:
            steps, odds = steps[:at] + steps[at + 1 :], odds / _ANOTHER_STEP
        elif 0.4 <= step_choice < 0.6 and steps:
            moved = Step(0, (steps[at].time + 0.1 * rng.normal()) % 1, self._width())
            steps = (*steps[:at], moved, *steps[at + 1 :])
        if shift_choice < 0.2:
            running = self._visits.cumsum()
            clade = int(running.searchsorted(rng.random() * running[-1]))
            shifts, odds = (*shifts, CladeShift(0, clade)), odds * self._shift_odds(clade)
        elif shift_choice < 0.4 and shifts:
            at = int(rng.random() * len(shifts))
            shifts, odds = shifts[:at] + shifts[at + 1 :], odds / self._shift_odds(shifts[at].clade)
        return Parts(slope, steps, shifts), math.log(odds)

    def _shift_odds(self, clade: int) -> float:
        chance = float(self._visits[clade] / self._visits.sum())
        return _ANOTHER_SHIFT * math.exp(self._log_prior[clade]) / chance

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
        self, pattern: Pattern, counts: Floats, hazards: Floats, total: float, shape: float
    ) -> Proposal:
        """Take out one shift or none, and put in one or none, wherever the counts ask for it.

        This is a proposal, so the approximations below bear on speed and never on the result.

        Without the shift, let a clade hold the share p of the expected changes, and n of the N that
        were mapped. Gamma noise of this ``shape`` makes a count's variance m(1 + m / shape), so
        each branch is weighted by 1 / (1 + m / shape). Multiplying the clade's rate by exp(s), with
        ``total`` held, gains n s − N log(1 + p (exp(s) − 1)) in log-likelihood. That peaks where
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
        expected = bare.lengths * hazards
        expected *= total / (expected.sum() or 1)
        sizes, variances, gains = np.empty((3, len(self.starts)))
        _score_clades(self.starts, self._stops, counts, expected, shape, sizes, variances, gains)
        odds = math.log(_ANOTHER_SHIFT * (len(others) + 1) ** 2 / (len(others) + 2))
        scores = np.concatenate((gains + self._log_prior, [-odds]))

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


def _step_column(shares: Floats, times: Floats, time: float, width: float) -> Floats:
    """The mean along each branch of a step of size 1."""
    return np.asarray(shares.dot(np.tanh((times - time) / (2 * width))) / 2)


@kernel
def _score_clades(
    starts: Ints,
    stops: Ints,
    counts: Floats,
    expected: Floats,
    shape: float,
    sizes: Floats,
    variances: Floats,
    gains: Floats,
) -> None:
    """Each clade's s, v and log Bayes factor, as derived in `PatternSpace.replace_shift`."""
    seen, due = np.zeros(len(counts) + 1), np.zeros(len(counts) + 1)
    for node in range(len(counts)):
        weight = 1 / (1 + expected[node] / shape)
        seen[node + 1] = seen[node] + weight * counts[node]
        due[node + 1] = due[node] + weight * expected[node] + 1e-300
    total = seen[-1]
    for clade in range(len(starts)):
        inside = seen[stops[clade]] - seen[starts[clade]]
        share = (due[stops[clade]] - due[starts[clade]]) / due[-1]
        within, beyond = inside + 0.5, total - inside + 0.5
        ratio = within / beyond * (total * (1 - share) + 0.5) / (total * share + 0.5)
        sizes[clade], variances[clade] = math.log(ratio), 1 / within + 1 / beyond
        gains[clade] = inside * sizes[clade] - total * math.log(1 + share * (ratio - 1))
        gains[clade] += (
            math.log(variances[clade] / _JUMP_SD**2) - (sizes[clade] / _JUMP_SD) ** 2
        ) / 2


def choose(log_weights: Floats, rng: np.random.Generator) -> int:
    """A position, with odds given as logarithms."""
    running = np.exp(log_weights - log_weights.max()).cumsum()
    return int(running.searchsorted(rng.random() * running[-1]))


def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    """The Metropolis rule."""
    return bool(log_ratio > -rng.exponential())
