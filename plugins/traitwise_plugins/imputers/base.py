"""What the imputers share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, match_names, species_codes
from traitwise_methods.learning import Estimator


class GapFiller(Estimator):
    """Fills the gaps of a matrix or DataFrame. A column with no measured value stays empty.

    Studies give DataFrames, so only other input waits for scikit-learn and its checks.
    """

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).transform(X)  # type: ignore[attr-defined]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        from sklearn.base import OneToOneFeatureMixin

        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _frame(self, X: Any, fitting: bool) -> pd.DataFrame:
        """The table, checked against the columns that were fitted."""
        if isinstance(X, pd.DataFrame) and fitting:
            self.feature_names_in_, self.n_features_in_ = X.columns.to_numpy(object), X.shape[1]
            return X
        if isinstance(X, pd.DataFrame) and list(X) == list(getattr(self, "feature_names_in_", [])):
            return X
        from sklearn.utils.validation import check_is_fitted, validate_data

        if not fitting:
            check_is_fitted(self)
        values = validate_data(self, X, reset=fitting, dtype=float, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None))

    def _numbers(self, X: Any, fitting: bool) -> Floats:
        """A checked copy of a numeric table."""
        values: Floats = self._frame(X, fitting).to_numpy(np.float64, copy=True, na_value=np.nan)
        if np.isinf(values).any():
            raise InputError("An imputer cannot use infinite values.")
        return values

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.transformer_tags = True, TransformerTags()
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
