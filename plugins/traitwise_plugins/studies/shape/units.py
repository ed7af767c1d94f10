"""The rows that count once: individuals or, on a tree, species."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, InputError, Ints
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics import Aligned


@attrs.frozen(eq=False)
class Units:
    """Shapes with what the tests need to know of them.

    Attributes:
        noun: What they are, in the plural.
        known: The columns of the formula and of the groups, with NaN for gaps.
        species: Each one's species, if that is known.
    """

    noun: str
    aligned: Aligned
    known: pd.DataFrame
    species: pd.Series | None

    def __len__(self) -> int:
        return len(self.known)

    def take(self, chosen: Bools) -> "Units":
        rows, own = np.flatnonzero(chosen), self.aligned
        aligned = Aligned(own.coordinates[rows], own.sizes[rows], tuple(own.ids[r] for r in rows))
        species = None if self.species is None else self.species[chosen].reset_index(drop=True)
        return Units(self.noun, aligned, self.known[chosen].reset_index(drop=True), species)

    def varying(self, codes: Ints) -> list[str]:
        """The known columns that differ among rows with one code."""
        return list(self.known.columns[self.known.groupby(codes).nunique().max() > 1])

    def averaged(self, noun: str, codes: Ints, names: Sequence[str], cure: str = "") -> "Units":
        """A mean for each code, named as its first row is; sizes get the geometric mean."""
        grouped, numeric = self.known.groupby(codes), self.known.select_dtypes("number").columns
        for column in (column for column in self.varying(codes) if column not in numeric):
            mixed = codes.tolist().index(grouped[column].nunique().idxmax())
            raise InputError(
                f"The tests count {noun}, but {column} differs within {names[mixed]}; {cure}."
            )
        known = grouped.first().assign(**grouped[numeric].mean()).reset_index(drop=True)
        firsts, points = np.unique(codes, return_index=True)[1], self.aligned.coordinates
        aligned = Aligned(
            group_means(points.reshape(len(codes), -1), codes).reshape(-1, *points.shape[1:]),
            np.exp(group_means(np.log(self.aligned.sizes)[:, None], codes))[:, 0],
            tuple(names[first] for first in firsts),
        )
        species = None if self.species is None else self.species[firsts].reset_index(drop=True)
        return Units(noun, aligned, known, species)

    def by_species(self) -> "Units":
        """The species' means."""
        assert self.species is not None
        cure = "correct that, or leave out --tree to compare individuals"
        return self.averaged("species", self.species.factorize()[0], self.species.tolist(), cure)
