"""Linear models of standardised predictors, solved from their correlations.

So a whole grid of settings costs little more than one fit. Slopes are settings by predictors.
"""

from collections.abc import Sequence

import numpy as np

from traitwise import Floats, kernel

#: Variance below this share of the greatest is rounding error.
_NEGLIGIBLE = 1e-12
#: Coordinate descent ends when no standardised slope moves this far, or after so many sweeps.
_SETTLED, _MOST_SWEEPS = 1e-7, 5000


class Correlations:
    """All that a linear model needs to know of its rows.

    Attributes:
        among: The correlations among the predictors; 0 for one that is constant.
        towards: Those of each predictor with the target.

    Examples:
        >>> rows = Correlations(np.array([[0.0], [1], [2]]), np.array([1.0, 3, 5]))
        >>> slopes, intercepts = rows.in_units(rows.ridge([0, 3]))
        >>> slopes.round(6).tolist(), intercepts.round(6).tolist()
        ([[2.0], [1.0]], [1.0, 2.0])
    """

    def __init__(self, X: Floats, y: Floats) -> None:
        self.rows = len(X)
        columns = np.empty((X.shape[1] + 1, len(X)))
        columns[:-1], columns[-1] = X.T, y
        # Shifting by a row first makes a constant column exactly zero.
        origin = columns[:, 0].copy()
        columns -= origin[:, None]
        shift = columns.sum(axis=1) / len(X)
        covariance = columns @ columns.T / len(X) - shift[:, None] * shift
        self._means, self._scales = origin + shift, np.sqrt(covariance.diagonal())
        self._scales[self._scales == 0] = 1
        correlation = covariance / self._scales / self._scales[:, None]
        self.among, self.towards = correlation[:-1, :-1], correlation[-1, :-1]

    def in_units(self, slopes: Floats) -> tuple[Floats, Floats]:
        """Standardised slopes in the units of the columns, and their intercepts."""
        slopes = slopes * (self._scales[-1] / self._scales[:-1])
        return slopes, self._means[-1] - slopes @ self._means[:-1]

    def ridge(self, alphas: Sequence[float]) -> Floats:
        """The b of least ``‖y − Zb‖² + alpha ‖b‖²``; of several, the smallest."""
        variances, axes = np.linalg.eigh(self.among)
        variances[variances <= _NEGLIGIBLE * variances[-1]] = np.inf
        penalties = np.array(alphas)[:, None] / self.rows
        slopes: Floats = self.towards @ axes / (variances + penalties) @ axes.T
        return slopes

    def elastic_net(self, settings: Sequence[tuple[float, float]]) -> Floats:
        """scikit-learn's objective, for each pair of ``alpha`` and ``l1_ratio``."""
        among, slopes = self.among.copy(), np.zeros((len(settings), len(self.towards)))
        for own, (alpha, l1_ratio) in zip(slopes, settings, strict=True):
            lasso = float(alpha * l1_ratio)
            _descend(among, self.towards.copy(), lasso, alpha - lasso, own)
        return slopes

    def partial_least_squares(self, counts: Sequence[int]) -> Floats:
        """With each number of components, or as many as the predictors support."""
        # With one target, each component is one step of conjugate gradients.
        among, left = self.among, self.towards
        path, directions = [np.zeros(len(left))], np.empty((0, len(left)))
        while len(directions) < max(counts) and left @ left > _NEGLIGIBLE**1.5:
            direction = left - directions @ (among @ left) @ directions
            variance = direction @ among @ direction
            if variance <= _NEGLIGIBLE * (direction @ direction):
                break
            direction /= np.sqrt(variance)
            directions = np.vstack([directions, direction])
            path.append(path[-1] + (direction @ left) * direction)
            left = self.towards - among @ path[-1]
        return np.array([path[min(count, len(directions))] for count in counts])


@kernel
def _descend(among: Floats, left: Floats, lasso: float, ridge: float, slopes: Floats) -> None:
    """Coordinate descent from zero; ``left`` holds each predictor's covariance with the error."""
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for j in range(len(slopes)):
            pull = left[j] + among[j, j] * slopes[j]
            size = (abs(pull) - lasso) / (among[j, j] + ridge) if abs(pull) > lasso else 0.0
            step = (size if pull > 0 else -size) - slopes[j]
            if step != 0:
                slopes[j] += step
                largest = max(largest, abs(step))
                for other in range(len(slopes)):
                    left[other] -= step * among[j, other]
        if largest < _SETTLED:
            return
