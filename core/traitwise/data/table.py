"""A table of individuals, or of species, with their traits."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import attrs
import numpy as np
import pandas as pd

from traitwise.data.arrays import Ints
from traitwise.files import csv_text
from traitwise.names import find_name, listing, name_key

_UNIT = re.compile(r"[(\[][^(\[]*+(?<=[)\]])$")


@attrs.frozen(eq=False)
class TraitTable:
    """A table as read, and what its columns are for.

    Attributes:
        frame: The rows and columns in their order. Numeric traits are floats, everything else is
            text, and gaps are NaN.
        species: Each row's species, in one spelling per species, or "" where it is not given;
            None if the table has no species.
        labels: The columns that name rows and are not traits: species, identifiers and notes.
        units: The units of those columns that state them.
        findings: What looked wrong, or was decided, in reading.
    """

    frame: pd.DataFrame
    species: tuple[str, ...] | None = None
    labels: tuple[str, ...] = ()
    units: Mapping[str, str] = attrs.field(factory=dict)
    findings: tuple[str, ...] = ()

    suffix: ClassVar[str] = ".csv"

    @staticmethod
    def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
        """A DataFrame with what its index says as columns; unnamed text is taken for species."""
        if frame.index.names == [None] and frame.index.inferred_type != "string":
            return frame
        taken = set(map(name_key, frame.columns.tolist()))
        for level in reversed(range(frame.index.nlevels)):
            values = frame.index.get_level_values(level)
            name = values.name
            if name is None and values.inferred_type == "string":
                name = "id" if taken & {"species", "taxon", "binomial"} else "species"
            if name is not None and name_key(name) not in taken:
                frame = frame.copy(deep=False)
                frame.insert(0, name, values)
                taken.add(name_key(name))
        return frame

    @property
    def numeric(self) -> list[str]:
        """The numeric traits."""
        dtypes = self.frame.dtypes.items()
        return [name for name, dtype in dtypes if dtype.kind in "fiu" and name not in self.labels]

    @property
    def categorical(self) -> list[str]:
        """The traits that are categories."""
        others = {*self.labels, *self.numeric}
        return [name for name in self.frame if name not in others]

    def column(self, name: str) -> str:
        """The column that a user means by a name, which may leave out a unit in brackets."""
        columns = list(self.frame)
        bare = [column for column in columns if name_key(_UNIT.sub("", column)) == name_key(name)]
        return bare[0] if len(bare) == 1 else find_name(name, columns, "column")

    def traits(self, columns: Sequence[str]) -> pd.DataFrame:
        """Some columns as estimators take them: indexed by species, if there are any."""
        chosen = self.frame[list(columns)]
        if self.species is None:
            return chosen
        return chosen.set_axis(pd.Index(self.species, name="species"))

    def describe(self) -> list[str]:
        rows, columns = self.frame.shape
        species = "no" if self.species is None else f"{len(set(self.species) - {''}):,}"
        kinds = {"Numbers": self.numeric, "Categories": self.categorical, "Labels": self.labels}
        size = f"{rows:,} row{'s' * (rows != 1)}, {columns:,} column{'s' * (columns != 1)}"
        gaps = self.frame.isna().sum().to_dict()

        def described(name: str) -> str:
            facts = [self.units.get(name), gaps[name] and f"{gaps[name]:,} missing"]
            return f"{name} ({', '.join(filter(None, facts))})" if any(facts) else name

        return [f"{size}, {species} species."] + [
            f"{kind}: {listing(map(described, names), 50)}."
            for kind, names in kinds.items()
            if names
        ]

    def to_text(self) -> str:
        return csv_text(self.frame)


def species_codes(X: object) -> tuple[Ints, list[str]] | None:
    """Each row's species as a number, and the species' names, from a DataFrame's index of names.

    A row whose species is "" counts as a species of its own. Input without names gives None.
    """
    if not isinstance(X, pd.DataFrame | pd.Series):
        return None
    codes, names = pd.factorize(X.index, use_na_sentinel=False)
    if not len(names) or not any(isinstance(name, str) for name in names[:2]):
        return None
    unnamed = np.asarray(pd.isna(names) | (names == ""))
    lone = unnamed[codes]
    codes = (np.cumsum(~unnamed) - 1)[codes]
    codes[lone] = (~unnamed).sum() + np.arange(lone.sum())
    return codes, [*map(str, names[~unnamed].tolist()), *[""] * int(lone.sum())]
