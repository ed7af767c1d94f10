"""Which individual and species each row of a table is, and the trees of those species."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Floats,
    InputError,
    Ints,
    Policy,
    TraitTable,
    Tree,
    Uncertainty,
    find_individuals,
    find_name,
    match_tree,
    taxonomy_of,
)
from traitwise_methods.comparative.formulas import TRANSFORMS, Variable
from traitwise_methods.groups import known_means


@attrs.frozen(eq=False)
class Roster:
    """The rows of a table that are on every tree.

    Attributes:
        rows: Their positions in the table.
        individuals: The individual of each of them, numbered from 0.
        species: The species of each individual, as a tip of the first tree.
        trees: The trees, with those species alone.
        individual_column: The column that names individuals, if there is one.
    """

    table: TraitTable
    rows: Ints
    individuals: Ints
    species: Ints
    trees: Sequence[Tree]
    individual_column: str | None
    findings: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.trees[0].tip_names

    def cells(self, column: str) -> pd.Series:
        """The column that a user means by a name, in the rows that are kept."""
        name = self.table.column(column)
        self.table.require([name])
        return self.table.frame[name].iloc[self.rows].reset_index(drop=True)

    def stated_variances(self, variable: Variable) -> Floats:
        """Each row's squared standard error on a variable's scale, or 0 if the table gives none.

        A row that lacks one gets the mean of the others.
        """
        if (name := self.table.column(variable.column)) not in self.table.uncertainty:
            return np.zeros(len(self.rows))
        errors = self.table.standard_errors([name]).to_numpy(np.float64)[self.rows, 0]
        if (errors < 0).any():
            raise InputError(f"A standard error of {name} is negative; correct or empty it.")
        with np.errstate(all="ignore"):
            slopes = TRANSFORMS[variable.transform].slope(self.cells(name).to_numpy(np.float64))
            variances = np.square(errors * slopes)
        known = np.isfinite(variances)
        usual = variances[known].sum() / max(known.sum(), 1)
        return np.asarray(np.where(known, variances, usual))

    def trait(self, variable: Variable) -> tuple[pd.Series, pd.Series]:
        """A numeric variable and its standard errors, for each individual, by species."""
        values = variable.numbers(self.cells(variable.column).to_numpy(np.float64))
        rows = self.by_individual(np.column_stack([values, self.stated_variances(variable)]))
        index = pd.Index(np.array(self.names)[self.species], name="species")
        means, variances = rows.T
        return pd.Series(means, index, name=variable.label), pd.Series(variances**0.5, index)

    def by_individual(self, values: Floats) -> Floats:
        """Rows × columns as individuals × columns: the copies of each are averaged."""
        return known_means(values, self.individuals, len(self.species))


def make_roster(
    table: TraitTable | pd.DataFrame,
    tree: Tree | Iterable[Tree],
    unmatched: Policy = "stop",
    individual: str | None = None,
) -> Roster:
    """Match a table to one tree or several, and find the rows that are copies of an individual."""
    table = table if isinstance(table, TraitTable) else _as_table(table)
    if table.species is None:
        raise InputError("The table names no species; say which column does with --species.")
    taxonomy = taxonomy_of(table.frame, table.species)
    given = [tree] if isinstance(tree, Tree) else list(tree)
    matchings = []
    for number, each in enumerate(given, 1):
        try:
            matchings.append(match_tree(table.species, each, unmatched, taxonomy))
        except InputError as error:
            raise InputError(f"Tree {number}: {error}" if number > 1 else str(error)) from None
    rows = np.flatnonzero(np.all([matching.tips >= 0 for matching in matchings], axis=0))
    findings = list(matchings[0].findings)
    if (lost := len(matchings[0].rows) - len(rows)) > 0:
        findings.append(f"{lost:,} rows were left out, since some trees lack their species.")
    trees = [with_tips(matching.tree, np.unique(matching.tips[rows])) for matching in matchings]
    tips = np.unique(matchings[0].tips[rows], return_inverse=True)[1]
    codes, column = np.arange(len(rows)), None
    if len(rows) > trees[0].n_tips or individual is not None:
        frame = table.frame.iloc[rows]
        found = find_individuals(frame, frame[table.numeric], tips.tolist(), individual)
        codes, column = found.codes, found.column
        findings += found.findings
    firsts = np.unique(codes, return_index=True)[1]
    return Roster(table, rows, codes, tips[firsts], trees, column, tuple(findings))


def with_tips(tree: Tree, tips: Ints) -> Tree:
    """The tree of some distinct tips."""
    return tree if len(tips) == tree.n_tips else tree.prune(tips)


def _as_table(frame: pd.DataFrame) -> TraitTable:
    frame = TraitTable.with_index_as_columns(frame)
    column = find_name("species", list(frame), "column")
    errors = {name: Uncertainty(se=f"{name}_se") for name in frame if f"{name}_se" in frame}
    return TraitTable(
        frame, tuple(frame[column].fillna("").tolist()), (column,), uncertainty=errors
    )
