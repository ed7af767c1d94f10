"""The kinds of trait that are one of some states."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, listing
from traitwise.contracts import Column
from traitwise_plugins.kinds.numbers import refuse

_LADDERS = [
    ("none", "very low", "low", "medium", "moderate", "intermediate", "high", "very high"),
    ("tiny", "very small", "small", "medium", "large", "very large"),
    ("absent", "never", "rare", "rarely", "occasional", "sometimes", "frequent", "often", "common",
     "abundant", "always"),
    ("lc", "nt", "vu", "en", "cr", "ew", "ex"),
]  # fmt: skip


@attrs.frozen
class Nominal:
    """One of some states, written as text or as numbers.

    Args:
        levels: The states as the table writes them; if not given, those that it holds.
    """

    levels: Sequence[Any] = ()

    scale: ClassVar[str] = "states"
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)

    @property
    def states(self) -> list[str]:
        return list(map(_name, self.levels))

    def suits(self, column: Column) -> float:
        return 0.1 * (column.values.dtype.kind not in "fiu")

    def fit(self, column: Column) -> Self:
        if not isinstance(self.levels, list | tuple):
            refuse(column, "of those levels", "they are not a list such as [low, high]")
        held = {_name(level): level for level in column.distinct}
        names = self.states or self._in_order(list(held))
        if others := [name for name in held if name not in names]:
            refuse(column, f"one of {listing(names)}", f"it holds {listing(others)}")
        written = dict(zip(self.states, self.levels, strict=True)) | held
        return attrs.evolve(self, levels=[written[name] for name in dict.fromkeys(names)])

    def _in_order(self, names: list[str]) -> list[str]:
        return names

    def encode(self, values: pd.Series) -> pd.Series:
        if values.dtype.kind not in "fiu":
            return values
        return values.astype(object).map(_name, na_action="ignore").astype(object)

    def decode(self, values: Floats) -> Any:
        are_numbers = not any(isinstance(level, str) for level in self.levels)
        return np.array(self.levels, float if are_numbers else object)[values.astype(int)]

    def possible(self, values: Any, direction: int = 0) -> Any:
        return values


@attrs.frozen
class Binary(Nominal):
    """One of two states. A column of 0 and 1 is one."""

    def suits(self, column: Column) -> float:
        if column.is_numeric:
            return 0.8 * (column.is_whole and column.distinct == [0, 1])
        return 0.3 * (len(column.distinct) == 2)

    def fit(self, column: Column) -> Self:
        if len(column.distinct) > 2:
            refuse(column, "binary", f"it has {len(column.distinct):,} states")
        return super().fit(column)


@attrs.frozen
class Ordinal(Nominal):
    """One of some ordered states: those of ``levels``, of a usual scale of words, or as sorted."""

    def suits(self, column: Column) -> float:
        return 0.2 * (not column.is_numeric and _ladder(column.distinct) is not None)

    def _in_order(self, names: list[str]) -> list[str]:
        ladder = _ladder(names)
        return sorted(names, key=lambda name: ladder.index(_key(name))) if ladder else names


def _name(level: object) -> str:
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def _key(level: object) -> str:
    return str(level).casefold().replace("_", " ")


def _ladder(levels: Sequence[object]) -> Sequence[str] | None:
    keys = set(map(_key, levels))
    return next((ladder for ladder in _LADDERS if len(keys) > 1 and keys <= set(ladder)), None)
