"""Setting aside the columns that were computed from a target."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from traitwise import Context, Floats, listing
from traitwise_methods.learning import reproducing

_MOST_PER_TARGET = 8


def derived_columns(
    traits: pd.DataFrame, targets: Collection[str], named: Collection[str], context: Context
) -> tuple[list[str], list[list[str]]]:
    """The columns to set aside as they reproduce a target; and the sets that do so, but stay.

    Beside a gap such a column is empty, or was computed from something else. One that is named
    stays. ``traits`` is in the table's order, in which a computed column usually follows its
    sources.
    """
    numbers = traits.select_dtypes("number")
    values, names = numbers.to_numpy(), numbers.columns
    dropped, kept = list[int](), list[list[int]]()
    for target in np.flatnonzero(names.isin(targets)).tolist():
        for derived, helpers in _relations(values, target, dropped):
            finding = f"{names[derived]} reproduces {names[target]}"
            finding += f", with {listing(names[helpers])}" if helpers else ""
            beside = ~np.isnan(values[np.isnan(values[:, target])][:, [derived, *helpers]])
            if names[derived] in targets:
                is_dropped = derived > target and beside.all(axis=1).any()
            else:
                # A ratio that merely has gaps must not cost every target its denominator.
                is_dropped = names[target] in named or not helpers or derived > target
            if is_dropped and names[derived] not in named:
                dropped.append(derived)
                nor = " or filled" * (names[derived] in targets)
                context.note(f"{finding}, so it is not used{nor}, unless named in --predictors.")
            elif (relation := sorted([target, derived, *helpers])) not in kept:
                kept.append(relation)
                context.note(f"{finding}. Where one is predicted from the other, it is arithmetic.")
    return list(names[dropped]), [list(names[relation]) for relation in kept]


def _relations(values: Floats, target: int, dropped: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Each column that gives a target exactly, with the others that it needs for that."""
    others = [at for at in range(values.shape[1]) if at != target and at not in dropped]
    beside_gaps = np.isfinite(values[np.isnan(values[:, target])]).sum(axis=0)
    for _ in range(0 if target in dropped else _MOST_PER_TARGET):
        if not (found := [others[at] for at in reproducing(values[:, others], values[:, target])]):
            return
        # Of a ratio and its denominator, the ratio has all the target's gaps, or stands last.
        derived = max(found, key=lambda at: (not beside_gaps[at], at))
        others.remove(derived)
        yield derived, [at for at in found if at != derived]
