"""Linear models of standardised predictors.

Each is solved from the predictors' cross-products, so a whole grid costs little more than one fit.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from traitwise import Floats, kernel
from traitwise_methods.learning.limits import check_limits

Settings = Sequence[Mapping[str, Any]]
#: Variance below this share of the greatest is rounding error.
_NEGLIGIBLE = 1e-12


class _Linear(RegressorMixin, BaseEstimator):
    capabilities = frozenset({"predict_grid"})

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        slopes, intercepts = self._lines(X, y.astype(float), [{}])
        self.coef_, self.intercept_ = slopes[0], float(intercepts[0])
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted: Floats = validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
        return predicted

    def predict_grid(self, X: Floats, y: Floats, new: Floats, settings: Settings) -> Floats:
        """Rows of ``new`` by settings: what a fit to ``X`` and ``y`` predicts under each."""
        slopes, intercepts = self._lines(np.asarray(X), y, settings)
        return np.asarray(new) @ slopes.T + intercepts

    def _lines(self, X: Floats, y: Floats, settings: Settings) -> tuple[Floats, Floats]:
        check_limits(vars(self))
        # Shifting by a row first makes a constant column exactly zero.
        columns = np.empty((X.shape[1] + 1, len(X)))
        columns[:-1], columns[-1] = X.T, y
        origin = columns[:, 0].copy()
        columns -= origin[:, None]
        shift = columns.sum(axis=1) / len(X)
        covariance = columns @ columns.T / len(X) - shift[:, None] * shift
        scales = np.sqrt(covariance.diagonal())
        scales[scales == 0] = 1
        correlation = covariance / scales / scales[:, None]
        complete = [vars(self) | dict(setting) for setting in settings]
        slopes = self._solve(correlation[:-1, :-1], correlation[-1, :-1], len(X), complete)
        slopes *= scales[-1] / scales[:-1]
        means = origin + shift
        return slopes, means[-1] - slopes @ means[:-1]

    def _solve(self, among: Floats, towards: Floats, rows: int, settings: Settings) -> Floats:
        """Standardised slopes by setting, from correlations among predictors and with y."""
        raise NotImplementedError


def _ridge_slopes(among: Floats, towards: Floats, penalties: Floats) -> Floats:
    variances, axes = np.linalg.eigh(among)
    variances[variances <= _NEGLIGIBLE * variances[-1]] = np.inf
    slopes: Floats = towards @ axes / (variances + penalties[:, None]) @ axes.T
    return slopes


class LeastSquares(_Linear):
    """Ordinary least squares; of several exact solutions, the one with the smallest slopes."""

    def _solve(self, among: Floats, towards: Floats, rows: int, settings: Settings) -> Floats:
        return _ridge_slopes(among, towards, np.zeros(len(settings)))


class Ridge(_Linear):
    """Minimises ``‖y − Zb‖² + alpha ‖b‖²`` for standardised predictors Z."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _solve(self, among: Floats, towards: Floats, rows: int, settings: Settings) -> Floats:
        return _ridge_slopes(among, towards, np.array([s["alpha"] / rows for s in settings]))


class ElasticNet(_Linear):
    """scikit-learn's elastic net objective, with the predictors and the target standardised."""

    def __init__(self, alpha: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def _solve(self, among: Floats, towards: Floats, rows: int, settings: Settings) -> Floats:
        among, slopes = among.copy(), np.zeros((len(settings), len(towards)))
        for row, setting in zip(slopes, settings, strict=True):
            lasso = float(setting["alpha"] * setting["l1_ratio"])
            _descend(among, towards.copy(), lasso, setting["alpha"] - lasso, row)
        return slopes


@kernel
def _descend(among: Floats, left: Floats, lasso: float, ridge: float, slopes: Floats) -> None:
    """Coordinate descent from zero; ``left`` holds each predictor's covariance with the error."""
    for _ in range(5000):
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
        if largest < 1e-7:
            return


class PartialLeastSquares(_Linear):
    """PLS regression, with at most as many components as the predictors support."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def _solve(self, among: Floats, towards: Floats, rows: int, settings: Settings) -> Floats:
        # With one target, each PLS component is one step of conjugate gradients.
        counts = [setting["n_components"] for setting in settings]
        path, left = [np.zeros(len(towards))], towards
        directions = np.empty((0, len(towards)))
        while len(directions) < max(counts) and left @ left > _NEGLIGIBLE**1.5:
            direction = left - directions @ (among @ left) @ directions
            variance = direction @ among @ direction
            if variance <= _NEGLIGIBLE * (direction @ direction):
                break
            direction /= np.sqrt(variance)
            directions = np.vstack([directions, direction])
            path.append(path[-1] + (direction @ left) * direction)
            left = towards - among @ path[-1]
        return np.array([path[min(count, len(directions))] for count in counts])
