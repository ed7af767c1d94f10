"""A test of integration, repeated over a sample of trees."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Tree
from traitwise_methods.morphometrics.integration_tests import Integration
from traitwise_methods.morphometrics.significance import pooled_p_values
from traitwise_methods.workers import Map

#: A tree's line of the table, and its P overall and for each pair.
_Outline = tuple[dict[str, float], list[float]]


def over_trees(
    test: Callable[[Tree], Integration],
    first: Integration,
    others: Sequence[Tree],
    workers: Map = map,
) -> tuple[pd.DataFrame, Floats]:
    """A line for each tree; and P, overall and then for each pair, pooled over them.

    ``first`` is what the test found on the first tree, which is not among the ``others``.
    """
    outlines = [_outline(1, first), *workers(partial(_on_tree, test), list(enumerate(others, 2)))]
    lines, p_values = zip(*outlines, strict=True)
    return pd.DataFrame(lines), pooled_p_values(p_values) if others else np.array(p_values[0])


def _on_tree(test: Callable[[Tree], Integration], task: tuple[int, Tree]) -> _Outline:
    number, tree = task
    try:
        return _outline(number, test(tree))
    except InputError as error:
        raise InputError(f"Tree {number}: {error}") from None


def _outline(number: int, found: Integration) -> _Outline:
    line = {"tree": number, **found.overall.figures(), **found.parameters}
    return line, [test.p_value for test in (found.overall, *found.pairs.values())]
