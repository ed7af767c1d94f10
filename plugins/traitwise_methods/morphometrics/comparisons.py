"""What a comparison of groups, or of blocks, returns."""

from collections.abc import Callable, Sequence
from itertools import combinations

import attrs
import pandas as pd

from traitwise_methods.morphometrics.hypotheses import holm
from traitwise_methods.morphometrics.significance import NullDistribution

#: With more groups than this, no pair could be significant once their number is allowed for.
MOST_PAIRED = 15


@attrs.frozen(eq=False)
class Comparison:
    """A quantity in each of some groups, and whether they differ in it.

    Attributes:
        groups: A row for each.
        pairs: ``first``, ``second``, how they differ, ``effect_size``, ``p_value`` and
            ``p_adjusted`` (Holm). It is empty for more than 15 groups.
        p_value: For all being alike.
        effect_size: That test's Z.
    """

    groups: pd.DataFrame
    pairs: pd.DataFrame
    p_value: float
    effect_size: float


def pair_table(
    names: Sequence[str],
    measure: str,
    compare: Callable[[int, int], tuple[float, NullDistribution]],
) -> pd.DataFrame:
    """A row for each pair, from a function that gives how two groups differ, and their test."""
    rows = []
    for a, b in combinations(range(len(names) if len(names) <= MOST_PAIRED else 0), 2):
        difference, null = compare(a, b)
        rows.append((names[a], names[b], float(difference), null.effect_size, null.p_value))
    pairs = pd.DataFrame(rows, columns=["first", "second", measure, "effect_size", "p_value"])
    return pairs.assign(p_adjusted=holm(pairs["p_value"].to_numpy(float)))
