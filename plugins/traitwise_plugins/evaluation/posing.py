"""From a table and options to what models are given."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import (
    Bools,
    Context,
    InputError,
    Policy,
    TraitTable,
    Tree,
    listing,
    match_tree,
)
from traitwise_plugins.evaluation.options import PredictionOptions
from traitwise_plugins.evaluation.scales import is_size_like, stray_zeros, to_model_scale
from traitwise_plugins.evaluation.task import Task

#: With fewer measured values, a trait cannot be both fitted and validated.
FEWEST_MEASURED = 5
_MOST_CATEGORIES = 500


def pose(
    options: PredictionOptions, context: Context, tree: Tree | None, policy: Policy | None = None
) -> Task:
    """Read the table, and choose its targets, predictors and scales.

    Without a policy, species that the tree lacks keep their rows.
    """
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
    rows = np.arange(len(traits))
    if tree is not None:
        if table.species is None:
            raise InputError("A tree needs a species column in the table; name it with --species.")
        matching = match_tree(table.species, tree, policy or "drop")
        context.note(*matching.findings)
        tree, rows = matching.tree, matching.rows if policy else rows
    return Task(table, to_model_scale(traits, logged).iloc[rows], rows, targets, logged, tree)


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
