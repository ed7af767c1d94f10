"""Growing and walking regression trees.

For the best cuts, the rows are sorted by each predictor once per forest and every split keeps those
orders, so no node sorts anything. Random cuts need only one list of rows, in any order.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from traitwise import Bools, Floats, Ints, kernel

Indices = NDArray[np.int32]
#: Unsigned, which spares each look-up a test for a negative index.
Rows = NDArray[np.uint32]

#: In place of a gain: no cut is allowed, or the predictor does not vary at all.
_NO_CUT, _CONSTANT = -1.0, -2.0


class Rules(NamedTuple):
    """How trees are grown.

    Attributes:
        tries: The predictors that each split tries.
        least_leaf: The fewest distinct rows in a leaf.
        least_split: The least weight of a node that may be split.
        damping: Imaginary rows in every leaf, which hold zero.
        at_rows: Put a random cut at a row's value, not anywhere in the range, which outliers widen.
    """

    tries: int
    least_leaf: int = 1
    least_split: int = 2
    most_depth: int = 2**31
    damping: float = 0.0
    at_rows: bool = False


class Nodes(NamedTuple):
    """Trees as arrays over their nodes.

    Attributes:
        features: The predictor that a node splits; −1 for a leaf.
        values: Nodes by outputs: a leaf's means, or else the threshold in the first column.
        jumps: How far ahead the left child is; the right one follows it.
    """

    features: Indices
    values: Floats
    jumps: Indices

    @classmethod
    def empty(cls, size: int, outputs: int) -> Self:
        return cls(np.empty(size, np.int32), np.empty((size, outputs)), np.empty(size, np.int32))

    def first(self, size: int) -> "Nodes":
        """A copy of the first nodes."""
        return Nodes(
            self.features[:size].copy(), self.values[:size].copy(), self.jumps[:size].copy()
        )


class Workspace(NamedTuple):
    """Arrays that one tree after another overwrites.

    Attributes:
        lists: The rows in each order that is kept, twice: for nodes at even depths and at odd ones.
        goes_left: For each row, its side of the cut in hand.
        spans: Each node's start and stop in those lists, and its depth.
        excess: Each output's weighted departures from a node's mean, and a line for a predictor.
        constant: The predictors known not to vary in the node that starts at each place, which
            deep in a tree is nearly every indicator.
        candidates: The predictors, shuffled as they are drawn.
    """

    lists: Rows
    goes_left: Rows
    spans: Ints
    excess: Floats
    constant: Bools
    candidates: Ints

    @classmethod
    def empty(cls, rows: int, width: int, outputs: int, is_sorted: bool) -> Self:
        return cls(
            lists=np.empty((2, width if is_sorted else 1, rows), np.uint32),
            goes_left=np.empty(rows, np.uint32),
            spans=np.empty((2 * rows, 3), np.int64),
            excess=np.empty((outputs + 1, rows)),
            constant=np.empty((rows, width), bool),
            candidates=np.empty(width, np.int64),
        )


@kernel
def grow(
    columns: Floats,
    orders: Rows | None,
    outputs: Floats,
    weights: Floats,
    rules: Rules,
    rng: np.random.Generator,
    lists: Rows,
    goes_left: Rows,
    spans: Ints,
    excess: Floats,
    constant: Bools,
    candidates: Ints,
    features: Indices,
    values: Floats,
    jumps: Indices,
) -> int:
    """Grow a tree on the rows of positive weight, and return its size: 0 if there are none.

    ``columns`` and ``outputs`` have a line per variable. Given each predictor's order of the rows,
    the cuts are the best for the first output; given None, they are the best of random ones.
    The last arguments are a `Workspace` and the `Nodes` to fill, which compile faster unpacked.
    """
    width, count, least_leaf = len(columns), 0, rules.least_leaf
    for at in range(lists.shape[1]):
        count = 0
        for place in range(len(weights)):
            lists[0, at, count] = row = place if orders is None else orders[at, place]
            count += weights[row] > 0
    if not count:
        return 0
    for feature in range(width):
        constant[0, feature], candidates[feature] = False, feature
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, count, 0
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]

        # Every node starts as a leaf. Sums are about its first row, so that they do not cancel.
        rows, weight, varies = lists[depth & 1, 0, start:stop], 0.0, False
        for output in range(len(outputs)):
            y = outputs[output]
            origin, total, weight = y[rows[0]], 0.0, 0.0
            for row in rows:
                total += weights[row] * (y[row] - origin)
                weight += weights[row]
                varies |= y[row] != origin
            mean = origin + total / weight
            values[node, output] = mean * (weight / (weight + rules.damping))
            for place in range(len(rows)):
                row = rows[place]
                excess[output, place if orders is None else row] = weights[row] * (y[row] - mean)
        features[node], jumps[node] = -1, 0
        is_small = weight < rules.least_split or len(rows) < 2 * least_leaf
        if not varies or depth == rules.most_depth or is_small:
            continue

        # Draw predictors without replacement, until enough of them have varied.
        best, tried = _NO_CUT, 0
        for drawn in range(width):
            pick = drawn + int(rng.random() * (width - drawn))
            feature = candidates[pick]
            candidates[pick], candidates[drawn] = candidates[drawn], feature
            chance = rng.random() if orders is None else 0.0
            if constant[start, feature]:
                continue
            column, gain, cut = columns[feature], _NO_CUT, 0.0
            if orders is None:
                gain, cut = _random_cut(rows, column, excess, chance, rules)
            else:
                ordered = lists[depth & 1, feature, start:stop]
                gain, cut = _best_cut(ordered, column, excess[0], weights, weight, least_leaf)
            if gain > best:
                best, features[node], values[node, 0] = gain, feature, cut
            constant[start, feature] = gain == _CONSTANT
            tried += gain != _CONSTANT
            # Any cut of two rows is as good as any other.
            if tried == rules.tries or (tried and len(rows) == 2):
                break
        if best == _NO_CUT:
            continue

        # Divide the rows between two children, which join the queue of nodes.
        middle = start
        for row in rows:
            goes_left[row] = side = columns[features[node], row] <= values[node, 0]
            middle += side
        # Children that must be leaves are read through the first list alone.
        are_small = len(rows) <= 2 * least_leaf or weight <= rules.least_split
        for at in range(1 if are_small or depth + 1 == rules.most_depth else lists.shape[1]):
            if at == 0 or not constant[start, at]:
                _partition(lists, depth & 1, at, start, middle, stop, goes_left)
        for feature in range(width):
            constant[middle, feature] = constant[start, feature]
        jumps[node] = nodes - node
        spans[nodes, 0], spans[nodes, 1], spans[nodes, 2] = start, middle, depth + 1
        spans[nodes + 1, 0], spans[nodes + 1, 1], spans[nodes + 1, 2] = middle, stop, depth + 1
        nodes += 2
    return nodes


@kernel
def _best_cut(
    rows: Rows, column: Floats, excess: Floats, weights: Floats, weight: float, least_leaf: int
) -> tuple[float, float]:
    """The most squared error per unit weight that a cut of sorted rows removes, and that cut."""
    constant = column[rows[0]] == column[rows[-1]]
    best, size, surplus, left = _CONSTANT if constant else _NO_CUT, 0, 0.0, 0.0
    for place in range(0 if constant else len(rows) - least_leaf):
        row = rows[place]
        surplus += excess[row]
        left += weights[row]
        gain = surplus * surplus / (left * (weight - left))
        better = (gain > best) & (place + 1 >= least_leaf) & (column[row] < column[rows[place + 1]])
        best, size = (gain if better else best), (place if better else size)
    below, above = column[rows[size]], column[rows[size + 1]]
    halfway = (below + above) / 2
    return best, halfway if below <= halfway < above else below


@kernel
def _random_cut(
    rows: Rows, column: Floats, excess: Floats, chance: float, rules: Rules
) -> tuple[float, float]:
    """As `_best_cut`, for one random cut of rows of weight 1, with ``excess`` in their order."""
    count, last = len(rows), len(excess) - 1
    low = high = column[rows[0]]
    for place in range(count):
        excess[last, place] = value = column[rows[place]]
        low, high = (value if value < low else low), (value if value > high else high)
    cut = excess[last, int(chance * count)] if rules.at_rows else low + chance * (high - low)
    left, squares = 0, 0.0
    for output in range(last):
        left, surplus = 0, 0.0
        for place in range(count):
            left += excess[last, place] <= cut
            surplus += excess[output, place] if excess[last, place] <= cut else 0.0
        squares += surplus * surplus
    gain = squares / (left * (count - left))
    allowed = rules.least_leaf <= left <= count - rules.least_leaf
    return (gain if allowed else _CONSTANT if low == high else _NO_CUT), cut


@kernel
def _partition(
    lists: Rows, parity: int, at: int, start: int, middle: int, stop: int, goes_left: Rows
) -> None:
    """Deal a span of one list to the next depth's, keeping the rows' order, without branching."""
    left, right = np.uint64(start), np.uint64(middle)
    for place in range(np.uint64(start), np.uint64(stop)):
        row = lists[parity, at, place]
        side = np.uint64(goes_left[row])
        lists[1 - parity, at, left if side else right] = row
        left += side
        right += np.uint64(1) - side


@kernel
def add_leaves(
    X: Floats,
    roots: Ints,
    features: Indices,
    values: Floats,
    jumps: Indices,
    in_bag: Bools,
    sums: Floats,
) -> None:
    """Add each tree's prediction to each row's sums, but for any rows that are in its bag."""
    for tree in range(len(roots)):
        for row in range(len(X)):
            if len(in_bag) and in_bag[tree, row]:
                continue
            node = roots[tree]
            while jumps[node]:
                node += jumps[node] + (X[row, features[node]] > values[node, 0])
            for output in range(sums.shape[1]):
                sums[row, output] += values[node, output]
