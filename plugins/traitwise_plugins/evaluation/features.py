"""From a mixed table to what each estimator asks for."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from traitwise import Bools, Floats, Ints
from traitwise_plugins.evaluation.steps import Step


class Filling:
    """Any imputer, or none, as a function from a mixed table to its numbers.

    The imputer is shown the columns that hold a value in training, and text only if it takes
    categories. It cannot change a measured cell.

    Attributes:
        numeric_: The numeric columns that hold a value in training; ``text_`` has the others.
    """

    def __init__(self, imputer: Step | None) -> None:
        self.imputer = imputer

    def numbers(self, X: pd.DataFrame, fitting: bool) -> Floats:
        """The columns ``numeric_``, filled."""
        if fitting:
            present, numeric = X.notna().to_numpy().any(axis=0), X.dtypes.map(is_numeric_dtype)
            self.numeric_ = X.columns[present & numeric].tolist()
            self.text_ = X.columns[present & ~numeric.astype(bool)].tolist()
        values = X[self.numeric_].to_numpy(np.float64)
        gaps = np.isnan(values)
        if self.imputer is None or not self.numeric_ or not (fitting or gaps.any()):
            return np.asarray(values)
        shown = pd.DataFrame(values, X.index, self.numeric_)
        if self.imputer.takes_categories and self.text_:
            shown = pd.concat([shown, X[self.text_]], axis=1)
        filled = pd.DataFrame(self.imputer.map(shown, fitting)).iloc[:, : len(self.numeric_)]
        return np.where(gaps, np.asarray(filled, np.float64), np.asarray(values))


class Features:
    """Fills the predictors' gaps, turns categories into indicators and applies the transformers.

    A category that is missing, or was not seen in training, has no indicator set.
    """

    def __init__(
        self, imputer: Step | None, transformers: Sequence[Step], keeps_categories: bool
    ) -> None:
        self.imputer = imputer
        self.transformers = transformers
        self.keeps_categories = keeps_categories

    def fit_transform(self, X: pd.DataFrame) -> pd.DataFrame:
        self.filling_ = Filling(self.imputer)
        numbers = self.filling_.numbers(X, fitting=True)
        text = [] if self.keeps_categories else self.filling_.text_
        self.levels_ = {name: _levels(X[name]) for name in text}
        return self._assemble(X, numbers, fitting=True)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._assemble(X, self.filling_.numbers(X, fitting=False), fitting=False)

    def _assemble(self, X: pd.DataFrame, numbers: Floats, fitting: bool) -> pd.DataFrame:
        names, blocks, text = list(self.filling_.numeric_), [numbers], self.filling_.text_
        for name, levels in self.levels_.items():
            blocks.append(pd.Index(levels).get_indexer(X[name])[:, None] == np.arange(len(levels)))
            names += [f"{name}={level}" for level in levels]
        if not names:
            names, blocks = ["constant"], [np.zeros((len(X), 1))]
        table = pd.DataFrame(np.hstack(blocks), X.index, names, copy=False)
        if self.keeps_categories and text:
            table = pd.concat([table, X[text]], axis=1)
        for transformer in self.transformers:
            mapped = pd.DataFrame(transformer.map(table, fitting))
            table = mapped.set_axis(X.index).rename(columns=str)
        return table


@attrs.frozen(eq=False)
class Encoded:
    """A table as numbers and codes, so that a fold with nothing to impute has only to pick rows.

    Attributes:
        names: Those of the numeric columns, which ``is_numeric`` marks among all.
        codes: For each other column's position, its rows' levels; -1 for a gap.
    """

    numbers: Floats
    names: pd.Index
    is_numeric: Bools
    codes: dict[int, Ints]

    @classmethod
    def of(cls, data: pd.DataFrame) -> Self:
        is_numeric = data.dtypes.map(is_numeric_dtype).to_numpy(bool)
        text = {at: data.iloc[:, at] for at in np.flatnonzero(~is_numeric).tolist()}
        codes = {at: pd.Index(_levels(cells)).get_indexer(cells) for at, cells in text.items()}
        numbers = np.array(data.loc[:, is_numeric], float, order="C")
        return cls(numbers, data.columns[is_numeric], is_numeric, codes)

    def values(self, name: str) -> Floats:
        return self.numbers[:, self.names.get_loc(name)]

    def matrices(
        self, target: str, training: Bools, known: Ints, tested: Ints, shown: Bools, gaps: bool
    ) -> tuple[Floats, Floats] | None:
        """What `Features` makes of the known and the tested rows, or None if that takes work.

        With ``gaps``, they are passed on and not imputed.
        """
        others = np.arange(len(self.names)) != self.names.get_loc(target)
        X = self.numbers.take(known, axis=0).compress(others, axis=1)
        new = np.where(shown[:, self.is_numeric], self.numbers[tested], np.nan)[:, others]
        is_lacking = np.isnan(X).all(axis=0).any() if gaps else np.isnan(X.sum() + new.sum())
        if is_lacking or not X.size:
            return None
        for at, codes in self.codes.items():
            levels = np.flatnonzero(np.bincount(codes[training] + 1)[1:])
            X = np.hstack([X, codes[known, None] == levels])
            new = np.hstack([new, (codes[tested, None] == levels) & shown[:, [at]]])
        return X, new


def _levels(cells: pd.Series) -> list[Any]:
    return sorted(cells.dropna().unique().tolist(), key=str)
