"""From a table and options to what models are given."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Bools,
    Context,
    InputError,
    Ints,
    TraitTable,
    Tree,
    describe_unmatched,
    listing,
    species_codes,
)
from traitwise_plugins.studies.prediction.options import PredictionOptions
from traitwise_plugins.studies.prediction.scales import is_size_like, stray_zeros, to_model_scale

#: With fewer measured values, a trait cannot be both fitted and validated.
FEWEST_MEASURED = 5
_MOST_CATEGORIES = 500


@attrs.frozen(eq=False)
class Problem:
    """A prediction problem.

    Attributes:
        table: The table as read.
        data: Its predictors, then its targets, on the modelling scale and indexed by species.
        targets: The columns to predict.
        logged: The columns of ``data`` that are logarithms.
        tree: The whole tree, which may lack some species and hold others.
    """

    table: TraitTable
    data: pd.DataFrame
    targets: list[str]
    logged: list[str]
    tree: Tree | None

    @property
    def groups(self) -> Ints | None:
        """Each row's species as a number, if the table has species."""
        coded = species_codes(self.data)
        return None if coded is None else coded[0]

    def scale(self, trait: str) -> str:
        return "log" if trait in self.logged else "raw"


def pose(options: PredictionOptions, context: Context, tree: Tree | None) -> Problem:
    """Read the table, and choose its targets, predictors and scales."""
    table = context.read(TraitTable, options.table)
    targets = _targets(table, options.targets, context)
    predictors = [c for c in _predictors(table, options.predictors, context) if c not in targets]
    traits = table.traits([*predictors, *targets])
    forced, spared = ({table.column(name) for name in o} for o in (options.log, options.raw))
    if both := forced & spared:
        raise InputError(f"{listing(both)} is under both --log and --raw; choose one.")
    for name in traits.select_dtypes("number").columns.difference([*forced, *spared], sort=False):
        if (strays := stray_zeros(traits[name].to_numpy())).any():
            context.note(_about_strays(traits[name], strays, name in targets))
            traits[name] = traits[name].mask(strays & (name not in targets))
    logged = [
        name
        for name in traits.select_dtypes("number")
        if name in forced or (name not in spared and is_size_like(traits[name].dropna().to_numpy()))
    ]
    if tree is not None:
        match_species(table, tree, context)
    return Problem(table, to_model_scale(traits, logged), targets, logged, tree)


def _about_strays(trait: pd.Series, strays: Bools, is_target: bool) -> str:
    """A predictor loses little without them; a target's may be real, and are never replaced."""
    name, value = trait.name, f"{trait[strays].iloc[0]:g}"
    rows = f"row{'s' * int(strays.sum() > 1)} {listing(map(str, np.flatnonzero(strays) + 1), 4)}"
    found = f"{name} looks like a size, but is {value} in {rows}"
    if is_target:
        return (
            f"{found}, so it is not modelled as a logarithm. If that means unmeasured, the "
            f'estimates are spoilt: run again with --missing "{name}={value}".'
        )
    return f'{found}; the model takes that as a gap, unless you give --raw "{name}".'


def match_species(table: TraitTable, tree: Tree, context: Context) -> None:
    """Note the names that the table and the tree do not share; refuse if they share none."""
    if table.species is None:
        raise InputError("A tree needs a species column in the table; name it with --species.")
    names = [name for name in dict.fromkeys(table.species) if name]
    unmatched = describe_unmatched(names, tree.tip_names, "the table", "the tree")
    if not (tree.locate(names) >= 0).any():
        raise InputError(f"No species of the table is in the tree. {' '.join(unmatched)}")
    context.note(*unmatched)


def _targets(table: TraitTable, named: Sequence[str], context: Context) -> list[str]:
    measured = table.frame.count()
    if not named:
        gappy = [name for name in table.numeric if measured[name] < len(table.frame)]
        if sparse := [name for name in gappy if measured[name] < FEWEST_MEASURED]:
            context.note(f"Not predicted, with under {FEWEST_MEASURED} values: {listing(sparse)}.")
        if len(sparse) == len(gappy):
            raise InputError("No numeric trait has gaps that can be filled; name some --targets.")
        return [name for name in gappy if name not in sparse]
    targets = list(dict.fromkeys(map(table.column, named)))
    for name in targets:
        if measured[name] < FEWEST_MEASURED:
            raise InputError(
                f"The target {name} has {measured[name]} measured values, and at least "
                f"{FEWEST_MEASURED} are needed; leave it out of --targets."
            )
        if name not in table.numeric:
            raise InputError(
                f"The target {name} holds text or identifiers, not measurements; to predict "
                f"categories, use traitwise assign --group {name}."
            )
    return targets


def _predictors(table: TraitTable, named: Sequence[str], context: Context) -> list[str]:
    traits = [name for name in table.frame if name not in table.labels]
    candidates = list(dict.fromkeys(map(table.column, named))) or traits
    distinct, measured = table.frame[candidates].nunique(), table.frame[candidates].count()
    is_text = ~distinct.index.isin(table.frame.select_dtypes("number").columns)
    too_varied = is_text & (distinct > np.clip(0.8 * measured, 10, _MOST_CATEGORIES))
    reasons = {"they do not vary": distinct < 2, "they have too many categories": too_varied}
    for reason, applies in reasons.items():
        if applies.any():
            context.note(
                f"Not used as predictors, as {reason}: {listing(distinct.index[applies])}."
            )
    return [name for name in candidates if not any(applies[name] for applies in reasons.values())]
