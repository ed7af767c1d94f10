"""The kinds of trait that are modelled as one number."""

from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError
from traitwise.contracts import Column
from traitwise_plugins.kinds.sizes import HIGHEST_RATING, is_size_like, negative_codes, stray_zeros

_COUNTED = {"n", "no", "num", "number", "count", "clutch", "litter", "brood", "eggs", "offspring"}
_NEVER_ZERO = {"length", "width", "mass", "weight", "wt", "svl", "volume", "diameter"}
MEASURED = _NEVER_ZERO | {"height", "depth", "size", "temperature", "force", "speed", "area"}
MEASURED |= {"distance"}
_MARKS = {"1", "1.0", "x", "y", "yes", "true", "present", "+"}


def refuse(column: Column, kind: str, reason: str) -> NoReturn:
    raise InputError(f"{column.name} cannot be {kind}, as {reason}; correct it, or change --kinds.")


def as_numbers(cells: pd.Series) -> pd.Series:
    """A column as floats, or an `InputError` that names its first cell of text."""
    if cells.dtype.kind == "f":
        return cells
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if (rows := np.flatnonzero(cells.notna() & ~np.isfinite(numbers))).size:
        raise InputError(
            f"{cells.name} is {cells.iloc[rows[0]]!r} in row {rows[0] + 1}; give a number or none."
        )
    return numbers


@attrs.frozen
class Continuous:
    """Any number. The other kinds of number narrow this one down.

    Args:
        scale: ``raw`` or ``log``.
    """

    scale: str | None = None

    states: ClassVar[Sequence[str]] = ()
    scales: ClassVar[Sequence[str]] = ("raw", "log")

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def suits(self, column: Column) -> float:
        return 0.1 * (column.values.dtype.kind in "fiu")

    def fit(self, column: Column) -> Self:
        return self._on_scale(column, "raw")

    def _on_scale(self, column: Column, usual: str) -> Self:
        if column.values.dtype.kind not in "fiu":
            refuse(column, "a number", "it holds text")
        if self.scale not in (None, *self.scales):
            raise InputError(f"The scale of {column.name} must be {' or '.join(self.scales)}.")
        return attrs.evolve(self, scale=self.scale or usual)

    def encode(self, values: pd.Series) -> pd.Series:
        values = as_numbers(values)
        if self.scale != "log":
            return values
        if (rows := np.flatnonzero(values <= 0)).size:
            raise InputError(
                f"{values.name} is modelled on the log scale, but is {values.iloc[rows[0]]:g} in "
                f"row {rows[0] + 1}; correct or empty that cell, or fit with --raw {values.name}."
            )
        return np.log(values)

    def decode(self, values: Floats) -> Floats:
        return np.exp(np.clip(values, -300, 300)) if self.scale == "log" else values

    def possible(self, values: Floats, direction: int = 0) -> Floats:
        return values


@attrs.frozen
class Positive(Continuous):
    """A number that is never negative. Sizes are modelled as logarithms.

    Args:
        least: The least value seen. On the raw scale, estimates below it only approach zero.
        strays: Whether a value that the scale cannot hold is a slip or a code, which models take
            as a gap.
    """

    least: float | None = None
    strays: bool | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        return (-np.inf if self.scale == "log" else 0), np.inf

    def suits(self, column: Column) -> float:
        if not column.is_numeric:
            return 0
        return 0.6 if self._strays(column).any() else 0.2 * (column.values.min() >= 0)

    def _strays(self, column: Column) -> Bools:
        return stray_zeros(column.values, never_zero=bool(column.words & _NEVER_ZERO))

    def fit(self, column: Column) -> Self:
        if not column.is_numeric:
            refuse(column, "a size or a count", "it holds no number")
        strays = self._strays(column) & (self.scale != "raw" and self.strays is not False)
        values = column.values[~strays]
        if values.min() < 0 and not self._strays(column).any():
            refuse(column, "a size or a count", f"it holds {values.min():g}")
        kind = self._on_scale(column, "log" if is_size_like(values) else "raw")
        return attrs.evolve(kind, least=max(float(values.min()), 0.0), strays=bool(strays.any()))

    def encode(self, values: pd.Series) -> pd.Series:
        values = as_numbers(values)
        is_stray = values <= 0 if self.scale == "log" else values < 0
        return super().encode(values.mask(is_stray) if self.strays else values)

    def decode(self, values: Floats) -> Floats:
        if self.scale == "log":
            return super().decode(values)
        if not self.least:
            return np.maximum(values, 0)
        # A hyperbola that leaves the identity smoothly at the least value.
        below = self.least / (2 - np.minimum(values / self.least, 1))
        return np.where(values < self.least, below, values)


