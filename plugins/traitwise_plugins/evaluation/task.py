"""What is to be predicted, and from what."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints, TraitTable, Tree, species_codes

#: The kinds of gap, by where the nearest measurement of the trait is.
MEASURED_SPECIES, UNMEASURED_SPECIES = CASES = "measured species", "unmeasured species"


@attrs.frozen(eq=False)
class Task:
    """A table as models are given it.

    Attributes:
        table: The table as read.
        data: Its predictors, then its targets, on the modelling scale and indexed by species.
        rows: The table's row behind each row of ``data``.
        targets: The columns to predict.
        logged: The columns of ``data`` that are logarithms.
        tree: The whole tree, which may lack some species and hold others.
    """

    table: TraitTable
    data: pd.DataFrame
    rows: Ints
    targets: list[str]
    logged: list[str]
    tree: Tree | None

    @property
    def has_species(self) -> bool:
        return self.table.species is not None

    @cached_property
    def species(self) -> Ints:
        return species_of(self.data)

    @cached_property
    def measured(self) -> dict[str, Bools]:
        """For each target, the rows that have it."""
        return {target: self.data[target].notna().to_numpy() for target in self.targets}

    def scale(self, trait: str) -> str:
        return "log" if trait in self.logged else "raw"


def species_of(data: pd.DataFrame) -> Ints:
    """Each row's species as a number; a table without species is of one."""
    coded = species_codes(data)
    return np.zeros(len(data), dtype=np.int64) if coded is None else coded[0]
