"""Stochastic character maps, kept as lists of changes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar
from urllib.parse import quote

import attrs
import numpy as np
from numpy.typing import NDArray

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.names import listing

Codes = NDArray[np.uint8]


@attrs.frozen(eq=False)
class Maps:
    """Sampled histories of one character, at nine bytes a change.

    The changes of map ``i`` are ``range(offsets[i], offsets[i + 1])``, by node and then by time.

    Attributes:
        roots: Each map's state at the root.
        nodes: The node below the branch of each change.
        positions: How far along that branch it is, from 0 to 1.
        states: The state that it leads to.
    """

    roots: Codes
    offsets: Ints
    nodes: NDArray[np.int32]
    positions: NDArray[np.float32]
    states: Codes


@attrs.frozen(eq=False)
class Changes:
    """One history of several characters together: all their changes, by node and then by time.

    Attributes:
        roots: Each character's state at the root.
        times: When each change happens, from the root.
        characters: Which character changes.
    """

    tree: Tree
    roots: Codes
    nodes: Ints
    times: Floats
    characters: Ints
    states: Codes

    def phenotypes(self, after: Ints) -> tuple[Codes, Codes]:
        """Every character's state at each node, and just after some changes (in rising order)."""
        at_nodes = np.tile(self.roots, (self.tree.n_nodes, 1))
        found = np.empty((len(after), len(self.roots)), dtype=np.uint8)
        bounds = np.searchsorted(self.nodes, np.arange(self.tree.n_nodes + 1)).tolist()
        wanted = dict(zip(after.tolist(), found, strict=True))
        characters, states = self.characters.tolist(), self.states.tolist()
        for node, parent in enumerate(self.tree.parents[1:].tolist(), 1):
            now = at_nodes[node]
            now[:] = at_nodes[parent]
            for change in range(bounds[node], bounds[node + 1]):
                now[characters[change]] = states[change]
                if change in wanted:
                    wanted[change][:] = now
        return at_nodes, found


@attrs.frozen(eq=False, repr=False)
class Histories:
    """The same number of maps for each of some characters, on one tree.

    Attributes:
        names: The characters.
        states: The names of each character's states.
        maps: Each character's maps.
    """

    tree: Tree
    names: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=tuple[tuple[str, ...], ...])
    maps: tuple[Maps, ...] = attrs.field(converter=tuple[Maps, ...])
    findings: tuple[str, ...] = ()

    suffix: ClassVar[str] = ".tre"

    @property
    def n_maps(self) -> int:
        return len(self.maps[0].roots)

    @property
    def counts(self) -> Ints:
        """Characters by maps: the number of changes."""
        return np.array([np.diff(maps.offsets) for maps in self.maps])

    def select(self, characters: Iterable[int]) -> "Histories":
        """Some characters, by position; their maps are shared, not copied."""
        chosen = [(self.names[at], self.states[at], self.maps[at]) for at in characters]
        names, states, maps = zip(*chosen, strict=True)
        return Histories(self.tree, names, states, maps)

    def times(self, nodes: NDArray[np.integer], positions: NDArray[np.float32]) -> Floats:
        """The time from the root of positions along branches."""
        tree = self.tree
        return np.asarray(tree.depths[tree.parents[nodes]] + positions * tree.lengths[nodes])

    def amalgamate(self, number: int) -> Changes:
        """One map of all the characters as a single history, with every change kept."""
        parts = [(maps, slice(*maps.offsets[number : number + 2])) for maps in self.maps]
        nodes = np.concatenate([maps.nodes[part] for maps, part in parts], dtype=np.int64)
        positions = np.concatenate([maps.positions[part] for maps, part in parts])
        states = np.concatenate([maps.states[part] for maps, part in parts])
        characters = np.repeat(np.arange(len(parts)), [part.stop - part.start for _, part in parts])
        order = np.lexsort((positions, nodes))
        roots = np.array([maps.roots[number] for maps in self.maps])
        times = self.times(nodes, positions)
        return Changes(
            self.tree, roots, nodes[order], times[order], characters[order], states[order]
        )

    def simmap(self) -> Iterator[str]:
        """Each map as a line of SIMMAP text; several characters' states are joined with ``|``."""
        labels = [[quote(state, safe="") for state in states] for states in self.states]

        def named(phenotypes: Codes) -> list[str]:
            return ["|".join(map(list.__getitem__, labels, row)) for row in phenotypes.tolist()]

        for number in range(self.n_maps):
            changes = self.amalgamate(number)
            at_nodes, after = changes.phenotypes(np.arange(len(changes.nodes)))
            yield self.tree.newick(_branch_texts(changes, named(at_nodes), named(after))) + "\n"

    def describe(self) -> list[str]:
        return [
            f"{self.n_maps:,} maps of {listing(self.names)} on {self.tree.n_tips:,} tips, "
            f"with {self.counts.sum(axis=0).mean():,.1f} changes a map."
        ]

    def to_text(self) -> str:
        return "".join(
            f"[character={quote(name, safe='')}] {line}"
            for at, name in enumerate(self.names)
            for line in self.select([at]).simmap()
        )

    def __repr__(self) -> str:
        return f"<Histories: {self.n_maps:,} maps of {len(self.names):,} characters>"


def _branch_texts(changes: Changes, at_nodes: Sequence[str], after: Sequence[str]) -> list[str]:
    """Each branch's states with their durations, the latest first, as SIMMAP has them."""
    tree, times = changes.tree, changes.times.tolist()
    depths, lengths = tree.depths.tolist(), tree.lengths.tolist()
    bounds = np.searchsorted(changes.nodes, np.arange(tree.n_nodes + 1)).tolist()
    texts = [""]
    for node, parent in enumerate(tree.parents[1:].tolist(), 1):
        state, spent, stays = at_nodes[parent], 0.0, []
        for change in range(bounds[node], bounds[node + 1]):
            reached = min(times[change] - depths[parent], lengths[node])
            stays.append(f"{state},{reached - spent:.12g}")
            state, spent = after[change], reached
        stays.append(f"{state},{lengths[node] - spent:.12g}")
        texts.append("{" + ":".join(reversed(stays)) + "}")
    return texts
