"""Splits of whole species: how well is a species predicted that was never measured?"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from traitwise_plugins.splitters.base import INNER_FOLDS, BaseSplitter, Split, each_fold, fold_count
from traitwise_plugins.splitters.sample import Sample


@attrs.frozen
class SpeciesFolds(BaseSplitter):
    """Deals the species at random into ``folds`` folds, or one each if there are fewer species."""

    folds: int = fold_count()
    random_state: int | None = 0

    holds_out = "species"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        sample = Sample.of(X, y, groups)
        order = np.random.default_rng(self.random_state).permutation(len(sample.names))
        return each_fold(sample.rows, order[sample.species] % min(self.folds, len(order)))

    def inner(self) -> BaseSplitter:
        return SpeciesFolds(INNER_FOLDS, self.random_state)


@attrs.frozen
class LeaveOneSpeciesOut(BaseSplitter):
    """Tests each species in turn. ``random_state`` seeds only the inner folds."""

    random_state: int | None = 0

    holds_out = "species"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        sample = Sample.of(X, y, groups)
        return each_fold(sample.rows, sample.species)

    def inner(self) -> BaseSplitter:
        return SpeciesFolds(INNER_FOLDS, self.random_state)
