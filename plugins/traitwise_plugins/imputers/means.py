"""Filling gaps with means."""

from typing import Any, Self

import numpy as np
import pandas as pd

from traitwise_plugins.imputers.base import (
    GapFiller,
    column_means,
    known_species,
    own_species,
    shaped_like,
)


class TraitMean(GapFiller):
    """Fills each gap with its trait's mean."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.means_ = column_means(self._numbers(X, fitting=True))
        return self

    def transform(self, X: Any) -> Any:
        values = self._numbers(X, fitting=False)
        return shaped_like(X, np.where(np.isnan(values), self.means_, values))


class SpeciesMean(GapFiller):
    """Fills each gap with its species' mean, or the trait's if the species has no measurement."""

    def fit(self, X: Any, y: Any = None) -> Self:
        values = self._numbers(X, fitting=True)
        codes, self.species_ = own_species(X, len(values))
        overall = column_means(values)
        own = pd.DataFrame(values).groupby(codes).mean().to_numpy()[: len(self.species_)]
        # The last row serves unknown species, whose position is -1.
        self.means_ = np.vstack([np.where(np.isnan(own), overall, own), overall])
        return self

    def transform(self, X: Any) -> Any:
        values = self._numbers(X, fitting=False)
        means = self.means_[known_species(X, len(values), self.species_)]
        return shaped_like(X, np.where(np.isnan(values), means, values))
