"""Proportions, and compositions of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self
from weakref import WeakKeyDictionary

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, TraitTable
from traitwise.contracts import Column
from traitwise_plugins.kinds.numbers import MEASURED, Continuous, as_numbers, refuse
from traitwise_plugins.kinds.sizes import HIGHEST_RATING, negative_codes

_PERCENT = {"%", "pct", "perc", "percent", "percentage"}
_SHARES = {"prop", "proportion", "frac", "fraction", "share", "prob", "probability", "prevalence"}
_SHARES |= {"mortality", "survival", "cover", "humidity"}
#: How far rounding may take a row from its total, and the share of rows that must be that near.
_TOLERANCE, _AGREEING = 0.02, 0.9
_FEWEST_ROWS, _MOST_ROWS, _MOST_PARTS = 5, 400, 40


@attrs.frozen
class Proportion(Continuous):
    """A share of a total. It is modelled as a logit, unless it reaches 0 or the total.

    Args:
        total: 1, or 100 for a percentage.
        strays: Whether a negative value is a code, which models take as a gap.
    """

    total: float | None = None
    strays: bool = False

    scales: ClassVar[Sequence[str]] = ("logit", "raw", "log")

    @property
    def _total(self) -> float:
        return self.total or 1

    @property
    def bounds(self) -> tuple[float, float]:
        if self.scale == "raw":
            return 0, self._total
        return -np.inf, np.log(self._total) if self.scale == "log" else np.inf

    def suits(self, column: Column) -> float:
        if not column.is_numeric:
            return 0
        values = column.values[~negative_codes(column.values)]
        if values.min() < 0 or values.max() > 100:
            return 0
        if column.unit == "%" or column.words & _PERCENT:
            return 0.75
        if column.unit or (column.is_whole and values.max() <= HIGHEST_RATING):
            return 0
        if column.words & _SHARES:
            return 0.65
        # Small sizes lie below 1 too, but do not crowd against it.
        nears_one = values.max() <= 1 and np.quantile(values, 0.95) > 0.75
        return 0.62 * (nears_one and column.words.isdisjoint(MEASURED))

    def fit(self, column: Column) -> Self:
        if not column.is_numeric:
            refuse(column, "a proportion", "it holds no number")
        strays = negative_codes(column.values)
        low, high = column.values[~strays].min(), column.values.max()
        total = self.total or (100 if high > 1 or "%" in {column.unit, *column.words} else 1)
        if not (isinstance(total, int | float) and 0 <= low <= high <= total):
            refuse(column, f"a share of {total}", f"it runs from {low:g} to {high:g}")
        kind = self._on_scale(column, "logit" if low > 0 and high < total else "raw")
        return attrs.evolve(kind, total=total, strays=bool(strays.any()))

    def encode(self, values: pd.Series) -> pd.Series:
        values = as_numbers(values)
        values = values.mask(values < 0) if self.strays else values
        if self.scale != "logit":
            return super().encode(values)
        if (rows := np.flatnonzero((values < 0) | (values > self._total))).size:
            raise InputError(
                f"{values.name} is modelled as a share of {self.total:g}, but is "
                f"{values.iloc[rows[0]]:g} in row {rows[0] + 1}; correct or empty that cell, or "
                f"fit with --kinds {values.name}=positive."
            )
        shares = (values / self._total).replace({0: 1e-3, 1: 1 - 1e-3})
        return np.log(shares / (1 - shares))

    def decode(self, values: Floats) -> Floats:
        if self.scale == "logit":
            return np.asarray(self._total / (1 + np.exp(-np.clip(values, -300, 300))))
        return np.clip(super().decode(values), 0, self._total)


@attrs.frozen
class Composition(Proportion):
    """One of some columns that sum to a total in every row.

    Args:
        parts: All those columns.
        exclusive: Whether one part always has the whole total, as indicators of a category do.
    """

    parts: Sequence[str] = ()
    exclusive: bool = False

    capabilities: ClassVar[frozenset[str]] = frozenset({"reconcile"})

    def suits(self, column: Column) -> float:
        return 0.85 * (column.name in _compositions(column.table))

    def fit(self, column: Column) -> Self:
        table = column.table
        if not isinstance(self.parts, list | tuple) or not isinstance(
            self.total, int | float | None
        ):
            refuse(column, "this composition", "its parts must be a list, and its total a number")
        named = [table.column(str(part)) for part in self.parts]
        parts = named or _compositions(table).get(column.name, [])
        if column.name not in parts or not set(parts) <= set(table.numeric):
            refuse(column, "a composition", "it is in no set of columns that sum to a constant")
        values = table.frame[parts].to_numpy(float)
        sums = values.sum(axis=1)
        if self.total is None and np.isnan(sums).all():
            refuse(column, "a composition", "no row has every part to show their total")
        total = self.total or float(f"{np.nanmedian(sums):.3g}")
        exclusive = bool(np.isin(values[~np.isnan(values)], [0, total]).all())
        kind = self._on_scale(column, "raw")
        return attrs.evolve(kind, total=total, parts=parts, exclusive=exclusive)

    def possible(self, values: Floats, direction: int = 0) -> Floats:
        if not self.exclusive:
            return values
        return np.where(values > self._total * (0.5, 0, 1 - 1e-9)[direction], self._total, 0.0)

    def room(self, values: Floats, gaps: Bools) -> Floats:
        left = np.maximum(self._total - np.where(gaps, 0, values).sum(axis=1), 0)
        return np.column_stack([left * (gaps.sum(axis=1) == 1), left])

    def reconcile(self, values: Floats, gaps: Bools) -> Floats:
        """The gaps share what the measured parts leave, in proportion to their estimates."""
        claims = np.where(gaps, np.nan_to_num(values), 0)
        claims += 1e-12 * self._total * (gaps & ~claims.any(axis=1, keepdims=True))
        if self.exclusive:
            claims = gaps * np.eye(len(self.parts))[claims.argmax(axis=1)]
        left, claimed = self.room(values, gaps)[:, 1], claims.sum(axis=1).clip(1e-300)
        # A part without an estimate takes up any slack.
        shared = np.where(np.isnan(values).any(axis=1), np.minimum(left, claimed), left)
        found = claims / claimed[:, None] * shared[:, None]
        return np.where(gaps & ~np.isnan(values), found, values)


_FOUND: WeakKeyDictionary[TraitTable, dict[str, list[str]]] = WeakKeyDictionary()


def _compositions(table: TraitTable) -> dict[str, list[str]]:
    """For each part of a composition, all its parts: neighbours, or alike in their first word."""
    if table not in _FOUND:
        numbers = table.frame[table.numeric]
        fullest = np.argsort(numbers.isna().to_numpy().sum(axis=1), kind="stable")
        numbers = numbers.loc[:, numbers.min() >= 0].iloc[fullest[:_MOST_ROWS]]
        alike = defaultdict(list)
        for name in numbers:
            alike[name[:3].casefold()].append(name)
        found: dict[str, list[str]] = {}
        for names in [list(numbers), *(names for names in alike.values() if len(names) > 1)]:
            runs = sorted(_constant_runs(numbers[names].to_numpy(float)))
            for parts in (names[start:stop] for *_, start, stop in runs):
                if found.keys().isdisjoint(parts):
                    found |= dict.fromkeys(parts, parts)
        _FOUND[table] = found
    return _FOUND[table]


def _constant_runs(values: Floats) -> Iterator[tuple[float, int, int, int]]:
    """Runs of columns that vary though their sum does not: its error, length, start and stop."""
    for start in range(values.shape[1] - 1 if len(values) >= _FEWEST_ROWS else 0):
        run = values[:, start : start + _MOST_PARTS]
        sums = run.cumsum(axis=1)
        rows = np.count_nonzero(~np.isnan(sums), axis=0)
        totals = np.sort(sums, axis=0)[rows // 2, np.arange(len(rows))]
        errors = np.abs(sums - totals)
        agree = errors <= _TOLERANCE * totals
        holds = (agree.sum(axis=0) >= np.maximum(_AGREEING * rows, _FEWEST_ROWS)) & (totals > 0)
        for last in np.flatnonzero(holds).tolist():
            if (
                run[agree[:, last], : last + 1].var(axis=0).sum()
                > (4 * _TOLERANCE * totals[last]) ** 2
            ):
                error = np.nanmean(errors[:, last]) / totals[last]
                yield round(float(error), 6), last, start, start + last + 1
