"""Asking any model for estimates, and for how unsure it is of them."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Tree, species_codes
from traitwise.contracts import ProbabilisticImputer
from traitwise_plugins.studies.prediction.completers import ByRegression
from traitwise_plugins.studies.prediction.models import Model

#: The two kinds of gap, by whether the species has no measurement of the trait at all.
CASES = {False: "measured species", True: "unmeasured species"}


@attrs.frozen(eq=False)
class Completion:
    """Rows by targets, on the modelling scale.

    Attributes:
        spreads: The model's own standard deviations, or 1 where it has none. Only their ratios
            count: held-out errors set the scale.
    """

    estimates: Floats
    spreads: Floats


def fit_and_complete(
    model: Model, data: pd.DataFrame, targets: Sequence[str], tree: Tree | None, seed: int
) -> tuple[Any, Completion]:
    """Fit a model to a table and complete that table."""
    fitted = model.build(tree=tree, targets=targets, random_state=seed)
    if isinstance(fitted, ProbabilisticImputer):
        return fitted, _of_targets(data, targets, *fitted.fit(data).complete())
    return fitted, _without_spread(fitted.fit_transform(data), targets)


def complete(fitted: Any, rows: pd.DataFrame, targets: Sequence[str]) -> Completion:
    """Complete some targets of other individuals with a fitted model."""
    if isinstance(fitted, ProbabilisticImputer):
        return _of_targets(rows, targets, *fitted.complete(rows))
    only = {"wanted": targets} if isinstance(fitted, ByRegression) else {}
    return _without_spread(fitted.transform(rows, **only), targets)


def target_columns(data: pd.DataFrame, targets: Sequence[str]) -> Ints:
    """The targets' positions among the numeric columns."""
    positions: Ints = data.select_dtypes("number").columns.get_indexer(targets)
    return positions


def _of_targets(
    data: pd.DataFrame, targets: Sequence[str], means: Floats, spreads: Floats
) -> Completion:
    columns = target_columns(data, targets)
    # A trait that has not varied has no spread, and is then like any model without one.
    return Completion(means[:, columns], np.where(spreads > 0, spreads, 1)[:, columns])


def _without_spread(completed: pd.DataFrame, targets: Sequence[str]) -> Completion:
    estimates = completed[list(targets)].to_numpy(float)
    return Completion(estimates, np.ones_like(estimates))


def species_of(data: pd.DataFrame) -> Ints:
    """Each row's species as a number; a table without species is of one."""
    coded = species_codes(data)
    return np.zeros(len(data), dtype=np.int64) if coded is None else coded[0]


def lacks_trait(measured: Bools, species: Ints, training: Ints | slice = slice(None)) -> Bools:
    """Rows by targets: whether the row's species has no measurement in the training rows."""
    counts = np.zeros((species.max() + 1, measured.shape[1]), dtype=np.int64)
    np.add.at(counts, species[training], measured[training])
    lacking: Bools = counts[species] == 0
    return lacking