@attrs.frozen
class Count(Positive):
    """A whole number from 0 up, or from 1 up if it is modelled as a logarithm."""

    def suits(self, column: Column) -> float:
        if not column.is_whole or column.unit:
            return 0
        if column.words & _COUNTED:
            return 0.7 * bool(column.values[~self._strays(column)].min() >= 0)
        return 0.3 * (column.values.min() >= 0 and column.words.isdisjoint(MEASURED))

    def _strays(self, column: Column) -> Bools:
        return negative_codes(column.values)

    def fit(self, column: Column) -> Self:
        if not column.is_whole:
            refuse(column, "a count", "it does not hold whole numbers")
        return Positive.fit(self, column)

    def decode(self, values: Floats) -> Floats:
        return np.maximum(Continuous.decode(self, values), 1 if self.scale == "log" else 0)

    def possible(self, values: Floats, direction: int = 0) -> Floats:
        # The allowance keeps exp(log(3)) from being rounded up to 4.
        rounding: Any = (np.round, np.ceil, np.floor)[direction]
        return np.asarray(rounding(values - 1e-9 * direction * (np.abs(values) > 1e-9)) + 0.0)


@attrs.frozen
class Rating(Continuous):
    """One of a few numbers.

    Args:
        levels: Those numbers; if not given, the ones that the column holds.
    """

    levels: Sequence[float] = ()

    @property
    def bounds(self) -> tuple[float, float]:
        ends = [min(self.levels, default=0), max(self.levels, default=0)]
        low, high = np.log(ends) if self.scale == "log" else ends
        return low, high

    def suits(self, column: Column) -> float:
        is_short = column.is_whole and np.abs(column.values).max() <= HIGHEST_RATING
        is_repeated = is_short and 1 < len(column.distinct) <= len(column.values) / 2
        return 0.4 * (is_repeated and not column.unit and column.words.isdisjoint(MEASURED))

    def fit(self, column: Column) -> Self:
        if not column.is_numeric:
            refuse(column, "a rating", "it holds no number (ordered text is ordinal)")
        levels = self.levels or column.distinct
        if not isinstance(levels, list | tuple) or not all(
            isinstance(level, int | float) for level in levels
        ):
            refuse(column, "this rating", "its levels are not a list of numbers")
        kind = self._on_scale(column, "log" if is_size_like(column.values) else "raw")
        return attrs.evolve(kind, levels=sorted(map(float, levels)))

    def decode(self, values: Floats) -> Floats:
        return np.clip(super().decode(values), self.levels[0], self.levels[-1])

    def possible(self, values: Floats, direction: int = 0) -> Floats:
        levels = np.array(self.levels)
        edges = ((levels[:-1] + levels[1:]) / 2, levels[:-1] + 1e-9, levels[1:] - 1e-9)[direction]
        return np.asarray(levels[np.searchsorted(edges, values)])


@attrs.frozen
class Presence:
    """A column of only 1 and blank, say. Models see marked or not, and nothing is filled."""

    scale: ClassVar[str] = "raw"
    states: ClassVar[Sequence[str]] = ()
    bounds: ClassVar[tuple[float, float]] = (0, 1)

    def suits(self, column: Column) -> float:
        if not 0 < len(column.values) < len(column.table.frame):
            return 0
        return 0.9 * (str(column.values[0]).lower() in _MARKS and len(column.distinct) == 1)

    def fit(self, column: Column) -> Self:
        if len(set(column.distinct) - {0, "0"}) > 1:
            refuse(column, "a presence", "it holds several marks")
        return self

    def encode(self, values: pd.Series) -> pd.Series:
        return (values.notna() & ~values.isin([0, "0"])).astype(float)

    def decode(self, values: Floats) -> Floats:
        return np.clip(values, 0, 1)

    def possible(self, values: Floats, direction: int = 0) -> Floats:
        return Count().possible(values, direction)
