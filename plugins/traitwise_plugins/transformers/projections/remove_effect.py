"""Projecting out the effect of a confounder."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, InputError
from traitwise_methods.morphometrics.subspaces import (
    class_codes,
    confounder_contrasts,
    effect_directions,
    orthonormal,
    without,
)


class RemoveEffect(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Removes the directions in which a confounder moves the rows. New rows need not have it.

    Args:
        column: The column, from 1, that is the confounder if none is given to `fit`.

    Attributes:
        directions_: The removed directions, as orthonormal columns.
    """

    def __init__(self, column: int = 1) -> None:
        self.column = column

    def fit(self, X: Any, y: Any = None, confounder: Any = None) -> Self:
        """Estimate the effect within the classes of ``y``. Floats are a covariate; else levels."""
        X = validate_data(self, X, dtype=np.float64)
        if confounder is None and self.column not in range(1, X.shape[1] + 1):
            raise InputError(f"column must be from 1 to {X.shape[1]}, got {self.column!r}.")
        given = X[:, int(self.column) - 1] if confounder is None else np.asarray(confounder)
        values = given if given.dtype.kind == "f" else class_codes(given, len(X))
        contrasts = confounder_contrasts(values, class_codes(y, len(X)))
        self.directions_ = effect_directions(X, orthonormal(contrasts))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return without(validate_data(self, X, reset=False, dtype=np.float64), self.directions_)
