"""Extremely randomised trees (Geurts et al. 2006), bagged by species.

Rows of one species share their errors, so a forest that bags single rows flatters itself out of
bag. Here each tree sees half of the species, and its predictions for the other half tell how much
the forest can be trusted.
"""

import attrs
import numpy as np

from traitwise import Floats, Ints, kernel

_LEAF = -1
_TREES, _LEAF_ROWS, _MOST_TRIES = 64, 4, 32
#: Imaginary rows of value zero in every leaf.
_DAMPING = 2.0


@attrs.frozen(eq=False)
class Forest:
    """Trees as rows of nodes. A node's children are ``children`` and ``children + 1``.

    Attributes:
        numbers: The threshold of a split, or the value of a leaf.
    """

    features: Ints
    children: Ints
    numbers: Floats

    def __attrs_post_init__(self) -> None:
        # The kernel does not check its indices, and a forest may come from someone else's file.
        width = self.features.shape[1]
        descends = (self.children > np.arange(width)) & (self.children < width - 1)
        alike = self.features.shape == self.children.shape == self.numbers.shape
        if not (
            width and alike and ((self.features == _LEAF) | descends & (self.features >= 0)).all()
        ):
            raise ValueError("These arrays are not a forest.")

    def predict(self, X: Floats) -> Floats:
        """Each tree's prediction for each row."""
        if self.features.max() >= X.shape[1]:
            raise ValueError("The forest was grown on more features.")
        predictions = np.empty((len(self.features), len(X)))
        _descend(self.features, self.children, self.numbers, X.T.copy(), predictions)
        return predictions


def grow(X: Floats, y: Floats, groups: Ints, rng: np.random.Generator) -> tuple[Forest, Floats]:
    """A forest, and its predictions for each row from the trees that never saw the row's group."""
    turns = np.tile(np.arange(_TREES) % 2 == 0, (groups.max() + 1, 1))
    in_bag = rng.permuted(turns, axis=1)[groups].T
    shape = (_TREES, 2 * int(in_bag.sum(axis=1).max()) // _LEAF_ROWS + 2)
    nodes = np.full(shape, _LEAF), np.zeros(shape, dtype=np.int64), np.zeros(shape)
    columns, tries = X.T.copy(), min(X.shape[1] // 2 + 1, _MOST_TRIES)
    for tree, rows in enumerate(map(np.flatnonzero, in_bag)):
        _grow(columns, y, rows, rng.random((shape[1], tries, 2)), *(part[tree] for part in nodes))
    forest = Forest(*nodes)
    return forest, (forest.predict(X) * ~in_bag).sum(axis=0) / (~in_bag).sum(axis=0)


@kernel
def _grow(
    columns: Floats,
    y: Floats,
    rows: Ints,
    chances: Floats,
    features: Ints,
    children: Ints,
    numbers: Floats,
) -> None:
    """Split nodes in turn, each on the best of a few random thresholds of random features."""
    bounds = np.empty((len(features), 2), dtype=np.int64)
    bounds[0, 0], bounds[0, 1] = 0, len(rows)
    node, used = 0, 1
    while node < used:
        start, stop = bounds[node, 0], bounds[node, 1]
        size, total, best = stop - start, 0.0, 0.0
        for at in range(start, stop):
            total += y[rows[at]]
        numbers[node] = total / (size + _DAMPING)
        for attempt in range(chances.shape[1] if size >= 2 * _LEAF_ROWS else 0):
            feature = int(chances[node, attempt, 0] * len(columns))
            values = columns[feature]
            threshold = values[rows[start + int(chances[node, attempt, 1] * size)]]
            count, below = 0, 0.0
            for at in range(start, stop):
                is_below = values[rows[at]] <= threshold
                count += is_below
                below += is_below * y[rows[at]]
            if _LEAF_ROWS <= count <= size - _LEAF_ROWS:
                gain = (below - total * count / size) ** 2 / (count * (size - count))
                if gain > best:
                    best, features[node], numbers[node] = gain, feature, threshold
        if features[node] != _LEAF:
            values, middle = columns[features[node]], start
            for at in range(start, stop):
                row = rows[at]
                rows[at], rows[middle] = rows[middle], row
                middle += values[row] <= numbers[node]
            children[node] = used
            bounds[used, 0], bounds[used, 1] = start, middle
            bounds[used + 1, 0], bounds[used + 1, 1] = middle, stop
            used += 2
        node += 1


@kernel
def _descend(
    features: Ints, children: Ints, numbers: Floats, columns: Floats, predictions: Floats
) -> None:
    for tree in range(len(features)):
        for row in range(columns.shape[1]):
            node = 0
            while features[tree, node] != _LEAF:
                is_above = columns[features[tree, node], row] > numbers[tree, node]
                node = children[tree, node] + is_above
            predictions[tree, row] = numbers[tree, node]
