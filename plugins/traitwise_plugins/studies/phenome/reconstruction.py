"""Every character's histories and ancestral states, drawn when they are wanted."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from traitwise import Floats, Histories, InputError, Maps, Tree
from traitwise.contracts import CharacterFit, Evidence, Timeline
from traitwise_methods.markov.process import Process

#: The most changes in all maps together; each takes nine bytes.
_MOST_CHANGES = 250_000_000


@attrs.frozen(eq=False, slots=False)
class Reconstruction:
    """Fitted characters. Each has a seed of its own, so its maps are the same in every region.

    Attributes:
        clock: The relative rate on each piece of the timeline, if it varies.
    """

    timeline: Timeline
    names: Sequence[str]
    states: Sequence[tuple[str, ...]]
    fits: Sequence[CharacterFit]
    simplest: Sequence[CharacterFit]
    n_maps: int
    seed: int
    clock: Floats | None = None

    def under(self, rates: Floats, fits: Sequence[CharacterFit]) -> "Reconstruction":
        """The same characters, with time running in proportion to some rates."""
        clock = np.maximum(rates / self.timeline.mean(rates), 1e-9)
        return attrs.evolve(self, fits=fits, clock=clock)

    @cached_property
    def _tree(self) -> Tree:
        tree = self.timeline.tree
        if self.clock is None:
            return tree
        return tree.with_lengths(tree.lengths * np.append(0, self.timeline.by_branch(self.clock)))

    def process(self, character: int) -> Process:
        fit = self.fits[character]
        return Process(self._tree, fit.tips, fit.rates, list(fit.root))

    def refuse_too_many_changes(self) -> None:
        """Stop if the maps would not fit in memory."""
        changes = sum(self.process(at).expected_changes() for at in range(len(self.fits)))
        if changes * self.n_maps > _MOST_CHANGES:
            raise InputError(
                f"{self.n_maps:,} maps of {changes:,.0f} changes is past the limit of "
                f"{_MOST_CHANGES:,} in all; give --maps {int(_MOST_CHANGES / changes)} or fewer."
            )

    def evidence(self, members: Sequence[int]) -> Evidence:
        fits, simplest = ([of[at] for at in members] for of in (self.fits, self.simplest))
        return Evidence(self.timeline, fits, lambda: self.histories(members), simplest)

    def histories(self, members: Sequence[int], maps: int | None = None) -> Histories:
        """The maps of some characters: all of them, or the first few."""
        names, states = [self.names[at] for at in members], [self.states[at] for at in members]
        drawn = [self._draw(at, maps or self.n_maps) for at in members]
        return Histories(self.timeline.tree, names, states, drawn)

    def _draw(self, character: int, count: int) -> Maps:
        maps = self.process(character).sample(count, np.random.default_rng([self.seed, character]))
        if self.clock is None:
            return maps
        # Positions were drawn in the clock's time. Lay the branches end to end to turn them back.
        lengths, firsts = self.timeline.lengths, self.timeline.firsts
        real, ticked = np.append(0, lengths.cumsum()), np.append(0, (lengths * self.clock).cumsum())
        first, last = firsts[maps.nodes], firsts[maps.nodes + 1]
        ticks = ticked[first] + maps.positions * (ticked[last] - ticked[first])
        spans = real[last] - real[first]
        positions = (np.interp(ticks, ticked, real) - real[first]) / np.where(spans, spans, 1)
        return attrs.evolve(maps, positions=positions.clip(0, 1).astype(np.float32))


@attrs.frozen(eq=False)
class ImportedHistories:
    """Histories drawn elsewhere, offered in the same way."""

    timeline: Timeline
    imported: Histories

    @property
    def names(self) -> Sequence[str]:
        return self.imported.names

    @property
    def n_maps(self) -> int:
        return self.imported.n_maps

    def evidence(self, members: Sequence[int]) -> Evidence:
        return Evidence(self.timeline, (), lambda: self.histories(members))

    def histories(self, members: Sequence[int], maps: int | None = None) -> Histories:
        return self.imported.select(members)


Past = Reconstruction | ImportedHistories
