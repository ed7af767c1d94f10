"""Hiding a tested row's other cells as the table's real gaps hide them."""

from typing import Self

import attrs
import numpy as np

from traitwise import Bools, Ints
from traitwise_methods.learning import gap_lenders
from traitwise_plugins.evaluation.task import Task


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
            (target, whole): gap_lenders(
                task.measured[target], np.random.default_rng([seed, column]), task.species, whole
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
