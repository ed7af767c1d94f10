"""What the landmark transformers share: they take configurations or flat rows, and keep either."""

from typing import Any, Self

import attrs
import numpy as np

from traitwise import Floats, InputError
from traitwise_methods.learning import Estimator


@attrs.define(slots=False, eq=False)
class LandmarkTransformer(Estimator):
    """Takes specimens × landmarks × dimensions, or rows of x1, y1, x2, ... with ``dimensions``."""

    dimensions: int = attrs.field(default=2, kw_only=True)

    def fit(self, X: Any, y: Any = None) -> Self:
        self.dimensions_ = np.shape(X)[2] if np.ndim(X) == 3 else self.dimensions
        self._learn(self._configurations(X))
        return self

    def transform(self, X: Any) -> Floats:
        return self._change(self._configurations(X)).reshape(np.shape(X))

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).transform(X)

    def _learn(self, shapes: Floats) -> None:
        raise NotImplementedError

    def _change(self, shapes: Floats) -> Floats:
        raise NotImplementedError

    def _configurations(self, X: Any) -> Floats:
        rows = np.asarray(X, dtype=np.float64).reshape(len(X), -1)
        if self.dimensions_ not in (2, 3) or rows.shape[1] % self.dimensions_:
            raise InputError(
                f"{rows.shape[1]} columns are not landmarks in {self.dimensions_} dimensions; "
                "give x1, y1, x2, ... and set dimensions to 2 or 3."
            )
        return rows.reshape(len(rows), -1, self.dimensions_)
