"""A table as models are given it, and the kinds of gap in it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Kinds, Tree, name_key, phylo, species_codes
from traitwise_methods.imputation.copies import Copies
from traitwise_methods.imputation.placement import Placement
from traitwise_methods.learning import in_unmeasured_species, solver

#: The kinds of gap, by where the nearest measurement of the trait is.
CASES = "measured individuals", "measured species", "unmeasured species", "species off the tree"
MEASURED_INDIVIDUAL, MEASURED_SPECIES, UNMEASURED_SPECIES, OFF_TREE = CASES


@attrs.frozen(eq=False)
class Completion:
    """Rows by targets, on the modelling scale.

    Attributes:
        spreads: The model's own standard deviations, or 1 where it has none. Only their ratios
            count: held-out errors set the scale.
    """

    estimates: Floats
    spreads: Floats


@attrs.frozen(eq=False)
class Training:
    """What a model learns from.

    Attributes:
        copies: The predictors, then the targets, on the modelling scale and indexed by species.
        relations: Sets of columns that reproduce each other, such as a ratio and its two terms.
    """

    copies: Copies
    kinds: Kinds
    placement: Placement
    relations: Sequence[Sequence[str]] = ()

    @property
    def data(self) -> pd.DataFrame:
        """A row for each individual: what models are given, and what folds divide."""
        return self.copies.merged

    @property
    def targets(self) -> list[str]:
        return self.copies.targets

    @property
    def predictors(self) -> list[str]:
        return list(self.data.columns.drop(self.targets))

    @property
    def tree(self) -> Tree | None:
        return self.placement.tree

    @cached_property
    def tips(self) -> Ints:
        return self.placement.tips(self.data.index)

    @cached_property
    def off_tree(self) -> Bools:
        return self.placement.off_tree(self.data.index)

    @property
    def has_species(self) -> bool:
        return bool(self.data.index.name == "species")

    @cached_property
    def species(self) -> Ints:
        return _species_of(self.data)

    @cached_property
    def measured(self) -> dict[str, Bools]:
        """For each target, the rows that have it."""
        return {target: self.data[target].notna().to_numpy() for target in self.targets}

    def scale(self, trait: str) -> str:
        return self.kinds[trait].scale or "raw"

    def split(self) -> tuple[Self, Self]:
        """With only the numeric targets, and only the categorical; each helps the other."""
        states = [target for target in self.targets if self.kinds[target].states]
        numbers = [target for target in self.targets if target not in states]
        first, second = (attrs.evolve(self.copies, targets=t) for t in (numbers, states))
        return attrs.evolve(self, copies=first), attrs.evolve(self, copies=second)

    def on(self, tree: Tree) -> Self:
        """The same rows, placed on another tree."""
        placement = Placement.of(self.data.index, tree, self.placement.taxonomy)
        return attrs.evolve(self, placement=placement)

    @cached_property
    def cases(self) -> np.ndarray:
        """Individuals by targets: the kind of gap that each cell is, or would be in a copy."""
        return self._cases(self.data[self.targets], len(self.data))

    def cases_of(self, rows: pd.DataFrame) -> np.ndarray:
        """`cases` for other individuals, which count as measurements of their species too."""
        both = pd.concat([self.data[self.targets], rows[self.targets]])
        if self.has_species:
            both.index = both.index.map({name: name_key(name) for name in both.index.unique()})
        return self._cases(both, len(rows))

    def _cases(self, targets: pd.DataFrame, last: int) -> np.ndarray:
        species, measured = _species_of(targets), targets.notna().to_numpy()
        unmeasured = np.column_stack([in_unmeasured_species(m, species) for m in measured.T])
        cases = case_of(unmeasured, self.placement.off_tree(targets.index)[:, None])
        return np.where(measured, MEASURED_INDIVIDUAL, cases)[-last:]

    @cached_property
    def solvers(self) -> list[tuple[list[str], Callable[[Floats, int], Floats]]]:
        """Each relation's columns, and the function that finds one from the rest, in their units.

        A computed column has its sources' gaps and usually follows them, so both the columns and
        the relations are sorted by that: what is computed comes last.
        """
        table, found = self.copies.table, []
        rank = {name: (gaps, at) for at, (name, gaps) in enumerate(table.isna().sum().items())}
        relations = [sorted(columns, key=rank.__getitem__) for columns in self.relations]
        for columns in sorted(relations, key=lambda columns: rank[columns[-1]]):
            values = [self.kinds[name].decode(table[name].to_numpy()) for name in columns]
            if solve := solver(np.column_stack(values)):
                found.append((columns, solve))
        return found

    def distances(self, sources: Bools, tips: Ints) -> Floats:
        """From some tips to the nearest species of some rows; NaN if either is off the tree."""
        marked = self.tips[sources & (self.tips >= 0)]
        if self.tree is None or not len(marked):
            return np.full(len(tips), np.nan)
        return np.where(tips >= 0, phylo.nearest_marked(self.tree, marked)[tips], np.nan)


def case_of(unmeasured_species: Bools, off_tree: Bools) -> np.ndarray:
    """The kind of each gap in an unmeasured individual."""
    return np.take(np.array(CASES, dtype=object), 1 + unmeasured_species * (1 + off_tree))


def _species_of(data: pd.DataFrame) -> Ints:
    """Each row's species as a number; a table without species is of one."""
    coded = species_codes(data)
    return np.zeros(len(data), dtype=np.int64) if coded is None else coded[0]
