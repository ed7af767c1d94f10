"""The regression that a careful biologist would fit by hand."""

from typing import Any, Self

import numpy as np

from traitwise import Floats
from traitwise_methods import learning


class Stepwise(learning.Estimator):
    """Least squares on the few predictors that earn their place, with nothing imputed."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
        self.lines_ = learning.stepwise_lines(X, y, None if groups is None else np.asarray(groups))
        return self

    def predict(self, X: Any) -> Floats:
        predicted = np.full(len(X), np.nan)
        for line in self.lines_:
            predicted = np.where(np.isnan(predicted), line.predict(np.asarray(X)), predicted)
            if not np.isnan(predicted).any():
                break
        return predicted
