"""The design matrix of a formula."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, find_name, listing
from traitwise_methods.comparative.formulas import (
    Formula,
    Term,
    Variable,
    parse_formula,
    term_label,
)

INTERCEPT = "(Intercept)"
_MOST_COLUMNS = 300
#: A column with less than this share of its length left, once others are removed, repeats them.
_DEPENDENT = 1e-7


@attrs.frozen
class Factor:
    """A numeric variable, or the indicator of one level of a category."""

    variable: Variable
    level: str | None = None

    @property
    def label(self) -> str:
        return self.variable.label + ("" if self.level is None else f"[{self.level}]")

    def values(self, frame: pd.DataFrame) -> Floats:
        cells = _column(frame, self.variable)
        if self.level is None:
            return self.variable.numbers(cells.to_numpy(np.float64, na_value=np.nan))
        return np.where(cells.isna(), np.nan, cells.astype(str) == self.level)


@attrs.frozen(eq=False, slots=False)
class Design:
    """A formula's predictors as columns, each a product of factors. The intercept is first.

    Attributes:
        levels: The levels of each category; the first is the one that others are set against.
        products: For each column, the positions in ``factors`` that multiply to it.
        terms: The columns of each term, by its label.
        base: Rows × factors, NaN in the gaps.
    """

    formula: Formula
    levels: Mapping[str, Sequence[str]]
    factors: Sequence[Factor]
    products: Sequence[list[int]]
    terms: Mapping[str, list[int]]
    base: Floats

    @cached_property
    def matrix(self) -> Floats:
        """Rows × columns, NaN in the gaps."""
        return self.expand(self.base)

    @property
    def names(self) -> list[str]:
        """The name of each column, such as ``log(size):diet[seeds]``."""
        labels = [factor.label for factor in self.factors]
        return [":".join(labels[at] for at in column) or INTERCEPT for column in self.products]

    @property
    def interactions(self) -> list[int]:
        """The columns that are products of several factors."""
        return [at for at, column in enumerate(self.products) if len(column) > 1]

    def expand(self, base: Floats) -> Floats:
        """The columns for some values of the factors."""
        return np.column_stack([base[:, column].prod(axis=1) for column in self.products])

    def at(self, frame: pd.DataFrame) -> Floats:
        """The columns for other rows."""
        return self.expand(_base(self.factors, frame))

    def without(self, label: str) -> tuple[list[int], list[int]]:
        """The columns of a term's type II test: all but its interactions, without and with it."""
        variables = {term_label(term): set(term) for term in self.formula.terms}
        others = [other for other in self.terms if not variables[label] <= variables[other]]
        reduced = [0, *(column for other in others for column in self.terms[other])]
        return reduced, reduced + self.terms[label]


def design_matrix(
    formula: str | Formula, frame: pd.DataFrame, *, lone_levels: bool = False
) -> Design:
    """Code a formula's predictors as R does, with levels in order set against the first.

    An unknown column and a column that repeats others are errors. So is a level with one row,
    unless ``lone_levels`` allows it.

    >>> frame = pd.DataFrame({"x": [1.0, 2, 4, 7, 3], "diet": list("aabbb")})
    >>> design_matrix("y ~ x * diet", frame).names
    ['(Intercept)', 'x', 'diet[b]', 'x:diet[b]']
    """
    formula = parse_formula(formula)
    levels = {
        variable.column: _levels(variable, _column(frame, variable))
        for variable in formula.variables
        if _column(frame, variable).dtype.kind not in "fiu"
    }
    for column in () if lone_levels else levels:
        refuse_lone_levels(column, _column(frame, Variable(column)), np.arange(len(frame)))
    codings = {term: _coding(term, formula, levels) for term in formula.terms}
    if sum(prod(map(len, coding)) for coding in codings.values()) > _MOST_COLUMNS:
        raise InputError(f"{formula.text} has over {_MOST_COLUMNS} coefficients; merge levels.")
    places: dict[Factor, int] = {}
    products: list[list[int]] = [[]]
    terms = {}
    for term, coding in codings.items():
        start = len(products)
        products += [[places.setdefault(f, len(places)) for f in each] for each in product(*coding)]
        terms[term_label(term)] = list(range(start, len(products)))
    design = Design(formula, levels, list(places), products, terms, _base(list(places), frame))
    complete = design.matrix[~np.isnan(design.matrix).any(axis=1)]
    if len(complete) >= len(products):
        refuse_dependent(complete, design.names)
    return design


def independent_columns(matrix: Floats) -> list[int]:
    """The columns that are not combinations of earlier ones."""
    kept: list[int] = []
    basis = np.empty((len(matrix), 0))
    for at, column in enumerate(matrix.T):
        left = column - basis @ (column @ basis)
        left -= basis @ (left @ basis)
        if (length := np.linalg.norm(left)) > _DEPENDENT * np.linalg.norm(column):
            kept.append(at)
            basis = np.column_stack([basis, left / length])
    return kept


def refuse_dependent(matrix: Floats, names: Sequence[str]) -> None:
    """Raise an error that names the first column to repeat others, and those that it repeats."""
    kept = independent_columns(matrix)
    if len(kept) == len(names):
        return
    at = min(set(range(len(names))) - set(kept))
    sizes = np.linalg.norm(matrix, axis=0)
    shares = np.abs(np.linalg.lstsq(matrix[:, :at], matrix[:, at])[0]) * sizes[:at]
    others = [names[other] for other in range(1, at) if shares[other] > 1e-6 * sizes[at]]
    cause = f"follows exactly from {listing(others)}" if others else "does not vary"
    if not sizes[at]:
        cause = "is absent from every row that has all the formula's variables"
    raise InputError(
        f"{names[at]} {cause}, so its effect cannot be "
        "estimated (the formula is rank-deficient); drop a term or merge levels."
    )


def refuse_lone_levels(column: str, cells: pd.Series, species: Ints) -> None:
    """Raise an error that names the levels of a category that only one species has."""
    counts = pd.Series(species).groupby(cells.to_numpy()).nunique()
    if lone := list(map(str, counts.index[counts == 1])):
        raise InputError(
            f"Only one species has the level {listing(lone)} of {column}, so its effect cannot be "
            "told from that species' own; merge it with another level, or remove it."
        )


def _column(frame: pd.DataFrame, variable: Variable) -> pd.Series:
    return frame[find_name(variable.column, list(frame), "column")]


def _base(factors: Sequence[Factor], frame: pd.DataFrame) -> Floats:
    return np.column_stack([np.empty((len(frame), 0)), *(f.values(frame) for f in factors)])


def _levels(variable: Variable, cells: pd.Series) -> list[str]:
    if variable.transform:
        raise InputError(f"{variable.label} needs numbers, and {variable.column} has categories.")
    levels = [str(level) for level in pd.Categorical(cells).remove_unused_categories().categories]
    if len(levels) < 2:
        raise InputError(f"{variable.column} does not vary; take it out of the formula.")
    return levels


def _coding(
    term: Term, formula: Formula, levels: Mapping[str, Sequence[str]]
) -> list[list[Factor]]:
    """Each variable's factors. A first level is left out if the rest of the term stands for it."""
    present = [set(), *map(set, formula.terms)]

    def factors(variable: Variable) -> list[Factor]:
        if variable.column not in levels:
            return [Factor(variable)]
        first = 1 if set(term) - {variable} in present else 0
        return [Factor(variable, level) for level in levels[variable.column][first:]]

    return list(map(factors, term))
