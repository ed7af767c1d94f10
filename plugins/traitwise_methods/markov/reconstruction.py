"""The past of a whole matrix: every character's histories and ancestral states."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Characters, Floats, Histories, InputError, Maps, Tree, Trees
from traitwise.contracts import CharacterFit, Evidence, Kept, RootPrior, Timeline
from traitwise_methods.markov.ascertainment import how_kept, shown_states
from traitwise_methods.markov.changes import ChangeTables, tally_changes
from traitwise_methods.markov.character import MarkovFit, Models, fit, node_names
from traitwise_methods.markov.conflicts import coincident_tips, reconcile
from traitwise_methods.markov.process import Process

#: The most changes in all maps together; each takes nine bytes.
_MOST_CHANGES = 250_000_000
#: Time is cut into 100 slices, or into fewer if there would be more pieces than this.
_PIECES = 100_000


@attrs.frozen(eq=False, slots=False)
class Reconstruction:
    """Characters on one tree, with maps that were imported or are drawn when they are wanted.

    Attributes:
        names: The characters.
        states: The names of each one's states.
        fits: Each one's process; empty if the maps were imported.
        simplest: Each one's fit by the candidate model with the fewest parameters.
        seeds: Each one's own seed, so that its maps are the same in every selection.
        clock: The relative rate on each piece of the timeline, if it varies.
        kept: Which characters the matrix holds.
        other_trees: The rest of a sample of trees, with the same tips, for `rates` to pool over.
    """

    timeline: Timeline
    names: Sequence[str]
    states: Sequence[tuple[str, ...]]
    n_maps: int
    fits: Sequence[CharacterFit] = ()
    simplest: Sequence[CharacterFit] = ()
    seeds: Sequence[tuple[int, ...]] = ()
    imported: Sequence[Maps] = ()
    clock: Floats | None = None
    kept: Kept = "all"
    other_trees: Sequence[Tree] = ()

    @classmethod
    def of_fits(
        cls,
        fitted: Sequence[MarkovFit],
        maps: int = 100,
        seed: int = 0,
        kept: Kept = "all",
        other_trees: Sequence[Tree] = (),
    ) -> Self:
        """From characters fitted on one tree. Stops if their maps would not fit in memory."""
        tree, fits = fitted[0].tree, [each.selection.fit for each in fitted]
        changes = sum(Process.of(tree, each).expected_changes() for each in fits)
        if changes * maps > _MOST_CHANGES:
            raise InputError(
                f"{maps:,} maps of {changes:,.0f} changes is past the limit of "
                f"{_MOST_CHANGES:,} in all; ask for {int(_MOST_CHANGES / changes)} maps or fewer."
            )
        names, states = [each.name for each in fitted], [each.states for each in fitted]
        simplest = [each.selection.simplest for each in fitted]
        seeds = [(seed, at) for at in range(len(fits))]
        about = timeline_of(tree), names, states, maps
        return cls(*about, fits, simplest, seeds, kept=kept, other_trees=other_trees)

    @classmethod
    def of_histories(cls, histories: Histories) -> Self:
        """From maps that were drawn elsewhere."""
        about = timeline_of(histories.tree), histories.names, histories.states, histories.n_maps
        return cls(*about, imported=histories.maps)

    def select(self, characters: Iterable[int | str]) -> Self:
        """Some of the characters, by name or position: those of one region, say."""
        places = [self.names.index(c) if isinstance(c, str) else c for c in characters]
        fields = ("names", "states", "fits", "simplest", "seeds", "imported")
        chosen = {f: [getattr(self, f)[at] for at in places] for f in fields if getattr(self, f)}
        return attrs.evolve(self, **chosen)  # type: ignore[arg-type]

    def under(self, rates: Floats, fits: Sequence[CharacterFit]) -> Self:
        """The same characters, with time running in proportion to the rate on each piece."""
        clock = np.maximum(rates / self.timeline.mean(rates), 1e-9)
        return attrs.evolve(self, fits=fits, clock=clock)

    def on(self, tree: Tree, maps: int) -> Self:
        """The same characters on another tree of these species, with as many changes in all."""
        own, groups = self.timeline.tree, coincident_tips(tree)
        order, factor = own.locate(tree.tip_names), own.lengths.sum() / tree.lengths.sum()

        def moved(fit: CharacterFit) -> CharacterFit:
            tips = reconcile(fit.tips[order], groups)[0]
            return attrs.evolve(fit, tips=tips, scored=fit.scored[order], rates=fit.rates * factor)

        return attrs.evolve(
            self,
            timeline=timeline_of(tree),
            n_maps=maps,
            fits=[*map(moved, self.fits)],
            simplest=[*map(moved, self.simplest)],
            seeds=[(*seed, zlib.crc32(tree.lengths.tobytes())) for seed in self.seeds],
            clock=None,
            other_trees=(),
        )

    def evidence(self) -> Evidence:
        """What a rate estimator is given."""
        return Evidence(self.timeline, self.fits, self.histories, self.simplest, self.kept)

    def histories(self, maps: int | None = None) -> Histories:
        """The stochastic maps; ``amalgamate`` merges one of each character into one history."""
        drawn = self.imported or [
            self._draw(at, maps or self.n_maps) for at in range(len(self.fits))
        ]
        return Histories(self.timeline.tree, self.names, self.states, drawn)

    def changes(self) -> ChangeTables:
        """How often each character changes in the maps, and on which branches."""
        return tally_changes(self.select([at]).histories() for at in range(len(self.names)))

    def probabilities(self, character: int) -> Floats:
        """All nodes by a character's states: the marginal probabilities."""
        return Process.of(self._clocked, self.fits[character]).ancestral_states()

    def ancestral_states(self) -> pd.DataFrame:
        """The marginal probability of each state of each character at each inner node."""
        tree = self.timeline.tree
        inner = np.flatnonzero(~tree.is_tip)
        sizes = np.array([len(states) for states in self.states])
        found = [self.probabilities(at)[inner].ravel() for at in range(len(sizes))]
        states = [np.tile(np.array(names, dtype=object), len(inner)) for names in self.states]
        return pd.DataFrame(
            {
                "character": np.array(self.names, dtype=object).repeat(sizes * len(inner)),
                **node_names(tree, np.concatenate([inner.repeat(size) for size in sizes])),
                "state": np.concatenate(states),
                "probability": np.concatenate(found),
            }
        )

    @cached_property
    def _clocked(self) -> Tree:
        tree = self.timeline.tree
        if self.clock is None:
            return tree
        return tree.with_lengths(tree.lengths * np.append(0, self.timeline.by_branch(self.clock)))

    def _draw(self, at: int, count: int) -> Maps:
        rng = np.random.default_rng(self.seeds[at])
        maps = Process.of(self._clocked, self.fits[at]).sample(count, rng)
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


