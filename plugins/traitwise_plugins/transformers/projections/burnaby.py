"""Burnaby's (1966) correction for allometry."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats
from traitwise_methods.morphometrics.subspaces import (
    allometry_contrasts,
    class_codes,
    effect_directions,
    orthonormal,
    without,
)


class Burnaby(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Removes the directions of growth. New rows need neither a size nor a group.

    Attributes:
        directions_: The removed directions, as orthonormal columns.
    """

    def fit(self, X: Any, y: Any = None, log_size: Any = None) -> Self:
        """Fit a slope for each class of ``y``, such as group by sex, or else one for all rows.

        Without ``log_size``, the columns are taken for log measurements, and size is their mean.
        """
        X = validate_data(self, X, dtype=np.float64)
        sizes = X.mean(axis=1) if log_size is None else np.asarray(log_size, dtype=float)
        contrasts = allometry_contrasts(sizes, class_codes(y, len(X)), X.shape[1])
        self.directions_ = effect_directions(X, orthonormal(contrasts))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return without(validate_data(self, X, reset=False, dtype=np.float64), self.directions_)
