"""From a table and options to what models are given."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Bools,
    Context,
    Individuals,
    InputError,
    TraitTable,
    Tree,
    find_individuals,
    listing,
    match_tree,
    taxonomy_of,
)
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.derived import derived_columns
from traitwise_plugins.evaluation.options import PredictionOptions
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.scales import is_size_like, stray_zeros, to_model_scale
from traitwise_plugins.evaluation.task import Task

#: With fewer measured values, a trait cannot be both fitted and validated.
FEWEST_MEASURED = 5


def pose(
    options: PredictionOptions, context: Context, tree: Tree | None, drop_unmatched: bool = False
) -> Task:
    """Read the table; choose its targets, predictors and scales; find individuals and relatives."""
    table = context.read(TraitTable, options.table)
    if tree is not None and table.species is None:
        raise InputError("A tree needs a species column in the table; name it with --species.")
    individuals = individuals_of(table, options.individual)
    context.note(*individuals.findings)
    if individuals.column is not None:
        table = attrs.evolve(table, labels=(*table.labels, individuals.column))
    targets = _targets(table, options.targets, context)
    predictors = [c for c in _predictors(table, options.predictors, context) if c not in targets]
    traits, named = (
        table.traits([*predictors, *targets]),
        set(map(table.column, options.predictors)),
    )
    traits = traits.drop(columns=derived_columns(traits, targets, named, context))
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
    copies = Copies.of(to_model_scale(traits, logged), targets, individuals.codes)
    if tree is not None and drop_unmatched:
        matching = match_tree(traits.index, tree, "drop")
        context.note(*matching.findings)
        return Task(table, copies.take(matching.rows), logged, Placement(tree, None, tree))
    placement = Placement.of(
        traits.index, tree, taxonomy_of(table.frame, table.species) if table.species else {}
    )
    context.note(*placement.findings)
    return Task(table, copies, logged, placement)


def individuals_of(table: TraitTable, column: str | None) -> Individuals:
    """Which of a table's rows are copies."""
    return find_individuals(table.frame, table.frame[table.numeric], table.species, column)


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
    traits = table.frame.columns.intersection(
        [*table.numeric, *table.categorical], sort=False
    ).tolist()
    candidates = list(dict.fromkeys(map(table.column, named))) or traits
    distinct, measured = table.frame[candidates].nunique(), table.frame[candidates].count()
    is_text = ~distinct.index.isin(table.frame.select_dtypes("number").columns)
    too_varied = is_text & (distinct > (0.8 * measured).clip(lower=10))
    reasons = {"they do not vary": distinct < 2, "they have too many categories": too_varied}
    for reason, applies in reasons.items():
        if applies.any():
            context.note(
                f"Not used as predictors, as {reason}: {listing(distinct.index[applies])}."
            )
    return [name for name in candidates if not any(applies[name] for applies in reasons.values())]
