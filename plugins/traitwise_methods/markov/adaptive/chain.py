"""The Markov chain over patterns."""

import copy
from typing import NamedTuple, Self

import numpy as np

from traitwise import Floats, Ints
from traitwise.contracts import Evidence
from traitwise_methods.markov.adaptive.augmentation import FreshMaps, ImportedMaps

#: Past this many draws every other one is dropped, and half as many are recorded from then on.
_MOST_DRAWS = 2000


class Draw(NamedTuple):
    """One state of the chain.

    Attributes:
        parts: Those of the pattern.
        is_noisy: Whether there is noise between branches.
        rates: All characters' visible changes per unit of length, on each branch.
        forms: Each character's form.
        speeds: Each character's changes per unit of length, at the tree's mean rate.
    """

    parts: Floats
    is_noisy: bool
    rates: Floats
    forms: Ints
    speeds: Floats


class Chain:
    """Alternates between the characters' changes and the pattern of rates behind them.

    Attributes:
        sweeps: How many it has made.
        draws: Its states at even intervals, from the first sweep on.
    """

    def __init__(self, evidence: Evidence, settling: int, rng: np.random.Generator) -> None:
        self.source = (FreshMaps if evidence.fits else ImportedMaps)(evidence, rng)
        # The dearer it is to map the characters, the more is made of each map.
        work = evidence.timeline.tree.n_nodes * len(evidence.fits)
        self._steps = int(np.clip(work // 1000, 20, 150))
        self.sweeps, self._settling, self._stride, self.draws = 0, settling, 1, list[Draw]()

    def on(self, evidence: Evidence) -> Self:
        """A chain on another tree that starts where this one has got to."""
        moved = copy.copy(self)
        moved.source = self.source.on(evidence)
        moved.sweeps, moved._settling, moved._stride, moved.draws = 0, 0, 1, []
        return moved

    def run_to(self, sweeps: int) -> None:
        """Go on until it has made so many sweeps."""
        while self.sweeps < sweeps:
            # Noise and lopsided models wait for shifts to settle, lest they stand in for them.
            settled = self.sweeps >= self._settling
            counts, exposures, visible = self.source.sweep(settled)
            self.source.rates.update(counts, exposures, self._steps, settled)
            if self.sweeps % self._stride == 0:
                self._record(visible)
            self.sweeps += 1

    def _record(self, visible: float) -> None:
        source, rates = self.source, self.source.rates
        total = float(rates.timeline.tree.lengths.sum())
        by_node = rates.pattern.rates * rates.noise * (visible * rates.space.lengths.sum() / total)
        speeds = source.relative * (rates.lengths().sum() / total)
        self.draws.append(Draw(rates.pattern.parts, rates.shape > 0, by_node, source.forms, speeds))
        if len(self.draws) == _MOST_DRAWS:
            self._stride, self.draws = 2 * self._stride, self.draws[::2]
