"""Running the chain until it has converged, and summing it up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

from traitwise import Floats, InputError
from traitwise.contracts import Evidence, Rates
from traitwise_methods.markov.adaptive.chain import Chain, Draw
from traitwise_methods.markov.adaptive.convergence import effective_draws
from traitwise_methods.markov.adaptive.patterns import KIND, SHIFT, SLOPE, STEP
from traitwise_methods.markov.adaptive.state import TreeRates

_BURN_IN = 0.2
#: The effective draws that a chain runs for, and below which it has not converged.
_AIM, _FEWEST = 200, 100
#: A default chain's sweeps, and a limit on nodes × characters × sweeps.
_LEAST_SWEEPS, _MOST_SWEEPS, _MOST_WORK = 400, 40_000, 1_500_000_000
#: The most draws that are returned, and the most draws × pieces.
_DRAWS, _CELLS = 1000, 30_000_000
#: The other trees of a sample share this many times the reference's sweeps.
_OTHER_TREES = 3


@attrs.frozen
class Adaptive:
    """Rate multipliers that a region's characters share, with as much variation as they support.

    The characters are mapped again under the current rates in every sweep, so a real shift is not
    flattened by maps that assumed there was none. Each one's likelihood is conditioned on its
    having been kept.

    Attributes:
        sweeps: The length of the chain. By default it runs until the mean rate, and the rates of
            half of the branches, have 200 effective draws, or to a limit on the work.
    """

    sweeps: int | None = None
    random_state: int | None = None

    capabilities: ClassVar[frozenset[str]] = frozenset({"estimate_sample"})

    def __attrs_post_init__(self) -> None:
        if self.sweeps is not None and self.sweeps not in range(20, 1_000_001):
            raise InputError(f"adaptive takes 20 to 1,000,000 sweeps, got {self.sweeps!r}.")

    def estimate(self, evidence: Evidence) -> Rates:
        return next(self.estimate_sample(evidence, (), 0))

    def estimate_sample(
        self, reference: Evidence, others: Iterable[Evidence], count: int
    ) -> Iterator[Rates]:
        """A full chain on the reference, which then moves on to each other for a short while."""
        chain, effective = self._converge(reference)
        draws = _past(_BURN_IN, chain)
        summary = _summary(chain.source.rates, draws)
        summary |= {"sweeps": chain.sweeps, "effective_draws": effective}
        forms, speeds = np.array([d.forms for d in draws]), np.array([d.speeds for d in draws])
        yield Rates(
            *_on_pieces(chain.source.rates, draws),
            summary,
            chain.source.fits(forms, speeds),
            chain.source.kept,
            converged=effective >= _FEWEST,
        )
        sweeps = int(np.clip(_OTHER_TREES * chain.sweeps // max(count, 1), 20, chain.sweeps))
        for evidence in others:
            chain = chain.on(evidence)
            chain.run_to(sweeps)
            yield Rates(*_on_pieces(chain.source.rates, _past(0.5, chain)), kept=chain.source.kept)

    def _converge(self, evidence: Evidence) -> tuple[Chain, int]:
        work = evidence.timeline.tree.n_nodes * max(len(evidence.fits), 1)
        most = int(self.sweeps or np.clip(_MOST_WORK // work, _LEAST_SWEEPS, _MOST_SWEEPS))
        sweeps = int(self.sweeps or _LEAST_SWEEPS)
        chain = Chain(evidence, min(sweeps // 8, 100), np.random.default_rng(self.random_state))
        while True:
            chain.run_to(sweeps)
            effective = _effective(chain)
            if effective >= _AIM or sweeps == most:
                return chain, effective
            sweeps = min(int(sweeps * np.clip(_AIM / max(effective, 1), 1.15, 1.5)), most)


def _past(burn_in: float, chain: Chain) -> list[Draw]:
    return chain.draws[int(burn_in * len(chain.draws)) :]


def _effective(chain: Chain) -> int:
    """The effective draws of the mean rate or of the median branch, whichever is less."""
    lengths = chain.source.rates.space.lengths
    rates, branches = np.array([d.rates for d in _past(_BURN_IN, chain)]), np.flatnonzero(lengths)
    some = rates[:, branches[:: 1 + len(branches) // 200]]
    mean, *each = effective_draws(np.column_stack([rates @ lengths, some]))
    return round(float(min(mean, np.median(each))))


def _on_pieces(rates: TreeRates, draws: Sequence[Draw]) -> tuple[Floats, Floats]:
    """Each piece's median, scaled to the median total; and the draws on the pieces.

    Where the tips set no upper bound on a rate, a few huge draws would decide a mean.
    """
    timeline = rates.timeline
    count = min(len(draws), _DRAWS, _CELLS // len(timeline.nodes))
    found = np.empty((count, len(timeline.nodes)))
    for row, at in zip(found, np.linspace(0, len(draws) - 1, count).astype(int), strict=True):
        parts, _, by_node, *_ = draws[at]
        by_slice, means = rates.read(parts[parts[:, KIND] != SHIFT])
        row[:] = (by_node / means)[timeline.nodes] * by_slice[timeline.slices]
    medians = np.median(found, axis=0)
    return medians * float(np.median(timeline.mean(found)) / timeline.mean(medians)), found


def _summary(rates: TreeRates, draws: Sequence[Draw]) -> dict[str, object]:
    sizes = defaultdict(list)
    for draw in draws:
        here: dict[int, float] = defaultdict(float)
        for kind, size, clade, _ in draw.parts.tolist():
            if kind == SHIFT:
                here[int(rates.space.clades[int(clade), 2])] += size
        for node, size in here.items():
            sizes[node].append(size)
    shifts = [
        {
            "clade": rates.timeline.tree.describe_node(node),
            "factor": float(np.exp(np.median(sizes[node]))),
            "probability": len(sizes[node]) / len(draws),
        }
        for node in sorted(sizes, key=lambda node: -len(sizes[node]))
        if len(sizes[node]) >= len(draws) / 4
    ]
    kinds = [set(draw.parts[:, KIND].tolist()) for draw in draws]
    present = [[bool(k & {SLOPE, STEP}) for k in kinds], [SHIFT in k for k in kinds]]
    chances = np.mean([*present, [draw.is_noisy for draw in draws]], axis=1).tolist()
    names = ["p_trend", "p_shift", "p_branch_noise"]
    return {**dict(zip(names, chances, strict=True)), "shifts": shifts}
