"""One set of tables from those of many trees."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise_methods import comparative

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
            pooled[stem][column] = _pooled_p(values, permutations) if is_p else values.mean(axis=0)
    rows = [
        tables[stem].rename(columns={"term": "test"}).assign(tree=number)
        for number, tables in enumerate(by_tree, 1)
        for stem in ("terms", "tests")
        if stem in tables
    ]
    columns = ["tree", "test", "effect_size", "p_value"]
    return pooled | {"by_tree": pd.concat(rows, ignore_index=True)[columns]}


def _pooled_p(p_values: Floats, permutations: int) -> Floats:
    """Rubin's rules on the normal scores of trees × tests of P-values (Licht 2010)."""
    normal = NormalDist()
    scores = np.vectorize(normal.inv_cdf)(np.minimum(p_values, 1 - 0.5 / (permutations + 1)))
    found = comparative.pool(scores, np.ones_like(scores), trees=np.arange(len(scores)))
    pooled: Floats = np.vectorize(normal.cdf)(found.estimates / np.sqrt(found.variances))
    return pooled
