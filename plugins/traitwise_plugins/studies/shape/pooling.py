"""One set of tables from those of many trees."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from traitwise_methods.morphometrics import pooled_p_values

_P_COLUMNS = ("p_value", "p_adjusted")


def pooled_tables(
    by_tree: Sequence[Mapping[str, pd.DataFrame]], permutations: int
) -> dict[str, pd.DataFrame]:
    """Estimates averaged over the trees, P-values pooled, and each tree's own in ``by_tree``."""
    pooled = {}
    for stem, first in by_tree[0].items():
        pooled[stem] = first.copy()
        for column in first.select_dtypes("float") if len(first) else ():
            values = np.array([tables[stem][column] for tables in by_tree])
            is_p = column in _P_COLUMNS
            pooled[stem][column] = (
                pooled_p_values(values, permutations) if is_p else values.mean(axis=0)
            )
    rows = [
        tables[stem].rename(columns={"term": "test"}).assign(tree=number)
        for number, tables in enumerate(by_tree, 1)
        for stem in ("terms", "tests")
        if stem in tables
    ]
    columns = ["tree", "test", "effect_size", "p_value"]
    return pooled | {"by_tree": pd.concat(rows, ignore_index=True)[columns]}
