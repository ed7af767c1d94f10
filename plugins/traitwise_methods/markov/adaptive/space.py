"""The places on a tree at which a rate can vary, laid out for compiled code."""

from typing import NamedTuple

import numpy as np

from traitwise import Floats, Ints
from traitwise.contracts import Timeline


class Space(NamedTuple):
    """A tree's branches, slices of time and candidate clades.

    Attributes:
        lengths: The branches, in units of three mean branches.
        timed: Equal weights on the branches that have some length.
        times: The middle of each slice, as a share of the tree's height.
        slices: Nodes by two: the first and last slice of the branch.
        shares: Nodes by three: the branch's share in those two, and in each slice between.
        clades: Clades by three: the first node, the one past the last, and the crown. Each clade
            comes with and without its stem.
        neighbours: Clades by four: those before and after it in preorder and in postorder.
        priors: The prior probability that a shift is in each clade.
    """

    lengths: Floats
    timed: Floats
    times: Floats
    slices: Ints
    shares: Floats
    clades: Ints
    neighbours: Ints
    priors: Floats


def space_of(timeline: Timeline) -> Space:
    """Lay out a tree."""
    tree = timeline.tree
    lengths = tree.lengths / (3 * tree.lengths[1:].mean())
    timed = tree.lengths > 1e-12 * tree.height
    times = (timeline.edges[1:] + timeline.edges[:-1]) / (2 * tree.height)

    nodes = np.arange(1, tree.n_nodes)
    inner = nodes[~tree.is_tip[1:]]
    starts, crowns = np.append(nodes, inner + 1), np.append(nodes, inner)
    stops = tree.ends[crowns]
    neighbours = np.empty((len(starts), 4), dtype=np.int64)
    for at, order in enumerate([np.lexsort((-stops, starts)), np.lexsort((-starts, stops))]):
        neighbours[order, at], neighbours[order, at + 2] = np.roll(order, 1), np.roll(order, -1)
    # Most clades are tiny, so a shift is taken to be likelier the more of the tree it divides.
    before = np.append(0, lengths.cumsum())
    inside = (before[stops] - before[starts]) / before[-1]
    weights = np.sqrt(np.minimum(inside, 1 - inside).clip(1e-12))
    return Space(
        lengths,
        timed / timed.sum(),
        times,
        *_slices_spanned(timeline),
        np.column_stack([starts, stops, crowns]),
        neighbours,
        weights / weights.sum(),
    )


def _slices_spanned(timeline: Timeline) -> tuple[Ints, Floats]:
    # Exact even if a branch is too short to register as a depth. The root borrows the first piece.
    pieces = np.maximum(timeline.lengths, 1e-30 * timeline.tree.height)
    pieces /= np.bincount(timeline.nodes, pieces)[timeline.nodes]
    first, last = timeline.firsts[:-1], (timeline.firsts[1:] - 1).clip(0)
    between = pieces[np.minimum(first + 1, last)] * (last > first + 1)
    shares = np.column_stack([pieces[first], pieces[last] * (last > first), between])
    shares[0] = 1, 0, 0
    return timeline.slices[np.column_stack([first, last])], shares
