"""The two-step nearest-neighbour imputer of Lailvaux et al. (2022)."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from traitwise import Floats, InputError, Ints, kernel, name_key
from traitwise_methods.learning.limits import check_limits
from traitwise_plugins.imputers.base import (
    GapFiller,
    column_means,
    known_species,
    own_species,
    shaped_like,
)

_FEWEST_K, _MOST_K = 3, 200
#: K is chosen by the error on at most this many measured rows, spread through the table.
_TRIAL_ROWS = 250
_CELLS_AT_ONCE = 250_000


class TwoStepNeighbours(GapFiller):
    """Fills a gap with the mean of the nearest rows of its species, or else of the whole table.

    Distance is the mean squared difference of the standardised traits that both rows have. Rows
    as near as the K-th all count, so a row that shares no trait with the others gets their mean.

    Args:
        k: Neighbours across the table: a number, or numbers by trait as a dict or as
            ``["bite_force=57", ...]``. Traits without one get the K from 3 to 200 that best
            predicts measured rows from other species.
        k_within: Neighbours within the species; 0 skips that step.
        targets: The columns to fill; all if not given.

    Attributes:
        k_: Each column's K. It is 0, and chosen when needed, if every species has the trait.
    """

    def __init__(
        self,
        k: int | Mapping[str, int] | Sequence[str] | None = None,
        k_within: int = 5,
        targets: Sequence[str] | None = None,
    ) -> None:
        self.k = k
        self.k_within = k_within
        self.targets = targets

    def fit(self, X: Any, y: Any = None) -> Self:
        check_limits({"k_within": self.k_within})
        values = self._numbers(X, fitting=True)
        codes, self.species_ = own_species(X, len(values))
        order = np.argsort(codes, kind="stable")
        self.values_, self.codes_ = values[order], codes[order]
        self.centres_ = column_means(values)
        spreads = np.sqrt(column_means((values - self.centres_) ** 2))
        self.spreads_ = np.where(spreads > 1e-12 * np.abs(self.centres_), spreads, np.inf)
        names = list(getattr(self, "feature_names_in_", range(values.shape[1])))
        self.filled_ = [
            column
            for column in np.flatnonzero(~np.isnan(self.centres_)).tolist()
            if self.targets is None or names[column] in self.targets
        ]
        self.k_ = np.array(_fixed_k(self.k, names))
        for column in self.filled_:
            if not np.bincount(codes, ~np.isnan(values[:, column])).all():
                self.k_[column] = self._k(column)
        return self

    def transform(self, X: Any) -> Any:
        values = self._numbers(X, fitting=False)
        points = self._standardised(values)
        species = known_species(X, len(values), self.species_)
        for column in self.filled_:
            rows = np.flatnonzero(np.isnan(values[:, column]))
            if not rows.size:
                continue
            donors, measured, codes = self._donors(column)
            starts, stops = (np.searchsorted(codes, species[rows], s) for s in ("left", "right"))
            has_kin = (stops > starts) & (self.k_within > 0)
            starts[~has_kin], stops[~has_kin] = 0, len(measured)
            for step in filter(np.any, (has_kin, ~has_kin)):
                k = self.k_within if step is has_kin else self._k(column)
                values[rows[step], column] = _neighbour_means(
                    points[rows[step]], donors, measured, starts[step], stops[step], k
                )
        return shaped_like(X, values)

    def _standardised(self, values: Floats) -> Floats:
        points: Floats = np.ascontiguousarray((values - self.centres_) / self.spreads_)
        return points

    def _donors(self, column: int) -> tuple[Floats, Floats, Ints]:
        """Traits by the rows that have a column, with their values in it and their species."""
        has = ~np.isnan(self.values_[:, column])
        points = self._standardised(self.values_[has]).T.copy()
        return points, self.values_[has, column], self.codes_[has]

    def _k(self, column: int) -> int:
        """The column's K; if it has none, every K is tried from one search."""
        if self.k_[column]:
            return int(self.k_[column])
        donors, measured, codes = self._donors(column)
        count = len(measured)
        if count <= _FEWEST_K + 1:
            return _FEWEST_K
        codes = codes if codes[0] != codes[-1] else np.arange(count)
        rows = np.linspace(0, count - 1, min(count, _TRIAL_ROWS)).astype(np.int64)
        points = donors.T[rows].copy()
        points[:, column] = np.nan
        distances = _distances(points, donors, np.zeros_like(rows), np.full_like(rows, count))
        distances[codes[rows, None] == codes] = np.inf
        most = min(_MOST_K, count - 1)
        nearest = np.argpartition(distances, most - 1)[:, :most]
        near = np.take_along_axis(distances, nearest, 1)
        ranked = measured[np.take_along_axis(nearest, np.argsort(near), 1)]
        usable = np.arange(most) < np.isfinite(near).sum(axis=1, keepdims=True)
        means = np.cumsum(ranked * usable, axis=1) / usable.cumsum(axis=1).clip(1)
        errors = ((means - measured[rows, None]) ** 2).sum(axis=0)
        return _FEWEST_K + int(errors[_FEWEST_K - 1 :].argmin())


def _fixed_k(k: Any, names: Sequence[object]) -> list[int]:
    """The K that was given for each column, or 0."""
    if isinstance(k, list | tuple):
        pairs = [str(item).rpartition("=") for item in k]
        if not all(name and number.strip().isdecimal() for name, _, number in pairs):
            raise InputError(f'knn cannot read k={k}; write k=10 or k=["trait=10", ...].')
        k = {name: int(number) for name, _, number in pairs}
    if not isinstance(k, Mapping):
        k = {} if k is None else dict.fromkeys(names, k)
    for number in k.values():
        check_limits({"k": number})
    by_key = {name_key(name): number for name, number in k.items()}
    return [by_key.get(name_key(name), 0) for name in names]


def _neighbour_means(
    points: Floats, donors: Floats, measured: Floats, starts: Ints, stops: Ints, k: int
) -> Floats:
    """For each point, the mean value of its k nearest within its own range of the donors."""
    means = np.empty(len(points))
    step = max(1, _CELLS_AT_ONCE // int((stops - starts).max()))
    for first in range(0, len(points), step):
        part = slice(first, first + step)
        distances = _distances(points[part], donors, starts[part], stops[part])
        last = min(k, distances.shape[1]) - 1
        radii = np.partition(distances, last)[:, last].copy()
        _mean_within(distances, radii, measured, starts[part], stops[part], means[part])
    return means


def _distances(points: Floats, donors: Floats, starts: Ints, stops: Ints) -> Floats:
    """Each point's distances to its range of donors; infinite past it or if nothing is shared."""
    distances = np.zeros((len(points), int((stops - starts).max())))
    _measure(points, donors, starts, stops, np.empty(distances.shape[1]), distances)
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
