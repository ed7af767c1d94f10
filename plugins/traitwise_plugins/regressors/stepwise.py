"""The regression that a careful biologist would fit by hand."""

from typing import Any, Self

import numpy as np

from traitwise import Floats
from traitwise_methods import learning

_MOST_PREDICTORS, _MOST_FALLBACKS = 4, 12
#: More rows than this would not change which predictors are chosen.
_MOST_ROWS = 1000
_FEWEST_GROUPS = 5


class Stepwise(learning.Estimator):
    """Least squares on the few predictors that earn their place, with nothing imputed.

    Predictors are added while they lower the extended BIC, in which each group (species) counts
    once. A row is predicted from as many of them as it has, or else from the best one that it has.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
        some = slice(None, None, -(-len(y) // _MOST_ROWS))
        count = len(y[some])
        units = count if groups is None else len(np.unique(np.asarray(groups)[some]))
        units = units if units >= _FEWEST_GROUPS else count
        penalty = np.log(units * X.shape[1]) * count / units
        chosen: list[int] = []
        gained = alone = learning.gains(X[some], y[some], chosen)
        while gained.max() > penalty and len(chosen) < _MOST_PREDICTORS:
            chosen.append(int(gained.argmax()))
            gained = learning.gains(X[some], y[some], chosen)
        # A row that lacks the best predictor falls back on the next, down to one that all rows had.
        ranked = np.argsort(-alone)[: int((alone > penalty).sum())][:_MOST_FALLBACKS]
        is_whole = np.append(~np.isnan(X[:, ranked]).any(axis=0), True)
        others = [[at] for at in ranked[1 : max(is_whole.argmax() + 1, _MOST_PREDICTORS)].tolist()]
        nested = [chosen[:size] for size in range(len(chosen), 0, -1)]
        self.lines_ = [learning.fit_line(X, y, columns) for columns in [*nested, *others, []]]
        return self

    def predict(self, X: Any) -> Floats:
        predicted = np.full(len(X), np.nan)
        for line in self.lines_:
            predicted = np.where(np.isnan(predicted), line.predict(np.asarray(X)), predicted)
        return predicted
