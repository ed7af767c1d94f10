"""A small table with everything that models must cope with."""

import numpy as np
import pandas as pd

from traitwise.phylo import brownian, pure_birth


def mixed_table(seed=0, tips=12, rows=60, gaps=0.2):
    """Individuals indexed by species: ``sex``, predictors ``a`` to ``c``, targets ``y``, ``z``."""
    rng = np.random.default_rng(seed)
    tree = pure_birth(tips, rng)
    species = np.sort(np.arange(rows) % tips)
    values = brownian(tree, 0.3 * np.eye(5) + 1, rng)[species] + rng.normal(0, 0.3, (rows, 5))
    values[rng.random(values.shape) < gaps] = np.nan
    index = pd.Index(np.array(tree.tip_names)[species], name="species")
    table = pd.DataFrame(values, index, list("abcyz"))
    table.insert(0, "sex", rng.choice(np.array(["f", "m", None]), rows))
    return table, tree
