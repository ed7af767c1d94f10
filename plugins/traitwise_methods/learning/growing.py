"""Growing and walking regression trees.

For the best cuts, the rows are sorted by each predictor once per forest and every split keeps those
orders, so no node sorts anything. Random cuts need only one list of rows, in any order.

A tree is three arrays over its nodes: the predictor that a node splits (−1 for a leaf), its
threshold (a leaf's mean), and how far ahead its left child is; the right one follows that.
"""

import numpy as np
from numpy.typing import NDArray

from traitwise import Bools, Floats, Ints, kernel

Indices = NDArray[np.int32]
#: Unsigned, which spares each look-up a test for a negative index.
Rows = NDArray[np.uint32]

#: How cuts are found: the best of all, at random in a predictor's range, or at a random row.
BEST, IN_RANGE, AT_ROW = 0, 1, 2
_NO_CUT, _CONSTANT = -1.0, -2.0


@kernel
def grow(
    columns: Floats,
    y: Floats,
    weights: Floats,
    orders: Rows,
    cuts: int,
    tries: int,
    least_leaf: int,
    least_split: int,
    most_depth: int,
    damping: float,
    rng: np.random.Generator,
    lists: Rows,
    spans: Ints,
    numbers: Floats,
    constant: Bools,
    features: Indices,
    values: Floats,
    jumps: Indices,
) -> int:
    """Grow one tree on the rows of positive weight, and return its number of nodes.

    ``lists`` (two more than ``orders``), ``spans``, ``numbers`` and ``constant`` are working space.
    The last marks the predictors known not to vary in the node that starts at each place, which
    deep in a tree is nearly every indicator.
    """
    width, count = len(columns), 0
    for at in range(len(orders)):
        count = 0
        for row in orders[at]:
            lists[at, count] = row
            count += weights[row] > 0
    held, goes_left, excess, gathered = lists[-2], lists[-1], numbers[0], numbers[1]
    candidates = np.arange(width)
    for feature in range(width):
        constant[0, feature] = False
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, count, 0
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        rows = lists[0, start:stop]
        origin, total, weight, varies = y[rows[0]], 0.0, 0.0, False
        for row in rows:
            total += weights[row] * (y[row] - origin)
            weight += weights[row]
            varies |= y[row] != origin
        mean = origin + total / weight
        features[node], values[node], jumps[node] = -1, mean * (weight / (weight + damping)), 0
        if not varies or depth == most_depth or weight < least_split or len(rows) < 2 * least_leaf:
            continue

        for place in range(len(rows)):
            row = rows[place]
            excess[np.int64(row) if cuts == BEST else place] = weights[row] * (y[row] - mean)
        best, tried = _NO_CUT, 0
        for drawn in range(width):
            pick = drawn + int(rng.random() * (width - drawn))
            feature = candidates[pick]
            candidates[pick], candidates[drawn] = candidates[drawn], feature
            chance = 0.0 if cuts == BEST else rng.random()
            if constant[start, feature]:
                continue
            if cuts == BEST:
                ordered = lists[feature, start:stop]
                gain, cut = _best_cut(
                    ordered, columns[feature], excess, weights, weight, least_leaf
                )
            else:
                gain, cut = _random_cut(
                    rows, columns[feature], excess, gathered, chance, cuts == AT_ROW, least_leaf
                )
            if gain > best:
                best, features[node], values[node] = gain, feature, cut
            constant[start, feature] = gain == _CONSTANT
            tried += gain != _CONSTANT
            # Any cut of two rows is as good as any other.
            if tried == tries or (tried and len(rows) == 2):
                break
        if best == _NO_CUT:
            continue

        middle = start
        for row in rows:
            goes_left[row] = side = columns[features[node], row] <= values[node]
            middle += side
        # Children that must be leaves are read through the first list alone.
        are_leaves = depth + 1 == most_depth or len(rows) <= 2 * least_leaf or weight <= least_split
        for at in range(1 if are_leaves else len(orders)):
            if at == 0 or not constant[start, at]:
                _partition(lists[at, start:stop], goes_left, held)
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
    rows: Rows,
    column: Floats,
    excess: Floats,
    gathered: Floats,
    chance: float,
    at_row: bool,
    least_leaf: int,
) -> tuple[float, float]:
    """As `_best_cut`, for one random cut of rows of weight 1, with ``excess`` in their order."""
    count = len(rows)
    low = high = column[rows[0]]
    for place in range(count):
        gathered[place] = value = column[rows[place]]
        low, high = (value if value < low else low), (value if value > high else high)
    cut = gathered[int(chance * count)] if at_row else low + chance * (high - low)
    left, surplus = 0, 0.0
    for place in range(count):
        left += gathered[place] <= cut
        surplus += excess[place] if gathered[place] <= cut else 0.0
    gain = surplus * surplus / (left * (count - left))
    allowed = least_leaf <= left <= count - least_leaf
    return (gain if allowed else _CONSTANT if low == high else _NO_CUT), cut


@kernel
def _partition(rows: Rows, goes_left: Rows, held: Rows) -> None:
    """Move the rows that go left to the front, keeping their order, without branching."""
    left = right = np.uint64(0)
    for row in rows:
        rows[left] = held[right] = row
        side = np.uint64(goes_left[row])
        left += side
        right += np.uint64(1) - side
    for place in range(right):
        rows[left + np.uint64(place)] = held[place]


@kernel
def add_leaves(
    X: Floats, roots: Ints, features: Indices, values: Floats, jumps: Indices, sums: Floats
) -> None:
    """Add each tree's prediction to each row's sum. A damaged tree cannot lead out of bounds."""
    nodes = min(len(features), len(values), len(jumps))
    for root in roots:
        for row in range(len(X)):
            node = root
            while 0 <= node < nodes and jumps[node] > 0 and 0 <= features[node] < X.shape[1]:
                node += jumps[node] + (X[row, features[node]] > values[node])
            sums[row] += values[node] if 0 <= node < nodes else np.nan