def reconstruct(
    matrix: Characters | pd.DataFrame,
    tree: Tree | Trees,
    model: Models = ("er", "sym", "ard"),
    root: RootPrior = "flat",
    maps: int = 100,
    seed: int = 0,
    kept: Kept | None = None,
) -> Reconstruction:
    """`fit` every character of a matrix.

    Args:
        matrix: From `traitwise.read_characters`, or a table of states indexed by species.
        tree: A tree that has every species; or a sample of them, without its burn-in. Characters
            are fitted and mapped on its reference, and `rates` are pooled over it all.
        model: As for `fit`.
        root: As for `fit`.
        maps: How many histories to draw of each character.
        seed: The seed of those draws.
        kept: Which characters the matrix holds, for `rates`; by default as `how_kept` finds.

    Returns:
        The reconstruction, for its ``histories`` and ``ancestral_states``, and for `rates`.

    Examples:
        >>> from traitwise_methods import markov
        >>> tree, matrix = markov.simulate(tips=20, characters=3, rate=1)
        >>> reconstruct(matrix, tree, "er").select(["c1", "c3"]).histories()
        <Histories: 100 maps of 2 characters>
    """
    if isinstance(matrix, pd.DataFrame):
        columns = {str(name): matrix[name] for name in matrix}
    else:
        columns = {
            name: pd.DataFrame(matrix.allowed(at) & (matrix.cells[:, [at]] > 0), matrix.species, s)
            for at, (name, s) in enumerate(zip(matrix.names, matrix.states, strict=True))
            if s and name not in matrix.excluded
        }
    trees = Trees([tree]) if isinstance(tree, Tree) else tree
    others = [each for each in trees if each is not trees.reference]
    if any(other.clades[0] != trees.reference.clades[0] for other in others):
        raise InputError("The trees of a sample must all have the same tips.")
    fitted = [
        attrs.evolve(fit(c, trees.reference, model, root), name=name) for name, c in columns.items()
    ]
    kept = kept or how_kept(shown_states(each.selection.fit) for each in fitted)
    return Reconstruction.of_fits(fitted, maps, seed, kept, others)


def timeline_of(tree: Tree) -> Timeline:
    """The pieces on which rates are estimated."""
    return Timeline.of(tree, int(np.clip(_PIECES * tree.height / tree.lengths.sum(), 10, 100)))
