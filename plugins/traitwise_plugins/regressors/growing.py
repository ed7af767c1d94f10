"""Growing and walking regression trees.

The rows are sorted by each predictor once per forest, and every split keeps that order, so no node
sorts anything. A tree is three arrays over its nodes: the predictor that a node splits (−1 for a
leaf), its threshold (a leaf's mean), and how far ahead its left child is; the right one follows it.
"""

import numpy as np
from numpy.typing import NDArray

from traitwise import Floats, Ints, kernel

Indices = NDArray[np.int32]


@kernel
def grow(
    columns: Floats,
    y: Floats,
    weights: Floats,
    sorted_rows: Indices,
    tries: int,
    least_leaf: int,
    least_split: int,
    most_depth: int,
    random_cuts: bool,
    rng: np.random.Generator,
    order: Indices,
    spans: Ints,
    features: Indices,
    values: Floats,
    jumps: Indices,
) -> int:
    """Grow one tree on the rows of positive weight, and return its number of nodes.

    ``order`` has two rows more than ``sorted_rows``; it and ``spans`` are working space.
    """
    width = len(columns)
    held, goes_left = order[width], order[width + 1]
    count = 0
    for feature in range(width):
        count = 0
        for row in sorted_rows[feature]:
            order[feature, count] = row
            count += weights[row] > 0
    candidates = np.arange(width)
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, count, 0
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        start, stop, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        origin, total, weight, varies = y[order[0, start]], 0.0, 0.0, False
        for row in order[0, start:stop]:
            total += weights[row] * (y[row] - origin)
            weight += weights[row]
            varies |= y[row] != origin
        mean = origin + total / weight
        features[node], values[node], jumps[node] = -1, mean, 0
        if (
            not varies
            or depth == most_depth
            or weight < least_split
            or stop - start < 2 * least_leaf
        ):
            continue

        best, size, tried = -1.0, 0, 0
        for drawn in range(width):
            pick = drawn + int(rng.random() * (width - drawn))
            feature = candidates[pick]
            candidates[pick], candidates[drawn] = candidates[drawn], feature
            rows, column = order[feature, start:stop], columns[feature]
            low, high = column[rows[0]], column[rows[-1]]
            if low == high:
                continue
            if random_cuts:
                cut = low + rng.random() * (high - low)
                gain, left = _gain_at(cut, rows, column, y, weights, mean, weight, least_leaf)
            else:
                gain, left = _best_gain(rows, column, y, weights, mean, weight, least_leaf)
                below, above = column[rows[left - 1]], column[rows[left]]
                cut = (below + above) / 2
                cut = cut if cut < above else below
            if gain > best:
                best, size, features[node], values[node] = gain, left, feature, cut
            tried += 1
            if tried == tries:
                break
        if size == 0:
            continue

        for place in range(start, stop):
            goes_left[order[features[node], place]] = place < start + size
        # Children that must be leaves are read through the first predictor alone.
        are_leaves = depth + 1 == most_depth or stop - start == 2 or weight <= least_split
        for feature in range(1 if are_leaves else width):
            _partition(order[feature, start:stop], goes_left, held)
        jumps[node] = nodes - node
        spans[nodes, 0], spans[nodes, 1] = start, start + size
        spans[nodes + 1, 0], spans[nodes + 1, 1] = start + size, stop
        spans[nodes, 2] = spans[nodes + 1, 2] = depth + 1
        nodes += 2
    return nodes


@kernel
def _best_gain(
    rows: Indices, column: Floats, y: Floats, weights: Floats, mean: float, weight: float, leaf: int
) -> tuple[float, int]:
    """The most squared error that a cut removes, per unit weight, and the rows left of it."""
    best, size, excess, left = -1.0, 0, 0.0, 0.0
    for place in range(len(rows) - leaf):
        row = rows[place]
        excess += weights[row] * (y[row] - mean)
        left += weights[row]
        gain = excess * excess / (left * (weight - left))
        if gain > best and place + 1 >= leaf and column[row] < column[rows[place + 1]]:
            best, size = gain, place + 1
    return best, size


@kernel
def _gain_at(
    cut: float,
    rows: Indices,
    column: Floats,
    y: Floats,
    weights: Floats,
    mean: float,
    weight: float,
    leaf: int,
) -> tuple[float, int]:
    """As `_best_gain`, for a given cut."""
    size, excess, left = 0, 0.0, 0.0
    for row in rows:
        if column[row] > cut:
            break
        excess += weights[row] * (y[row] - mean)
        left += weights[row]
        size += 1
    allowed = leaf <= size <= len(rows) - leaf
    return (excess * excess / (left * (weight - left)) if allowed else -1.0), size


@kernel
def _partition(rows: Indices, goes_left: Indices, held: Indices) -> None:
    """Move the rows that go left to the front, keeping their order, without branching."""
    left = right = 0
    for row in rows:
        rows[left] = held[right] = row
        side = goes_left[row]
        left += side
        right += 1 - side
    for place in range(right):
        rows[left + place] = held[place]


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
