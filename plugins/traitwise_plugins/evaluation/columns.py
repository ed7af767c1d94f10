"""Which columns predict which, and of what kind each is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Context, InputError, Kinds, TraitTable, listing, match_names, offers
from traitwise_plugins.evaluation.derived import derived_columns
from traitwise_plugins.evaluation.options import PredictionOptions

#: With fewer measured values, a trait cannot be both fitted and validated.
FEWEST_MEASURED = 5
MOST_STATES = 60


def choose_columns(
    table: TraitTable, options: PredictionOptions, context: Context, with_states: bool
) -> tuple[pd.DataFrame, list[str], Kinds, list[list[str]]]:
    """Sort a table's columns.

    Returns:
        The predictors and then the targets, on the modelling scale; the targets; every column's
        kind; and the sets of numbers among them that reproduce each other.
    """
    traits = table.frame.columns.intersection([*table.numeric, *table.categorical], sort=False)
    traits = traits.difference(table.faults if options.targets else [], sort=False)
    wanted, are_named = _wanted(table, options.targets, traits if with_states else table.numeric)
    named = list(dict.fromkeys(map(table.column, options.predictors)))
    others = [name for name in named or traits if name not in wanted]
    kinds = Kinds.find(
        context.registry,
        table,
        [*others, *wanted],
        {table.column(name): spec for name, spec in dict(options.kinds).items()},
        _scales(table, options),
        as_numbers=others if with_states else [*others, *wanted],
    )
    cells = table.traits(list(kinds))
    data = kinds.encode(cells)
    for name in cells.columns[(data.isna() & cells.notna()).any()]:
        context.note(about_strays(cells[name], data[name]))
    targets = _targets(cells[wanted], data, kinds, table.labels, are_named, with_states, context)
    predictors = _predictors(
        data[[name for name in named or traits if name not in targets]], context
    )
    # That the parts of a composition reproduce each other is knowledge, and no leak.
    free = [name for name in (*predictors, *targets) if not offers(kinds[name], "reconcile")]
    derived, relations = derived_columns(
        cells[table.frame.columns.intersection(free, sort=False)],
        targets,
        [*named, *targets * are_named],
        context,
    )
    targets = [name for name in targets if name not in derived]
    used = [name for name in (*predictors, *targets) if name not in derived]
    numbers = {name for name in used if not kinds[name].states}
    relations = [relation for relation in relations if numbers.issuperset(relation)]
    return data[used], targets, Kinds({name: kinds.choices[name] for name in used}), relations


def about_strays(cells: pd.Series, encoded: pd.Series) -> str:
    """The finding for cells that their kind does not believe."""
    strays = (encoded.isna() & cells.notna()).to_numpy()
    name, value = cells.name, cells[strays].iloc[0]
    rows = f"row{'s' * int(strays.sum() > 1)} {listing(map(str, np.flatnonzero(strays) + 1), 4)}"
    believe = f'--raw "{name}"' if value == 0 else f'--kinds "{name}=continuous"'
    return (
        f"{name} is {value:g} in {rows}, which looks like a code. The model ignores that, and the "
        f'cell is left as it is. If it means unmeasured, give --missing "{name}={value:g}"; if it '
        f"is real, {believe}."
    )


def _wanted(
    table: TraitTable, named: Sequence[str], every: Sequence[str]
) -> tuple[list[str], bool]:
    """The possible targets, and whether the user named them."""
    says_all = list(named) == ["all"] and match_names(named, list(table.frame))[0] < 0
    if named and not says_all:
        return list(dict.fromkeys(map(table.column, named))), True
    return [
        name for name in (every if says_all else table.numeric) if table.frame[name].hasnans
    ], False


def _scales(table: TraitTable, options: PredictionOptions) -> dict[str, str]:
    logged, raw = ({table.column(name) for name in names} for names in (options.log, options.raw))
    if both := logged & raw:
        raise InputError(f"{listing(both)} is under both --log and --raw; choose one.")
    numeric = set(table.numeric)
    return dict.fromkeys(logged, "log") | dict.fromkeys(raw & numeric, "raw")


def _targets(
    cells: pd.DataFrame,
    data: pd.DataFrame,
    kinds: Kinds,
    labels: Sequence[str],
    are_named: bool,
    with_states: bool,
    context: Context,
) -> list[str]:
    targets = []
    for name in cells:
        count, states = data[name].count(), len(kinds[name].states)
        if name in labels:
            reason = "it names rows, and is no trait"
        elif count > cells[name].count():
            reason = "its blanks may as well mean absent; write 0 where they do"
        elif count < FEWEST_MEASURED:
            reason = f"it has {count} measured values, and at least {FEWEST_MEASURED} are needed"
        elif states and not with_states:
            reason = "it holds categories, and this study scores only numbers"
        elif states > min(MOST_STATES, max(0.8 * count, 3)):
            reason = f"it has {states:,} states among {count:,} values, too many to learn"
        else:
            targets.append(name)
            continue
        if are_named:
            raise InputError(f"{name} cannot be a target, as {reason}.", option="targets")
        context.note(f"{name} is not predicted, as {reason}.")
    if not targets:
        hint = ", or give --targets all to fill text columns too" * with_states
        raise InputError(
            f"No numeric trait has gaps that can be filled; name some --targets{hint}.",
            option="targets",
        )
    return targets


def _predictors(data: pd.DataFrame, context: Context) -> list[str]:
    distinct, measured = data.nunique(), data.count()
    is_text = ~data.columns.isin(data.select_dtypes("number").columns)
    too_varied = is_text & (distinct > (0.8 * measured).clip(lower=10))
    reasons = {"they do not vary": distinct < 2, "they have too many categories": too_varied}
    for reason, applies in reasons.items():
        if applies.any():
            context.note(f"Not used as predictors, as {reason}: {listing(data.columns[applies])}.")
    return [name for name in data if not any(applies[name] for applies in reasons.values())]
