"""Whose fact a category is, and the table with one row for each such unit."""

from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy import sparse

from traitwise import Floats, Ints, Tree, species_codes
from traitwise_methods.categories.relatives import Relatives, indicators
from traitwise_methods.groups import known_means

#: The share of chance disagreement within species that slips of the pen may explain.
_SLIPS = 0.1
#: Headings that belong to the individual, for tables that give no species' state twice.
_OF_INDIVIDUALS = {"sex", "age", "stage", "morph", "maturity", "gravid"}


def belongs_to_species(column: pd.Series) -> bool:
    """Whether a category is one fact per species, as diet is and sex is not.

    It is if pairs of rows disagree at most a tenth as often within species as they do overall.
    Where no species has two values, only a heading such as ``sex`` says otherwise.

    Examples:
        >>> species = ["Aus bus", "Aus bus", "Cus dus", "Cus dus"]
        >>> belongs_to_species(pd.Series(["seeds", "seeds", "fruit", None], species))
        True
        >>> belongs_to_species(pd.Series(["f", "m", "f", "f"], species))
        False
    """
    if (coded := species_codes(column)) is None:
        return False
    if (agrees := _agrees_within(column, coded[0])) is None:
        return _OF_INDIVIDUALS.isdisjoint(str(column.name).casefold().replace("_", " ").split())
    return agrees


def _agrees_within(column: pd.Series, groups: Ints) -> bool | None:
    """None if no group has two values."""
    codes = pd.factorize(column)[0]
    known = codes >= 0
    shape = groups.max() + 1, codes.max() + 2
    counts = sparse.csr_array((np.ones(known.sum()), (groups[known], codes[known])), shape)
    sizes, squares = counts.sum(axis=1), (counts * counts).sum(axis=1)
    if sizes.max() < 2:
        return None
    within = np.mean(((sizes**2 - squares) / (sizes**2 - sizes).clip(1))[sizes > 1])
    return bool(within <= _SLIPS * (1 - np.sum((counts.sum(axis=0) / sizes.sum()) ** 2)))


@attrs.frozen(eq=False)
class Units:
    """The species, or the individuals, that each have one state of a trait."""

    of_row: Ints
    species: Ints
    index: pd.Index
    relatives: Relatives

    @classmethod
    def of(cls, column: pd.Series, tree: Tree | None, by_species: bool, individuals: Any) -> Self:
        """Copies are one individual, unless their states differ from trial to trial."""
        labels = rows = np.arange(len(column))
        species, names = species_codes(column) or (rows, [""] * len(rows))
        if by_species:
            labels = species
        elif individuals is not None:
            copies = pd.factorize(np.asarray(individuals))[0]
            labels = rows if _agrees_within(column, copies) is False else copies
        _, first, of_row = np.unique(labels, return_index=True, return_inverse=True)
        return cls(
            of_row, species[first], column.index[first], Relatives.of(tree, names, species[first])
        )

    def means(self, values: Floats) -> Floats:
        """Each unit's mean of its rows' values, or NaN if they have none."""
        return known_means(values, self.of_row)

    def shares(self, codes: Ints, states: int) -> Floats:
        """Units by states: the share of each unit's known rows in each state."""
        return self.means(indicators(codes, states))

    def firsts(self, codes: Ints) -> Ints:
        """Each unit's first known code, or -1."""
        known = np.flatnonzero(codes >= 0)
        units, first = np.unique(self.of_row[known], return_index=True)
        found = np.full(self.relatives.units, -1)
        found[units] = codes[known[first]]
        return found
