"""Hiding a tested row's other cells as the table's real gaps hide them."""

from typing import Self

import attrs
import numpy as np

from traitwise import Bools, Ints
from traitwise_plugins.evaluation.task import Task, in_unmeasured_species


@attrs.frozen(eq=False)
class Hiding:
    """Each row borrows the pattern of a row that really lacks the target.

    So traits that go missing together are hidden together. The patterns depend on the table and
    the seed alone, and are the same for every model and fold.

    Attributes:
        patterns: Rows by columns: the cells that each row has.
        lenders: By target, and by whether whole species are held out: each row's lender.
    """

    patterns: Bools
    columns: dict[str, int]
    lenders: dict[tuple[str, bool], Ints]

    @classmethod
    def of(cls, task: Task, seed: int) -> Self:
        patterns = task.data.notna().to_numpy() | ~task.data.columns.isin(task.targets)
        columns = {target: task.data.columns.get_loc(target) for target in task.targets}
        lenders = {
            (target, whole): _lenders(
                task.measured[target], task.species, whole, np.random.default_rng([seed, column])
            )
            for target, column in columns.items()
            for whole in (False, True)
        }
        return cls(patterns, columns, lenders)

    def shown(self, target: str, rows: Ints, whole_species: bool) -> Bools:
        """Rows by columns: the cells that may stay in view while a target is tested."""
        shown = self.patterns[self.lenders[target, whole_species][rows]]
        shown[:, self.columns[target]] = False
        return shown


def _lenders(measured: Bools, species: Ints, whole_species: bool, rng: np.random.Generator) -> Ints:
    """Rows borrow from gaps in measured species; whole species from a species that has none."""
    if measured.all():
        return np.arange(len(measured))
    alike = ~measured & (in_unmeasured_species(measured, species) == whole_species)
    gaps = np.flatnonzero(alike if alike.any() else ~measured)
    if not whole_species:
        return rng.choice(gaps, len(measured))
    gaps = gaps[np.argsort(species[gaps], kind="stable")]
    lending = rng.choice(species[gaps], species.max() + 1)[species]
    first, stop = np.searchsorted(species[gaps], [lending, lending + 1])
    return gaps[rng.integers(first, stop)]
