"""A table's targets, each with the rows on which it can be scored."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Tree, listing
from traitwise_plugins.imputers.base import own_species
from traitwise_plugins.studies.compare.options import ValidationOptions
from traitwise_plugins.studies.prediction.masking import query, revealed
from traitwise_plugins.studies.prediction.problem import FEWEST_MEASURED, Problem, pose


@attrs.frozen(eq=False, slots=False)
class Case:
    """One target, and the rows in which it was measured.

    Attributes:
        rows: Their positions in the table as read.
        known: What a model sees of those rows when it trains on them.
        among_known: What it sees when it is tested on them, if single rows are held out.
        among_new: The same, if whole species are.
    """

    target: str
    scale: str
    rows: Ints
    known: pd.DataFrame
    among_known: pd.DataFrame
    among_new: pd.DataFrame
    tree: Tree | None

    def asked(self, holds_out: str) -> pd.DataFrame:
        """The rows as a model sees them when it is tested."""
        return self.among_known if holds_out == "rows" else self.among_new

    @property
    def has_species(self) -> bool:
        return bool(self.known.index.inferred_type == "string")

    @cached_property
    def observed(self) -> Floats:
        return np.array(self.known[self.target], dtype=np.float64)

    @cached_property
    def species(self) -> Ints:
        """Each row's species as a number; without species, every row has its own."""
        return own_species(self.known, len(self.known))[0]


def read_problem(options: ValidationOptions, context: Context) -> tuple[Problem, Ints]:
    """The problem, and the rows of its table whose species are in the tree, if there is one."""
    tree = None if options.tree is None else context.tree(options.tree)
    problem = pose(options, context, tree)
    if tree is None:
        return problem, np.arange(len(problem.data))
    codes, names = own_species(problem.data, len(problem.data))
    absent = tree.locate(names) < 0
    if absent.any():
        unmatched = dict.fromkeys(names[at] or "rows with no species" for at in absent.nonzero()[0])
        if not options.drop_unmatched:
            near = [note for note in context.findings if note.startswith("In the table but not")]
            found = near[0][:-1] if near else f"The tree has no place for {listing(unmatched)}"
            raise InputError(f"{found}; correct the names or give --drop-unmatched.")
        context.note(
            f"Left out, as not in the tree ({absent[codes].sum():,} rows): {listing(unmatched)}."
        )
    return problem, np.flatnonzero(~absent[codes])


def make_cases(problem: Problem, rows: Ints, seed: int) -> list[Case]:
    """A case per target. Tested rows lose their other targets as the table's real gaps do."""
    data, cases = problem.data.iloc[rows], []
    for target in problem.targets:
        measured = np.flatnonzero(data[target].notna())
        if len(measured) < FEWEST_MEASURED:
            raise InputError(
                f"The target {target} has only {len(measured)} values among the species in the "
                "tree; leave it out of --targets."
            )
        rng, targets = np.random.default_rng(seed), problem.targets
        among_known, among_new = (
            query(data, measured, targets, revealed(data, targets, target, rng, whole_species))
            for whole_species in (False, True)
        )
        views = data.iloc[measured], among_known, among_new
        cases.append(Case(target, problem.scale(target), rows[measured], *views, problem.tree))
    return cases


def usual_splitters(cases: Sequence[Case]) -> list[str]:
    """Rows; species, if some have several rows; and clades, if there is a tree."""
    species = [case.species.max() + 1 for case in cases]
    repeated = any(count < len(case.rows) for count, case in zip(species, cases, strict=True))
    suits = {"species": repeated, "clade": cases[0].tree is not None}
    return ["random", *(name for name in suits if suits[name] and min(species) > 1)]
