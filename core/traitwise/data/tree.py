"""Rooted trees as arrays in preorder."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Bools, Floats, Ints, frozen_array
from traitwise.errors import InputError
from traitwise.names import listing, match_names, name_key

_PLAIN_LABEL = re.compile(r"[^\s()\[\]{}:;,'\"]+")


def _indices(values: ArrayLike) -> Ints:
    return frozen_array(values, np.int64)


def _lengths(values: ArrayLike) -> Floats:
    return frozen_array(values)


@attrs.frozen(eq=False, repr=False, slots=False)
class Tree:
    """A rooted tree with branch lengths. It is immutable, so copies share it.

    Nodes are numbered in preorder: the root is 0, a parent precedes its children, and node ``i``
    with its descendants is ``range(i, ends[i])``. So a forward loop goes down the tree and a
    backward loop goes up it. Polytomies and zero-length branches are allowed.

    Attributes:
        parents: Each node's parent; -1 for the root.
        lengths: The length of the branch above each node; 0 for the root.
        tip_names: The names of the tips, in preorder.
    """

    parents: Ints = attrs.field(converter=_indices)
    lengths: Floats = attrs.field(converter=_lengths)
    tip_names: tuple[str, ...] = attrs.field(converter=tuple[str, ...])

    suffix: ClassVar[str] = ".nwk"

    def __attrs_post_init__(self) -> None:
        if len(self.tips) != len(self.tip_names) or self.lengths.shape != self.parents.shape:
            raise ValueError("A tree needs a length for every node and a name for every tip.")
        if (bad := np.flatnonzero(~np.isfinite(self.lengths) | (self.lengths < 0))).size:
            raise InputError(
                f"The branch above {self.describe_node(int(bad[0]))} has length "
                f"{self.lengths[bad[0]]:g}; branch lengths must be zero or more."
            )

    @classmethod
    def from_parents(
        cls, parents: Sequence[int], lengths: Sequence[float], names: Sequence[str]
    ) -> Self:
        """Build a tree from nodes in any order. Only the tips' entries in ``names`` are used."""
        children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
        for node, parent in enumerate(parents):
            children[parent].append(node)
        order, pending = [], children[-1]
        while pending:
            order.append(pending.pop())
            pending += reversed(children[order[-1]])
        number = {-1: -1} | {node: new for new, node in enumerate(order)}
        tip_names = tuple(names[node] for node in order if not children[node])
        counts = Counter(map(name_key, tip_names))
        if len(counts) < len(tip_names):
            shared = dict.fromkeys(name for name in tip_names if counts[name_key(name)] > 1)
            raise InputError(f"Tips share a name: {listing(shared)}; rename or remove one of each.")
        new_lengths = [0.0, *(lengths[node] for node in order[1:])]
        return cls([number[parents[node]] for node in order], new_lengths, tip_names)

    @property
    def n_nodes(self) -> int:
        return len(self.parents)

    @property
    def n_tips(self) -> int:
        return len(self.tip_names)

    @cached_property
    def is_tip(self) -> Bools:
        """Whether each node is a tip."""
        return frozen_array(np.bincount(self.parents[1:], minlength=self.n_nodes) == 0, bool)

    @cached_property
    def tips(self) -> Ints:
        """The node of each tip, in the order of `tip_names`."""
        return _indices(np.flatnonzero(self.is_tip))

    @cached_property
    def depths(self) -> Floats:
        """Each node's distance from the root."""
        from traitwise.phylo import sum_down

        return frozen_array(sum_down(self, self.lengths))

    @cached_property
    def ends(self) -> Ints:
        """One past each node's last descendant."""
        from traitwise.phylo import sum_up

        return _indices(np.arange(self.n_nodes) + sum_up(self, np.ones(self.n_nodes)))

    @cached_property
    def tip_ranges(self) -> Ints:
        """For each node, the start and stop of its tips within `tip_names`."""
        tips_before = np.append(0, self.is_tip.cumsum())
        return _indices(np.column_stack([tips_before[:-1], tips_before[self.ends]]))

    @cached_property
    def clades(self) -> Ints:
        """For each node, a key that is the same in every tree that has a node with those tips."""
        # Sums of random 64-bit numbers, which wrap around, are as good as never equal by chance.
        sums = np.array([0, *map(_tip_key, self.tip_names)], dtype=np.int64).cumsum()
        return _indices(sums[self.tip_ranges[:, 1]] - sums[self.tip_ranges[:, 0]])

    @property
    def height(self) -> float:
        """The greatest distance from the root to a tip."""
        return float(self.depths.max())

    @property
    def is_ultrametric(self) -> bool:
        """Whether all tips are equally far from the root, up to rounding in a file."""
        return bool(np.ptp(self.depths[self.tips]) <= 1e-3 * self.height)

    def children(self, node: int) -> Iterator[int]:
        """The children of a node, in order."""
        child = node + 1
        while child < self.ends[node]:
            yield child
            child = int(self.ends[child])

    def locate(self, names: Iterable[object]) -> Ints:
        """Each name's position in `tip_names`, or -1. Case, spaces and underscores are ignored."""
        return np.array(match_names(names, self.tip_names), dtype=np.int64)

    def describe_node(self, node: int) -> str:
        """A node in words, by the tips below it."""
        start, stop = self.tip_ranges[node]
        first, last = self.tip_names[start], self.tip_names[stop - 1]
        return first if stop - start == 1 else f"the ancestor of {first} and {last}"

    def with_lengths(self, lengths: ArrayLike) -> "Tree":
        """The same topology with other branch lengths."""
        return Tree(self.parents, lengths, self.tip_names)

    def prune(self, keep: ArrayLike) -> "Tree":
        """The tree of some tips, given by position in `tip_names`, rooted at their ancestor."""
        kept = np.zeros(self.n_tips + 1, dtype=np.int64)
        kept[np.asarray(keep, dtype=np.int64) + 1] = 1
        kept[0] = 0
        before = kept.cumsum()
        alive = before[self.tip_ranges[:, 1]] > before[self.tip_ranges[:, 0]]
        if not alive[0]:
            raise InputError("None of the species is in the tree; check that their names agree.")
        branches = np.bincount(self.parents[1:][alive[1:]], minlength=self.n_nodes)
        stays = alive & (branches != 1)
        parents, lengths = self.parents.copy(), self.lengths.copy()
        for node in np.flatnonzero(alive & ~stays[self.parents]).tolist():
            if (parent := parents[node]) >= 0:
                parents[node], lengths[node] = parents[parent], lengths[node] + lengths[parent]
        number = np.append(stays.cumsum() - 1, -1)
        new_lengths = lengths[stays]
        new_lengths[0] = 0
        names = tuple(compress(self.tip_names, kept[1:].tolist()))
        return Tree(number[parents[stays]], new_lengths, names)

    def resolved(self) -> "Tree":
        """The binary tree that does not depend on the order in which children were written.

        Children are sorted by their smallest tip name, and polytomies resolved in that order with
        zero-length branches.
        """
        tree = self.prune(np.arange(self.n_tips))
        parents, lengths, names = tree.parents.tolist(), tree.lengths.tolist(), [""] * tree.n_nodes
        smallest = ["\U0010ffff"] * tree.n_nodes
        for tip, name in zip(tree.tips.tolist(), tree.tip_names, strict=True):
            names[tip], smallest[tip] = name, name_key(name)
        for node in range(tree.n_nodes - 1, -1, -1):
            children = sorted(tree.children(node), key=smallest.__getitem__)
            if children:
                smallest[node] = smallest[children[0]]
            above = node
            while len(children) > 2:
                parents[children.pop()] = above
                parents.append(above)
                above = len(parents) - 1
                lengths.append(0.0)
                names.append("")
                smallest.append(smallest[node])
            for child in children:
                parents[child] = above
        order = sorted(range(len(parents)), key=smallest.__getitem__)
        number = {-1: -1} | {node: new for new, node in enumerate(order)}
        return Tree.from_parents(
            [number[parents[node]] for node in order],
            [lengths[node] for node in order],
            [names[node] for node in order],
        )

    def newick(self, branches: Sequence[str] | None = None) -> str:
        """The tree as Newick; ``branches`` replaces the text that follows each node's colon."""
        texts = branches or [repr(length) for length in self.lengths.tolist()]
        parents, ends, names = self.parents.tolist(), self.ends.tolist(), iter(self.tip_names)
        parts = []
        for node, is_tip in enumerate(self.is_tip.tolist()):
            if not is_tip:
                parts.append("(")
                continue
            name = next(names)
            parts.append(name if _PLAIN_LABEL.fullmatch(name) else _quoted(name))
            closing = node
            while closing:
                is_last = ends[parents[closing]] == node + 1
                parts.append(f":{texts[closing]}{')' if is_last else ','}")
                closing = parents[closing] if is_last else 0
        return "".join(parts) + ";"

    def to_text(self) -> str:
        return self.newick() + "\n"

    def __repr__(self) -> str:
        return f"<Tree of {self.n_tips:,} tips>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Ints, Floats, tuple[str, ...]]]:
        return type(self), (self.parents, self.lengths, self.tip_names)


