"""The regressor."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, RegressorMixin

from traitwise import Floats, InputError, Tree
from traitwise_gp.kernels import KERNELS, kernels

MOST_ROWS = 5000
_ROWS_FOR_VARIANCES = 400
_ROWS_AT_ONCE = 1000


class PhyloGaussianProcess(RegressorMixin, BaseEstimator):
    """A Gaussian process whose covariance is a weighted sum of `kernels`, plus noise.

    Args:
        length: The width of the smooth kernel, in standard deviations of the predictors.
        tree: The phylogeny, which a study supplies.

    Attributes:
        variances_: Each kernel's weight and the noise, by maximum marginal likelihood, as shares
            of the target's variance.
    """

    def __init__(self, length: float = 1.0, tree: Tree | None = None) -> None:
        self.length = length
        self.tree = tree

    def fit(self, X: pd.DataFrame, y: Floats) -> Self:
        """Learn from numeric predictors indexed by species."""
        if len(X) > MOST_ROWS:
            raise InputError(f"gp takes at most {MOST_ROWS:,} measured rows; try phylo-mixed.")
        if not isinstance(self.length, int | float) or self.length <= 0:
            raise InputError(f"gp's length must be a positive number, not {self.length!r}.")
        y = np.asarray(y, dtype=float)
        self.centre_, self.scale_ = X.mean(), X.std(ddof=0).replace(0, 1)
        self.mean_, self.spread_ = y.mean(), y.std() or 1.0
        self.X_, target = (X - self.centre_) / self.scale_, (y - self.mean_) / self.spread_

        # A few variances need only a few rows; sorting makes the choice independent of row order.
        order = np.lexsort([*self.X_.to_numpy().T, target])
        rows = order[np.linspace(0, len(y) - 1, min(len(y), _ROWS_FOR_VARIANCES), dtype=int)]
        some = self.X_.iloc[rows]
        parts = np.array([*kernels(some, some, self.length, self.tree), np.eye(len(rows))])
        start, bounds = np.full(len(parts), -1.5), [(-9, 4)] * len(parts)
        best = minimize(surprise, start, (parts, target[rows]), jac=True, bounds=bounds)
        self.variances_ = dict(zip([*KERNELS, "noise"], np.exp(best.x).tolist(), strict=True))

        covariance = self._covariance(self.X_) + self.variances_["noise"] * np.eye(len(y))
        self.weights_ = cho_solve(cho_factor(covariance), target)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        """The posterior mean of each row."""
        new = (X - self.centre_) / self.scale_
        blocks = (new.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(new), _ROWS_AT_ONCE))
        means = np.concatenate([self._covariance(block) @ self.weights_ for block in blocks])
        return np.asarray(self.mean_ + self.spread_ * means)

    def _covariance(self, rows: pd.DataFrame) -> Floats:
        parts = zip(KERNELS, kernels(rows, self.X_, self.length, self.tree), strict=True)
        return np.asarray(sum(self.variances_[name] * part for name, part in parts))


def surprise(log_variances: Floats, parts: Floats, target: Floats) -> tuple[float, Floats]:
    """The negative log marginal likelihood, less a constant, and its gradient."""
    variances = np.exp(log_variances)
    factor = cho_factor(np.tensordot(variances, parts, 1))
    inverse = cho_solve(factor, np.eye(len(target)))
    weights = inverse @ target
    gradient = variances * np.tensordot(parts, inverse - np.outer(weights, weights)) / 2
    return target @ weights / 2 + np.log(factor[0].diagonal()).sum(), gradient
