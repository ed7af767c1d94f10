"""What the landmark transformers share: they take configurations or flat rows, and keep either."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, InputError


class LandmarkTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Takes specimens × landmarks × dimensions, or rows of x1, y1, x2, ... with ``dimensions``."""

    dimensions: int

    def fit(self, X: Any, y: Any = None) -> Self:
        self._learn(self._configurations(X, reset=True))
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        changed = self._change(self._configurations(X, reset=False))
        return changed if np.ndim(X) == 3 else changed.reshape(len(changed), -1)

    def _learn(self, shapes: Floats) -> None:
        raise NotImplementedError

    def _change(self, shapes: Floats) -> Floats:
        raise NotImplementedError

    def _configurations(self, X: Any, reset: bool) -> Floats:
        stacked = np.ndim(X) == 3
        if reset:
            self.dimensions_ = np.shape(X)[2] if stacked else self.dimensions
        rows: Floats = validate_data(
            self,
            np.reshape(X, (len(X), -1)) if stacked else X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite="allow-nan" if get_tags(self).input_tags.allow_nan else True,
        )
        if self.dimensions_ not in (2, 3) or rows.shape[1] % self.dimensions_:
            raise InputError(
                f"{rows.shape[1]} columns are not landmarks in {self.dimensions_} dimensions; "
                "give x1, y1, x2, ... and set dimensions to 2 or 3."
            )
        return rows.reshape(len(rows), -1, self.dimensions_)
