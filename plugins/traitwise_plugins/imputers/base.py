"""What the simple imputers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, Ints, match_names, species_codes


class GapFiller(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills the gaps of a matrix or DataFrame. A column with no measured value stays empty."""

    def _numbers(self, X: Any, fitting: bool) -> Floats:
        """A checked copy of the table."""
        if not fitting:
            check_is_fitted(self)
        matrix: Floats = validate_data(
            self, X, reset=fitting, dtype=np.float64, ensure_all_finite="allow-nan", copy=True
        )
        return matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def shaped_like(X: Any, matrix: Floats) -> Any:
    """A matrix with the labels of ``X``, if it has any."""
    return pd.DataFrame(matrix, X.index, X.columns) if isinstance(X, pd.DataFrame) else matrix


def column_means(matrix: Floats) -> Floats:
    """The mean of each column's measured values; NaN where there are none."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(matrix, axis=0) / np.sum(~np.isnan(matrix), axis=0)
    return means


def own_species(X: Any, rows: int) -> tuple[Ints, list[str]]:
    """`species_codes`, or else every row as an unnamed species of its own."""
    return species_codes(X) or (np.arange(rows), [])


def known_species(X: Any, rows: int, known: Sequence[str]) -> Ints:
    """Each row's position among the known species, or -1."""
    codes, names = own_species(X, rows)
    positions = np.full(rows, -1)
    named = [name for name in names if name]
    positions[: len(named)] = match_names(named, known)
    found: Ints = positions[codes]
    return found
