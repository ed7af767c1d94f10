"""Counting a tree's pairwise distances in O(n log n), without their matrix."""

import bisect
import functools
from collections.abc import Callable, Iterator

import numpy as np

from traitwise import Floats, Ints, Tree, kernel


class Pairs:
    """All pairs of tips, held as a centroid decomposition.

    Each pair lies in exactly one block: two sides, such that the distance between a tip on one
    and a tip on the other is the sum of their offsets. A tip lies in O(log n) blocks.
    """

    def __init__(self, depths: Floats, forks: Floats) -> None:
        """Take the depth of each tip, and of its common ancestor with the next."""
        self._depths, self._forks = depths, forks
        tips, offsets = zip(*self._sides(), strict=True)
        sizes = [len(side) for side in tips]
        order = np.lexsort([np.concatenate(offsets), np.repeat(np.arange(len(sizes)), sizes)])
        self._tips, self._offsets = np.concatenate(tips)[order], np.concatenate(offsets)[order]
        self._bounds = np.cumsum([0, *sizes])

    def from_tip(self, tip: int) -> Floats:
        """Every tip's distance from one."""
        shared = _shared_depths(self._forks, tip)
        shared[tip] = self._depths[tip]
        return float(self._depths[tip]) + (self._depths - 2 * shared)

    def within(self, reach: float, weights: Ints | None = None) -> Ints:
        """For each tip, the number (or summed weight) of tips within reach, itself included."""
        weights = np.ones(len(self._depths), dtype=np.int64) if weights is None else weights
        sums = weights.copy()
        _add_within(self._tips, self._offsets, self._bounds, float(reach), weights, sums)
        return sums

    def count(self, reach: float) -> int:
        """The number of pairs within reach of each other."""
        return int(self.within(reach).sum() - len(self._depths)) // 2

    def ranked(self, rank: int) -> float:
        """The distance at a place, from 0, among all distances in ascending order."""
        return first_reach(lambda reach: self.count(reach) > rank)

    def quantile(self, share: float) -> float:
        """A quantile of the distances, interpolated as R and numpy do by default."""
        count = len(self._depths)
        rank, fraction = divmod(share * (count * (count - 1) // 2 - 1), 1)
        below = self.ranked(int(rank))
        return below + fraction * (self.ranked(int(rank) + 1) - below) if fraction else below

    def _sides(self) -> Iterator[tuple[Ints, Floats]]:
        pending = [(np.arange(len(self._depths)), self._forks)]
        while pending:
            tips, forks = pending.pop()
            middle, depths = len(tips) // 2, self._depths[tips]
            shared = _shared_depths(forks, middle)
            # Around the median fork on the middle tip's lineage lie four parts, none over half:
            # below it, branching left, branching right and above it. A tip meets those of the
            # earlier parts where it meets the middle tip.
            fork = np.partition(shared, (len(tips) - 1) // 2)[(len(tips) - 1) // 2]
            parts = np.where(shared > fork, 0, np.where(shared < fork, 3, 1))
            parts[middle:][parts[middle:] == 1] = 2
            for part in range(4):
                members = np.flatnonzero(parts == part)
                if part and len(members):
                    yield tips[parts < part], depths[parts < part]
                    yield tips[members], depths[members] - 2 * shared[members]
                if len(members) > 1:
                    between = np.minimum.reduceat(forks[: members[-1]], members[:-1])
                    pending.append((tips[members], between))


def pairs_of(tree: Tree) -> Pairs:
    """A tree's pairs. The last are kept, as each level of buffer and its control ask again."""
    # In preorder, the node after a tip hangs from the ancestor that it shares with the next.
    forks = tree.depths[tree.parents[tree.tips[:-1] + 1]]
    return _decomposed(tree.depths[tree.tips].tobytes(), forks.tobytes())


@functools.lru_cache(1)
def _decomposed(depths: bytes, forks: bytes) -> Pairs:
    return Pairs(np.frombuffer(depths), np.frombuffer(forks))


def first_reach(holds: Callable[[float], bool]) -> float:
    """The least distance at which a condition starts to hold, to the last bit."""

    def as_float(bits: int) -> float:
        return float(np.int64(bits).view(np.float64))

    # Non-negative floats are ordered as their bit patterns are.
    patterns = range(int(np.float64(np.inf).view(np.int64)))
    return as_float(bisect.bisect_left(patterns, True, key=lambda bits: holds(as_float(bits))))


def _shared_depths(forks: Floats, tip: int) -> Floats:
    """The depth of each tip's common ancestor with one; infinite for that one."""
    before = np.minimum.accumulate(forks[:tip][::-1])[::-1]
    return np.concatenate([before, [np.inf], np.minimum.accumulate(forks[tip:])])


@kernel
def _add_within(
    tips: Ints, offsets: Floats, bounds: Ints, reach: float, weights: Ints, sums: Ints
) -> None:
    for side in range(len(bounds) - 1):
        other, stop, total = bounds[side ^ 1], bounds[(side ^ 1) + 1], 0
        for own in range(bounds[side + 1] - 1, bounds[side] - 1, -1):
            while other < stop and offsets[own] + offsets[other] <= reach:
                total += weights[tips[other]]
                other += 1
            sums[tips[own]] += total
