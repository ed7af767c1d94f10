"""Classical scaling of Hamming distances."""

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from traitwise import Floats, InputError, Ints

_BLOCK = 2000


@attrs.frozen
class ClassicalScaling:
    """The two leading principal coordinates.

    Attributes:
        landmarks: Up to this many points the result is exact. Of more, this many, evenly spaced,
            fix the axes, and the others are placed by their distances from them (Gower 1968).
    """

    landmarks: int = 1000

    def embed(self, states: Ints) -> Floats:
        if self.landmarks not in range(3, 10_001):
            raise InputError(f"mds takes 3 to 10,000 landmarks, got {self.landmarks!r}.")
        count, characters = min(len(states), self.landmarks), states.shape[1]
        chosen = states[np.linspace(0, len(states) - 1, count).astype(int)]
        columns, values = np.nonzero(
            np.column_stack([(chosen == value).any(axis=0) for value in range(chosen.max() + 1)])
        )

        def indicators(points: Ints) -> NDArray[np.float32]:
            return np.asarray(points[:, columns] == values, dtype=np.float32)

        reference = indicators(chosen).T

        def squared_distances(points: Ints) -> Floats:
            return np.asarray(characters - indicators(points) @ reference, dtype=np.float64) ** 2

        among = squared_distances(chosen)
        means = among.mean(axis=0)
        inner = (means + means[:, None] - among - means.mean()) / 2
        spreads, axes = eigh(inner, subset_by_index=(max(count - 2, 0), count - 1))
        projection = np.zeros((count, 2))
        for place, (spread, axis) in enumerate(zip(spreads[::-1], axes.T[::-1], strict=True)):
            if spread > 1e-9 * max(spreads[-1], 1):
                # The first point, which is the root, lies on the low side of each axis.
                projection[:, place] = axis / np.sqrt(spread) * (-1 if axis[0] > 0 else 1)
        blocks = (states[start : start + _BLOCK] for start in range(0, len(states), _BLOCK))
        return np.vstack([(means - squared_distances(block)) / 2 @ projection for block in blocks])
