"""Setting aside the columns that were computed from a target."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from traitwise import Context, listing
from traitwise_methods.learning import reproducing

_MOST_PER_TARGET = 8


def derived_columns(
    traits: pd.DataFrame, targets: Sequence[str], named: Collection[str], context: Context
) -> list[str]:
    """The predictors that reproduce a target, each with a finding, but for those that are named.

    Beside a gap such a column is empty, or was computed from something else.
    """
    numbers = traits.select_dtypes("number")
    values, dropped, told = numbers.to_numpy(), list[str](), set[frozenset[str]]()
    for target in numbers.columns.intersection(targets, sort=False):
        y, others = numbers[target].to_numpy(), numbers.columns.drop([target, *dropped])
        for _ in range(_MOST_PER_TARGET):
            X = values[:, numbers.columns.get_indexer(others)]
            if not (found := reproducing(X, y)):
                break
            # Of a ratio and its denominator, the ratio has the target's gaps, or was added later.
            at = min(found, key=lambda at: ((np.isnan(X[:, at]) != np.isnan(y)).sum(), -at))
            name, helpers = others[at], others[found].drop(others[at])
            finding = f"{name} reproduces {target}" + f", with {listing(helpers)}" * bool(
                len(helpers)
            )
            if name not in targets and name not in named:
                dropped.append(name)
                context.note(f"{finding}, so it is not used; name it in --predictors to use it.")
            elif (relation := frozenset([target, *others[found]])) not in told:
                told.add(relation)
                context.note(f"{finding}, so a score that rests on it measures only arithmetic.")
            others = others.drop(name)
    return dropped