@lru_cache(maxsize=2**17)
def _tip_key(name: str) -> int:
    digest = hashlib.blake2b(name_key(name).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"


@attrs.frozen(eq=False)
class Trees:
    """The trees of one file."""

    trees: tuple[Tree, ...] = attrs.field(converter=tuple[Tree, ...])
    findings: tuple[str, ...] = ()
    #: Each tree's generation, if the file is the trace of a Markov chain.
    generations: tuple[int, ...] = attrs.field(default=(), kw_only=True)

    suffix: ClassVar[str] = ".nwk"

    @property
    def is_trace(self) -> bool:
        """Whether the trees are a chain's log from its start, and so still have their burn-in."""
        return bool(self.generations) and self.generations[0] <= 1

    def __len__(self) -> int:
        return len(self.trees)

    def __getitem__(self, position: int) -> Tree:
        return self.trees[position]

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.trees)

    @cached_property
    def reference(self) -> Tree:
        """The maximum clade credibility tree: that whose clades' frequencies multiply to the most.

        Only trees with the usual tips compete. Among equals, it is the one of middling length.
        """
        if len(self) == 1:
            return self[0]
        [(tips, _)] = Counter(int(tree.clades[0]) for tree in self).most_common(1)
        rivals = [tree for tree in self if tree.clades[0] == tips]
        clades = [np.unique(tree.clades) for tree in rivals]
        _, which, counts = np.unique(
            np.concatenate(clades), return_inverse=True, return_counts=True
        )
        owners = np.repeat(np.arange(len(rivals)), list(map(len, clades)))
        scores = np.bincount(owners, np.log(counts / len(rivals))[which]).round(8)
        lengths = np.array([tree.lengths.sum() for tree in rivals])
        return rivals[int(np.lexsort((lengths, np.abs(lengths - np.median(lengths)), -scores))[0])]

    def spaced(self, most: int) -> "Trees":
        """At most so many of the trees, evenly spaced from the first to the last."""
        places = np.linspace(0, len(self) - 1, min(most, len(self))).round().astype(int)
        return Trees([self[place] for place in places], self.findings)

    def describe(self) -> list[str]:
        first = self[0]
        shape = "ultrametric" if first.is_ultrametric else "not ultrametric"
        count = "1 tree of" if len(self) == 1 else f"{len(self):,} trees, the first of"
        return [f"{count} {first.n_tips:,} tips, height {first.height:.6g}, {shape}."]

    def to_text(self) -> str:
        return "".join(tree.to_text() for tree in self)
