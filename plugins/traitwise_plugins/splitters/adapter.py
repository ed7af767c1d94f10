"""Any scikit-learn splitter, able to answer what studies ask of the built-in ones."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from traitwise import species_codes
from traitwise.contracts import Splitter
from traitwise_plugins.splitters.base import INNER_FOLDS, BaseSplitter, Split, measured_rows
from traitwise_plugins.splitters.rows import RandomFolds
from traitwise_plugins.splitters.species import SpeciesFolds


def adapted(splitter: Splitter) -> BaseSplitter:
    """A splitter with `holds_out`, `inner`, `threshold` and `control`: its own, or safe ones."""
    return splitter if isinstance(splitter, BaseSplitter) else _Adapted(splitter)


@attrs.frozen
class _Adapted(BaseSplitter):
    splitter: Any

    @property
    def holds_out(self) -> str:  # type: ignore[override]
        return getattr(self.splitter, "holds_out", "rows" if self._ignores_groups else "species")

    @property
    def _ignores_groups(self) -> bool:
        """Only scikit-learn's own splitters can be trusted to declare that they use groups."""
        is_own = type(self.splitter).__module__.startswith("sklearn.")
        return is_own and not self.splitter.get_metadata_routing().consumes("split", ["groups"])

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        rows, groups = measured_rows(X, y), None if self._ignores_groups else groups
        for training, tested in self.splitter.split(*(_take(v, rows) for v in (X, y, groups))):
            yield rows[training], rows[tested]

    def inner(self) -> BaseSplitter:
        if hasattr(self.splitter, "inner"):
            return adapted(self.splitter.inner())
        return RandomFolds(INNER_FOLDS) if self.holds_out == "rows" else _SpeciesIfAny()

    def threshold(self, X: Any, y: Any = None, groups: Any = None) -> float | None:
        own = getattr(self.splitter, "threshold", None)
        return own(X, y, groups) if callable(own) else None

    def control(self) -> BaseSplitter | None:
        own = getattr(self.splitter, "control", None)
        found = own() if callable(own) else None
        return None if found is None else adapted(found)


@attrs.frozen
class _SpeciesIfAny(BaseSplitter):
    holds_out = "species"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        has_species = groups is not None or species_codes(X) is not None
        return (SpeciesFolds if has_species else RandomFolds)(INNER_FOLDS).split(X, y, groups)

    def inner(self) -> BaseSplitter:
        return self


def _take(values: Any, rows: Any) -> Any:
    if values is None:
        return None
    return values.iloc[rows] if hasattr(values, "iloc") else np.asarray(values)[rows]
