"""A tree cut into pieces, on which anything that varies along branches is recorded."""

from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree


@attrs.frozen(eq=False)
class Timeline:
    """Branches cut wherever they pass from one of some equal slices of time into the next.

    Pieces run in the order of the nodes and then of time. Every branch has at least one.

    Attributes:
        edges: The bounds of the slices, in time from the root.
        nodes: The node below each piece's branch.
        slices: The slice that each piece lies in.
        starts: When each piece starts.
        lengths: How long it is.
        firsts: The pieces of the branch above node ``i`` are ``range(firsts[i], firsts[i + 1])``.
    """

    tree: Tree
    edges: Floats
    nodes: Ints
    slices: Ints
    starts: Floats
    lengths: Floats
    firsts: Ints

    @classmethod
    def of(cls, tree: Tree, slices: int = 100) -> Self:
        """Cut a tree."""
        edges = np.linspace(0, tree.height, slices + 1)
        ends, begins = tree.depths[1:], tree.depths[tree.parents[1:]]
        first = np.searchsorted(edges[1:-1], begins, side="right")
        last = np.maximum(np.searchsorted(edges[1:-1], ends), first)
        firsts = np.concatenate([[0, 0], np.cumsum(last - first + 1)])
        branch = np.repeat(np.arange(tree.n_nodes - 1), last - first + 1)
        within = first[branch] + np.arange(len(branch)) - firsts[1:][branch]
        starts = np.maximum(edges[within], begins[branch])
        lengths = np.minimum(edges[within + 1], ends[branch]) - starts
        return cls(tree, edges, branch + 1, within, starts, lengths, firsts)

    def locate(self, nodes: ArrayLike, times: ArrayLike) -> Ints:
        """The piece at each time on the branch above each node."""
        below = np.asarray(nodes)
        first, last = self.firsts[below], self.firsts[below + 1] - 1
        within = (np.asarray(times) / self.edges[1]).astype(np.int64)
        pieces: Ints = np.clip(first + within - self.slices[first], first, last)
        return pieces

    def by_branch(self, values: Floats) -> Floats:
        """The mean along each branch (nodes 1 and up) of values whose last axis is the pieces."""
        return self._means(values, np.arange(len(self.nodes)), self.firsts[1:-1])

    def by_slice(self, values: Floats) -> Floats:
        """The mean over the lineages alive in each slice."""
        order = np.argsort(self.slices, kind="stable")
        return self._means(values, order, np.unique(self.slices[order], return_index=True)[1])

    def mean(self, values: Floats) -> Floats:
        """The mean over the whole tree."""
        return values @ self.lengths / float(self.lengths.sum())

    def _means(self, values: Floats, order: Ints, starts: Ints) -> Floats:
        # A branch of no length takes the value of its one piece.
        weights = np.maximum(self.lengths[order], 1e-30 * self.tree.height)
        sums: Floats = np.add.reduceat(values[..., order] * weights, starts, axis=-1)
        return sums / np.add.reduceat(weights, starts)
