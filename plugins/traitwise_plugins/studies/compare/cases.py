"""A table's targets, each with the rows on which it can be scored."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Context, Floats, InputError, Ints, Tree, listing
from traitwise_plugins.imputers.base import own_species
from traitwise_plugins.studies.compare.options import ValidationOptions
from traitwise_plugins.studies.prediction.features import Features
from traitwise_plugins.studies.prediction.masking import query, revealed
from traitwise_plugins.studies.prediction.problem import FEWEST_MEASURED, Problem, pose


@attrs.frozen(eq=False)
class Gapless:
    """Predictors that need no imputing, encoded once so that a fold has only to pick its rows."""

    known: Floats
    asked: Floats
    is_indicator: Bools

    @classmethod
    def of(cls, known: pd.DataFrame, asked: pd.DataFrame) -> Self | None:
        """None if the asked rows, which show no more than the known, have gaps or no numbers."""
        numbers = asked[known.columns].select_dtypes("number")
        if numbers.empty or numbers.isna().any(axis=None):
            return None
        features = Features(None, [], keeps_categories=False)
        table = features.fit_transform(known)
        matrices = np.array([table, features.transform(asked)], float, order="C")
        return cls(matrices[0], matrices[1], np.arange(table.shape[1]) >= numbers.shape[1])

    def features(self, train: Ints, tested: Ints) -> tuple[Floats, Floats]:
        """What `Features` fitted to the training rows makes of them and of the tested rows."""
        X, new = self.known.take(train, axis=0), self.asked.take(tested, axis=0)
        if not self.is_indicator[-1]:
            return X, new
        seen = ~self.is_indicator | X.any(axis=0)
        return X[:, seen], new[:, seen]


@attrs.frozen(eq=False)
class Asked:
    """A case's rows as a model sees them when it is tested."""

    table: pd.DataFrame
    gapless: Gapless | None


@attrs.frozen(eq=False)
class Case:
    """One target, and the rows in which it was measured.

    Attributes:
        rows: Their positions in the table as read.
        known: What a model sees of those rows when it trains on them.
        observed: Their values of the target.
        species: Their species as numbers; without species, every row has its own.
        among_known: What a model is asked, if single rows are held out.
        among_new: The same, if whole species are.
    """

    target: str
    scale: str
    tree: Tree | None
    rows: Ints
    known: pd.DataFrame
    observed: Floats
    species: Ints
    among_known: Asked
    among_new: Asked

    def asked(self, holds_out: str) -> Asked:
        return self.among_known if holds_out == "rows" else self.among_new

    @property
    def has_species(self) -> bool:
        return bool(self.known.index.inferred_type == "string")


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


def make_case(problem: Problem, rows: Ints, target: str, seed: int) -> Case:
    """A target's case. Tested rows lose their other targets as the table's real gaps do."""
    data, targets, rng = problem.data.iloc[rows], problem.targets, np.random.default_rng(seed)
    measured = np.flatnonzero(data[target].notna())
    if len(measured) < FEWEST_MEASURED:
        raise InputError(
            f"The target {target} has only {len(measured)} values among the species in the tree; "
            "leave it out of --targets."
        )
    known, asked = data.iloc[measured], []
    for whole_species in (False, True):
        table = query(data, measured, targets, revealed(data, targets, target, rng, whole_species))
        asked.append(Asked(table, Gapless.of(known.drop(columns=target), table)))
    observed, species = np.array(known[target], float), own_species(known, len(known))[0]
    about = target, problem.scale(target), problem.tree
    return Case(*about, rows[measured], known, observed, species, *asked)


def usual_splitters(cases: Sequence[Case]) -> list[str]:
    """Rows; species, if some have several rows; and clades, if there is a tree."""
    species = [case.species.max() + 1 for case in cases]
    repeated = any(count < len(case.rows) for count, case in zip(species, cases, strict=True))
    suits = {"species": repeated, "clade": cases[0].tree is not None}
    return ["random", *(name for name in suits if suits[name] and min(species) > 1)]
