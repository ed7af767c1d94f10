"""The phylogenetic non-homogeneous Poisson process of Porto et al. (2024).

The rate is λ(t) = λ₀ H(t). H is a density over the tree: each lineage's changes, mirrored about the
root and smoothed by a half-normal kernel that looks only back in time. λ₀ is the mean number of
changes in a map. Unlike the original, it divides by the time that the kernel saw, so a short root
branch is not underestimated, and it never treats further maps as further data.
"""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import attrs
import numpy as np
from scipy.optimize import brentq
from scipy.special import gammainc

from traitwise import Floats, Histories, InputError, find_name, phylo
from traitwise.contracts import Evidence, Rates, Timeline
from traitwise_methods.markov.bandwidths import SELECTORS

_DRAWS = 300
#: The bandwidth is averaged over this many lineages in each of this many maps.
_LINEAGES, _MAPS = 10, 40


@attrs.frozen
class Pnhpp:
    """A kernel estimate of the rate, from histories alone.

    As published, it makes no allowance for how characters were kept.

    Attributes:
        bandwidth: ``nrd0``, ``nrd``, ``ucv``, ``bcv``, ``SJ``, or a length of time.
        smoothing: The width, in bandwidths, of the Gaussian that then smooths each lineage.
        alpha: The shape of the amplitude's gamma prior.
        beta: Its rate, which shrinks the posterior by 1 + beta however many changes there are.
    """

    bandwidth: str | float = "nrd"
    smoothing: float = 0.25
    alpha: float = 0.01
    beta: float = 0.0
    random_state: int | None = None

    capabilities: ClassVar[frozenset[str]] = frozenset({"estimate_sample"})

    def __attrs_post_init__(self) -> None:
        positive = [self.alpha] + [self.bandwidth] * (not isinstance(self.bandwidth, str))
        numbers = [self.smoothing, self.beta, *positive]
        if 0 in positive or not all(isinstance(n, int | float) and 0 <= n < 1e15 for n in numbers):
            raise InputError("pnhpp takes positive numbers, and for bandwidth also a selector.")
        if isinstance(self.bandwidth, str):
            find_name(self.bandwidth, SELECTORS, "bandwidth selector")

    def estimate(self, evidence: Evidence) -> Rates:
        return next(self.estimate_sample(evidence, (), 0))

    def estimate_sample(
        self, reference: Evidence, others: Iterable[Evidence], count: int
    ) -> Iterator[Rates]:
        """The other trees take the reference's bandwidth, and share out a few times its draws."""
        rng, histories = np.random.default_rng(self.random_state), reference.histories()
        bandwidth = self._bandwidth(histories, rng)
        yield self._rates(reference.timeline, histories, bandwidth, _DRAWS, rng)
        for each in others:
            draws = min(_DRAWS, 2 + 3 * _DRAWS // count)
            yield self._rates(each.timeline, each.histories(), bandwidth, draws, rng)

    def _rates(
        self,
        timeline: Timeline,
        histories: Histories,
        bandwidth: float,
        n_draws: int,
        rng: np.random.Generator,
    ) -> Rates:
        smooth = _Smoother(timeline, bandwidth, self.smoothing * bandwidth)
        pooled, counts = _count(histories, timeline, min(n_draws, histories.n_maps))
        # Each draw is one map's gamma-process posterior, so its total is Gamma(α + s, β + 1).
        prior = self.alpha * timeline.lengths / timeline.lengths.sum()
        draws = np.empty((n_draws, len(pooled)))
        for number, draw in enumerate(draws):
            draw[:] = smooth(rng.gamma(counts[number % len(counts)] + prior) / (self.beta + 1))
        totals = histories.counts.sum(axis=0)
        summary = {"bandwidth": bandwidth, "amplitude": float(totals.mean())}
        summary |= self._posterior(self.alpha + totals)
        return Rates(smooth(pooled / histories.n_maps), draws, summary)

    def _bandwidth(self, histories: Histories, rng: np.random.Generator) -> float:
        """The mean choice for one lineage's changes in one map, which are all the data there is."""
        if not isinstance(self.bandwidth, str):
            return float(self.bandwidth)
        select = SELECTORS[find_name(self.bandwidth, SELECTORS, "bandwidth selector")]
        tree, maps, found = histories.tree, min(_MAPS, histories.n_maps), []
        tips = np.resize(rng.permutation(tree.tips), (maps, _LINEAGES * _MAPS // maps))
        for number in range(maps):
            changes = histories.amalgamate(number)
            ends = tree.ends[changes.nodes]
            for tip in tips[number]:
                times = changes.times[(changes.nodes <= tip) & (tip < ends)]
                if times.any():
                    found.append(select(np.concatenate([-times, times])))
        return float(np.mean(found)) if found else tree.height

    def _posterior(self, shapes: Floats) -> dict[str, float]:
        """The mean and 95% interval of an equal mixture of gammas."""

        def quantile(level: float) -> float:
            found = brentq(lambda x: gammainc(shapes, x).mean() - level, 0, 2 * shapes.max() + 50)
            return float(found) / (self.beta + 1)

        return {
            "amplitude_posterior_mean": float(shapes.mean()) / (self.beta + 1),
            "amplitude_lower": quantile(0.025),
            "amplitude_upper": quantile(0.975),
        }


def _count(histories: Histories, timeline: Timeline, separate: int) -> tuple[Floats, Floats]:
    """The changes on each piece: in all maps together, and in each of the first few."""
    pooled, counts = np.zeros(len(timeline.nodes)), np.zeros((separate, len(timeline.nodes)))
    for maps in histories.maps:
        pieces = timeline.locate(maps.nodes, histories.times(maps.nodes, maps.positions))
        np.add.at(pooled, pieces, 1.0)
        numbers = np.repeat(np.arange(separate), np.diff(maps.offsets[: separate + 1]))
        np.add.at(counts.ravel(), numbers * len(pooled) + pieces[: len(numbers)], 1.0)
    return pooled, counts


class _Smoother:
    """Turns the changes on each piece into a rate that integrates to their number."""

    def __init__(self, timeline: Timeline, bandwidth: float, smoothing: float) -> None:
        self._timeline = timeline
        times = (timeline.edges[1:] + timeline.edges[:-1]) / 2
        since, since_mirror = times - times[:, None], times + times[:, None]
        # A slice is half in its own past.
        weights = _bell(since, bandwidth) * np.heaviside(since, 0.5) + _bell(
            since_mirror, bandwidth
        )
        if smoothing:
            weights = weights @ (_bell(since, smoothing) + _bell(since_mirror, smoothing))
        self._weights = weights
        self._seen = np.maximum(self._along_lineages(timeline.lengths), 1e-9 * timeline.edges[1])

    def _along_lineages(self, values: Floats) -> Floats:
        timeline = self._timeline
        own = np.zeros((timeline.tree.n_nodes, len(self._weights)))
        own[timeline.nodes, timeline.slices] = values
        smoothed: Floats = phylo.sum_down(timeline.tree, own) @ self._weights
        return smoothed[timeline.nodes, timeline.slices]

    def __call__(self, changes: Floats) -> Floats:
        density: Floats = self._along_lineages(changes) / self._seen
        return density * float(changes.sum() / (density @ self._timeline.lengths or 1))


def _bell(offsets: Floats, width: float) -> Floats:
    return np.asarray(np.exp(-0.5 * np.minimum(np.abs(offsets) / width, 20) ** 2))
