"""What is to be predicted, and from what."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints, Kinds, TraitTable, Tree, species_codes
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.placement import Placement

#: The kinds of gap, by where the nearest measurement of the trait is.
CASES = "measured individuals", "measured species", "unmeasured species", "species off the tree"
MEASURED_INDIVIDUAL, MEASURED_SPECIES, UNMEASURED_SPECIES, OFF_TREE = CASES


@attrs.frozen(eq=False)
class Task:
    """A table as models are given it.

    Attributes:
        table: The table as read.
        copies: Its predictors, then its targets, on the modelling scale and indexed by species.
    """

    table: TraitTable
    copies: Copies
    kinds: Kinds
    placement: Placement

    @property
    def data(self) -> pd.DataFrame:
        """A row for each individual: what models are given, and what folds divide."""
        return self.copies.merged

    @property
    def targets(self) -> list[str]:
        return self.copies.targets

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
        return self.table.species is not None

    @cached_property
    def species(self) -> Ints:
        return species_of(self.data)

    @cached_property
    def measured(self) -> dict[str, Bools]:
        """For each target, the rows that have it."""
        return {target: self.data[target].notna().to_numpy() for target in self.targets}

    def scale(self, trait: str) -> str:
        return self.kinds[trait].scale or "raw"

    @property
    def logged(self) -> list[str]:
        return self.kinds.logged()

    def split(self) -> tuple["Task", "Task"]:
        """The tasks of the numeric and of the categorical targets; each helps the other."""
        states = [target for target in self.targets if self.kinds[target].states]
        numbers = [target for target in self.targets if target not in states]
        first, second = (attrs.evolve(self.copies, targets=t) for t in (numbers, states))
        return attrs.evolve(self, copies=first), attrs.evolve(self, copies=second)


def species_of(data: pd.DataFrame) -> Ints:
    """Each row's species as a number; a table without species is of one."""
    coded = species_codes(data)
    return np.zeros(len(data), dtype=np.int64) if coded is None else coded[0]


def case_of(unmeasured_species: Bools, off_tree: Bools) -> np.ndarray:
    """The kind of each gap in an unmeasured individual."""
    return np.take(np.array(CASES, dtype=object), 1 + unmeasured_species * (1 + off_tree))
