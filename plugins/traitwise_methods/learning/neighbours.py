"""Predicting a trait from the nearest rows, in a table with gaps.

Distance is the mean squared difference of the standardised traits that both rows have. Rows as near
as the K-th all count, so a row that shares no trait with the others gets their mean.
"""

from typing import Self

import attrs
import numpy as np

from traitwise import Floats, Ints, kernel

_FEWEST_K, _MOST_K = 3, 200
#: K is chosen by the error on at most this many measured rows, spread through the table.
_TRIAL_ROWS = 250
#: Distances go in batches of about this many, which stay in the processor's cache.
_CELLS_AT_ONCE = 250_000


@attrs.frozen(eq=False)
class Donors:
    """The rows that have one trait, sorted by species.

    Attributes:
        trait: Its position among the traits.
        points: Standardised traits by rows.
        values: The trait in each row, in its own units.

    Examples:
        >>> table = np.array([[0.0, 10], [1, 20], [5, 60], [0.4, np.nan]])
        >>> Donors.of(1, table, table[:, 1], np.arange(4)).across_table(table[3:], k=2)
        array([15.])
    """

    trait: int
    points: Floats
    values: Floats
    species: Ints

    @classmethod
    def of(cls, trait: int, points: Floats, values: Floats, species: Ints) -> Self:
        """From all rows of a table, which must be sorted by species."""
        has = ~np.isnan(values)
        return cls(trait, points[has].T.copy(), values[has], species[has])

    def within_species(self, points: Floats, species: Ints, k: int) -> Floats:
        """Each point's mean of the k nearest donors of its species; NaN if it has none."""
        starts = np.searchsorted(self.species, species, "left")
        stops = np.searchsorted(self.species, species, "right")
        means, has_kin = np.full(len(points), np.nan), stops > starts
        means[has_kin] = self._means(points[has_kin], starts[has_kin], stops[has_kin], k)
        return means

    def across_table(self, points: Floats, k: int) -> Floats:
        """Each point's mean of the k nearest donors."""
        return self._means(points, *self._everyone(len(points)), k)

    def best_k(self) -> int:
        """The K from 3 to 200 that best predicts donors from those of other species."""
        count = len(self.values)
        if count <= _FEWEST_K + 1:
            return _FEWEST_K
        is_one_species = self.species[0] == self.species[-1]
        groups = np.arange(count) if is_one_species else self.species
        rows = np.linspace(0, count - 1, min(count, _TRIAL_ROWS)).astype(np.int64)
        points = self.points.T[rows].copy()
        points[:, self.trait] = np.nan
        distances = self._distances(points, *self._everyone(len(rows)))
        distances[groups[rows, None] == groups] = np.inf
        # Running means over the neighbours, nearest first, try every K in one search.
        most = min(_MOST_K, count - 1)
        nearest = np.argpartition(distances, most - 1)[:, :most]
        near = np.take_along_axis(distances, nearest, 1)
        ranked = self.values[np.take_along_axis(nearest, np.argsort(near), 1)]
        usable = np.arange(most) < np.isfinite(near).sum(axis=1, keepdims=True)
        means = np.cumsum(ranked * usable, axis=1) / usable.cumsum(axis=1).clip(1)
        errors = ((means - self.values[rows, None]) ** 2).sum(axis=0)
        return _FEWEST_K + int(errors[_FEWEST_K - 1 :].argmin())

    def _everyone(self, count: int) -> tuple[Ints, Ints]:
        return np.zeros(count, np.int64), np.full(count, len(self.values))

    def _means(self, points: Floats, starts: Ints, stops: Ints, k: int) -> Floats:
        """For each point, the mean value of its k nearest within its own range of the donors."""
        means = np.empty(len(points))
        step = max(1, _CELLS_AT_ONCE // int((stops - starts).max(initial=1)))
        for first in range(0, len(points), step):
            part = slice(first, first + step)
            distances = self._distances(points[part], starts[part], stops[part])
            last = min(k, distances.shape[1]) - 1
            radii = np.partition(distances, last)[:, last].copy()
            _mean_within(distances, radii, self.values, starts[part], stops[part], means[part])
        return means

    def _distances(self, points: Floats, starts: Ints, stops: Ints) -> Floats:
        """Each point's distances to its range; infinite past it, or if no trait is shared."""
        distances = np.zeros((len(points), int((stops - starts).max())))
        _measure(points, self.points, starts, stops, np.empty(distances.shape[1]), distances)
        return distances


@kernel
def _measure(
    points: Floats, donors: Floats, starts: Ints, stops: Ints, shared: Floats, distances: Floats
) -> None:
    for row in range(len(points)):
        sums = distances[row]
        for place in range(len(shared)):
            shared[place] = 0
        for trait in range(len(donors)):
            own, others = points[row, trait], donors[trait, starts[row] : stops[row]]
            # Only NaN differs from itself.
            for place in range(len(others) if own == own else 0):
                square = (others[place] - own) ** 2
                sums[place] += square if square == square else 0.0
                shared[place] += 1.0 if square == square else 0.0
        for place in range(len(shared)):
            sums[place] = sums[place] / shared[place] if shared[place] else np.inf


@kernel
def _mean_within(
    distances: Floats, radii: Floats, measured: Floats, starts: Ints, stops: Ints, means: Floats
) -> None:
    for row in range(len(radii)):
        total, count, own = 0.0, 0.0, measured[starts[row] : stops[row]]
        for place in range(len(own)):
            near = distances[row, place] <= radii[row] * (1 + 1e-9)
            total += own[place] * near
            count += near
        means[row] = total / count
