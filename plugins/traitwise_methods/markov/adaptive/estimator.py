"""The Markov chain over patterns, and its summary."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree
from traitwise.contracts import Evidence, Rates, Timeline
from traitwise_methods.markov.adaptive.augmentation import FreshMaps, ImportedMaps, Sweep
from traitwise_methods.markov.adaptive.noise import NO_NOISE, draw_noise, log_likelihood
from traitwise_methods.markov.adaptive.patterns import Pattern, PatternSpace, accepts

_MOST_DRAWS = 300
_BURN_IN = 0.25
#: A chain worth fewer independent draws than this is too short for a 95% interval.
_FEWEST_EFFECTIVE = 50
#: The nodes × characters × sweeps that a first chain aims at.
_WORK = 20_000_000


@attrs.frozen
class Adaptive:
    """Rate multipliers that a region's characters share, with as much variation as they support.

    The characters are mapped again under the current rates in every sweep, so a real shift is not
    flattened by maps that assumed there was none.

    Attributes:
        sweeps: The length of the chain; by default 1,000, and as few as 200 for large matrices,
            where each sweep tries more changes to the pattern. A default chain that mixes slowly is
            run again at five times the length, unless the matrix is very large.
    """

    sweeps: int | None = None
    random_state: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.sweeps is not None and self.sweeps not in range(20, 100_001):
            raise InputError(f"adaptive takes 20 to 100,000 sweeps, got {self.sweeps!r}.")

    def estimate(self, evidence: Evidence) -> Rates:
        rng = np.random.default_rng(self.random_state)
        if self.sweeps:
            return self._chain(evidence, int(self.sweeps), rng)
        affordable = _WORK // (evidence.timeline.tree.n_nodes * max(len(evidence.fits), 1))
        sweeps = min(max(affordable, 200), 1000)
        rates = self._chain(evidence, sweeps, rng)
        if sweeps <= affordable and _effective(rates.draws, evidence.timeline) < _FEWEST_EFFECTIVE:
            return self._chain(evidence, 5 * sweeps, rng)
        return rates

    def _chain(self, evidence: Evidence, sweeps: int, rng: np.random.Generator) -> Rates:
        timeline, tree = evidence.timeline, evidence.timeline.tree
        patterns = PatternSpace(timeline, rng)
        source = (
            FreshMaps(evidence, patterns, rng)
            if evidence.fits
            else ImportedMaps(evidence.histories(), rng)
        )
        first = int(_BURN_IN * sweeps)
        kept = set(np.linspace(first, sweeps - 1, _MOST_DRAWS).astype(int).tolist())
        draws = np.empty((len(kept), len(timeline.nodes)))
        visited: list[tuple[Pattern, float]] = []
        pattern, shape, noise = patterns.constant(), NO_NOISE, np.ones(tree.n_nodes)
        for number in range(sweeps):
            # Noise and lopsided models wait for shifts to settle, lest they stand in for them.
            settled = number >= first // 2
            sweep = source.sweep(pattern, noise, settled)
            pattern = _vary(patterns, sweep, shape, int(np.clip(2000 // sweeps, 2, 10)), rng)
            if settled:
                shape, noise = draw_noise(sweep.counts, pattern.lengths * sweep.hazards, rng)
            if number in kept:
                relative = patterns.multipliers(pattern, noise)
                changes = (pattern.lengths * noise) @ sweep.hazards * sweep.visible
                draws[len(visited)] = relative * changes / (relative @ timeline.lengths)
                visited.append((pattern, shape))
                if isinstance(source, FreshMaps):
                    source.record()
        fits = source.fits() if isinstance(source, FreshMaps) else []
        effort = {"sweeps": sweeps, "effective_draws": _effective(draws, timeline)}
        summary = _summary(tree, patterns, visited) | effort
        return Rates(_typical(draws, timeline), draws, summary, fits)


def _vary(
    patterns: PatternSpace, sweep: Sweep, shape: float, rounds: int, rng: np.random.Generator
) -> Pattern:
    """Update the pattern given the changes, with the noise between branches integrated out."""
    pattern, counts, hazards, taper, _ = sweep
    moves = [
        lambda now: patterns.replace_shift(now, counts, hazards, shape),
        patterns.toggle,
        patterns.resize,
    ]

    def score_of(pattern: Pattern) -> float:
        return log_likelihood(counts, pattern.lengths * hazards, shape) - taper * pattern.peak

    score = score_of(pattern)
    for move in moves * rounds:
        new, ratio = move(pattern)
        if new is not pattern:
            new_score = score_of(new)
            if accepts(new_score - score + ratio, rng):
                pattern, score = new, new_score
    return pattern


def _effective(draws: Floats, timeline: Timeline) -> int:
    """How many independent draws of the mean rate these are worth, by their autocorrelation."""
    trace = np.log(timeline.mean(draws))
    trace -= trace.mean()
    correlations = np.correlate(trace, trace, "full")[len(trace) - 1 :] / (trace @ trace)
    return round(len(trace) / (2 * float(correlations[: (correlations < 0).argmax()].sum()) - 1))


def _typical(draws: Floats, timeline: Timeline) -> Floats:
    """Each piece's median, scaled to the median total.

    Where the tips set no upper bound on a rate, a few huge draws would decide a mean.
    """
    medians: Floats = np.median(draws, axis=0)
    return medians * float(np.median(timeline.mean(draws)) / timeline.mean(medians))


def _summary(
    tree: Tree, patterns: PatternSpace, visited: Sequence[tuple[Pattern, float]]
) -> dict[str, object]:
    sizes = defaultdict(list)
    for pattern, _ in visited:
        here: dict[int, float] = defaultdict(float)
        for size, clade in pattern.shifts:
            here[int(patterns.crowns[clade])] += size
        for node, size in here.items():
            sizes[node].append(size)
    shifts = [
        {
            "clade": tree.describe_node(node),
            "factor": float(np.exp(np.median(sizes[node]))),
            "probability": len(sizes[node]) / len(visited),
        }
        for node in sorted(sizes, key=lambda node: -len(sizes[node]))
        if len(sizes[node]) >= len(visited) / 4
    ]
    present = [(p.trend.slope or p.trend.steps, p.shifts, shape < NO_NOISE) for p, shape in visited]
    chances = np.mean([list(map(bool, parts)) for parts in present], axis=0).tolist()
    names = ["p_trend", "p_shift", "p_branch_noise"]
    return {**dict(zip(names, chances, strict=True)), "shifts": shifts}
