"""Splits of whole species: how well is a species predicted that was never measured?"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from traitwise_plugins.splitters.base import BaseSplitter, Split, each_fold, fold_count
from traitwise_plugins.splitters.measured import MeasuredRows


@attrs.frozen
class SpeciesFolds(BaseSplitter):
    """Deals the species at random into ``folds`` folds, or one each if there are fewer species."""

    folds: int = fold_count()
    random_state: int | None = 0

    holds_out = "species"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        measured = MeasuredRows.of(X, y, groups)
        order = np.random.default_rng(self.random_state).permutation(len(measured.names))
        return each_fold(measured.rows, order[measured.species] % min(self.folds, len(order)))


@attrs.frozen
class LeaveOneSpeciesOut(BaseSplitter):
    """Tests each species in turn."""

    holds_out = "species"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        measured = MeasuredRows.of(X, y, groups)
        return each_fold(measured.rows, measured.species)
