"""The two-step nearest-neighbour imputer of Lailvaux et al. (2022)."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from traitwise import Floats, InputError, name_key
from traitwise_methods.learning import Donors
from traitwise_methods.learning.limits import check_limits
from traitwise_plugins.imputers.base import (
    GapFiller,
    column_means,
    known_species,
    own_species,
    shaped_like,
)


class TwoStepNeighbours(GapFiller):
    """Fills a gap with the mean of the nearest rows of its species, or else of the whole table.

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
        # A constant column then adds nothing to any distance.
        self.spreads_ = np.where(spreads > 1e-12 * np.abs(self.centres_), spreads, np.inf)
        self.points_ = self._standardised(self.values_)
        names = list(getattr(self, "feature_names_in_", range(values.shape[1])))
        self.filled_ = [
            column
            for column in np.flatnonzero(~np.isnan(self.centres_)).tolist()
            if self.targets is None or names[column] in self.targets
        ]
        self.k_ = np.array(_fixed_k(self.k, names))
        for column in self.filled_:
            if not np.bincount(codes, ~np.isnan(values[:, column])).all():
                self.k_[column] = self.k_[column] or self._donors(column).best_k()
        return self

    def transform(self, X: Any) -> Any:
        values = self._numbers(X, fitting=False)
        points = self._standardised(values)
        species = known_species(X, len(values), self.species_)
        for column in self.filled_:
            rows = np.flatnonzero(np.isnan(values[:, column]))
            if not rows.size:
                continue
            donors = self._donors(column)
            if self.k_within:
                found = donors.within_species(points[rows], species[rows], self.k_within)
                values[rows, column] = found
                rows = rows[np.isnan(found)]
            if rows.size:
                k = int(self.k_[column]) or donors.best_k()
                values[rows, column] = donors.across_table(points[rows], k)
        return shaped_like(X, values)

    def _standardised(self, values: Floats) -> Floats:
        points: Floats = np.ascontiguousarray((values - self.centres_) / self.spreads_)
        return points

    def _donors(self, column: int) -> Donors:
        return Donors.of(column, self.points_, self.values_[:, column], self.codes_)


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
