"""A table's rows as copies of individuals: repeated trials, recaptures and duplicates."""

from functools import cached_property
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints

#: A category with more levels than this is a date or the like, and not a treatment.
_MOST_TREATMENTS = 12


@attrs.frozen(eq=False)
class Copies:
    """Models see one row for each individual, and their answers are spread back over its copies.

    Attributes:
        table: The copies, on the modelling scale.
        rows: Each one's position in the table as read.
        individuals: Each one's individual, numbered from 0 in order of appearance.
        targets: The columns to predict.
        errors: The known standard errors of some columns, on the same scale.

    >>> trials = pd.DataFrame({"bite": [4.0, 6.0, 9.0]})
    >>> Copies.of(trials, ["bite"], np.array([0, 0, 1])).merged["bite"].tolist()
    [5.0, 9.0]
    """

    table: pd.DataFrame
    rows: Ints
    individuals: Ints
    targets: list[str]
    errors: pd.DataFrame | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, targets: list[str], individuals: Ints | None = None) -> Self:
        rows = np.arange(len(table))
        return cls(table, rows, rows if individuals is None else individuals, targets)

    def take(self, rows: Ints) -> Self:
        individuals = pd.factorize(self.individuals[rows])[0]
        errors = None if self.errors is None else self.errors.iloc[rows]
        return type(self)(self.table.iloc[rows], self.rows[rows], individuals, self.targets, errors)

    @cached_property
    def repeated(self) -> bool:
        return bool(self.individuals.max() + 1 < len(self.individuals))

    @cached_property
    def merged(self) -> pd.DataFrame:
        """A row for each individual. A predictor whose category varies among copies is a gap."""
        if not self.repeated:
            return self.table
        grouped = self.table.groupby(self.individuals)
        merged, numeric = grouped.first(), self.table.select_dtypes("number").columns
        merged[numeric] = grouped[numeric].mean()
        for name in merged.columns.difference([*numeric, *self.targets]):
            merged[name] = merged[name].where(grouped[name].nunique() == 1)
        return merged.set_axis(self.table.index[np.unique(self.individuals, return_index=True)[1]])

    @cached_property
    def merged_errors(self) -> pd.DataFrame | None:
        """The standard errors of `merged`. Copies count once, so they do not narrow them."""
        if self.errors is None:
            return None
        return self.errors.groupby(self.individuals).mean().set_axis(self.merged.index)

    def counts(self, target: str) -> Ints:
        """For each individual, how many of its copies have a target."""
        return np.bincount(self.individuals, self.table[target].notna()).astype(np.int64)

    def measured_copies(self, target: str, individuals: Ints) -> tuple[Ints, Ints]:
        """The copies of some individuals that have a target, and whose each is among those."""
        known = np.flatnonzero(self.table[target].notna())
        known, counts = (
            known[np.argsort(self.individuals[known], kind="stable")],
            self.counts(target),
        )
        sizes, starts = counts[individuals], (counts.cumsum() - counts)[individuals]
        whose = np.repeat(np.arange(len(individuals)), sizes)
        return known[np.arange(len(whose)) + (starts - sizes.cumsum() + sizes)[whose]], whose

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The predictors that vary among copies, such as temperature, about their means."""
        predictors = self.table.drop(columns=self.targets).reset_index(drop=True)
        varying = predictors.loc[:, predictors.groupby(self.individuals).nunique().max() > 1]
        levels = varying.select_dtypes(exclude="number").nunique()
        varying = varying.drop(columns=levels.index[levels > _MOST_TREATMENTS])
        numbers = pd.get_dummies(varying, dtype=float) if varying.shape[1] else varying
        return (numbers - numbers.groupby(self.individuals).transform("mean")).fillna(0)

    def slopes(self, target: str, among: Bools | None = None) -> pd.Series:
        """A target's regression on the `conditions` within some individuals, or all.

        It is shrunk by 1 − 1/F, after James and Stein, so it vanishes where they explain nothing.
        """
        values = self.table[target].to_numpy()
        used = ~np.isnan(values) & (True if among is None else among[self.individuals])
        both = pd.DataFrame(np.column_stack([values, self.conditions])[used])
        departures = (both - both.groupby(self.individuals[used]).transform("mean")).to_numpy()
        y, X = departures[:, 0], departures[:, 1:]
        slopes, _, rank, _ = np.linalg.lstsq(X, y)
        explained = np.square(X @ slopes).sum()
        freedom = used.sum() - len(np.unique(self.individuals[used])) - rank
        kept = (
            1 - (y @ y - explained) / freedom * rank / explained if freedom > 2 and explained else 0
        )
        return pd.Series(slopes * max(kept, 0), self.conditions.columns)

    def offsets(self, target: str, slopes: pd.Series, from_measured: bool = True) -> Floats:
        """How far each copy should lie from the mean of its individual's measured copies."""
        offsets: Floats = (
            self.conditions.reindex(columns=slopes.index, fill_value=0).to_numpy()
            @ slopes.to_numpy()
        )
        sums = np.bincount(self.individuals, offsets * self.table[target].notna().to_numpy())
        means: Floats = (sums / self.counts(target).clip(1))[self.individuals]
        return offsets - means if from_measured else offsets
