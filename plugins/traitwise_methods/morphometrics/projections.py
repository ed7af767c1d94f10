"""Transformers that project rows onto, or away from, some directions."""

from typing import Any, Self

import attrs
import numpy as np

from traitwise import Floats, InputError
from traitwise_methods.learning import Estimator
from traitwise_methods.morphometrics import subspaces
from traitwise_methods.morphometrics.labelled import in_order, labels_of, matrix


@attrs.define(slots=False, eq=False)
class Pca(Estimator):
    """Scores on the principal components that have any variance.

    Args:
        n_components: The most to keep or, below 1, the share of the variance to keep.

    Examples:
        >>> Pca().fit_transform([[0, 0], [3, 4], [6, 8]]).round(9).ravel() + 0
        array([-5.,  0.,  5.])
    """

    n_components: float | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        X = matrix(X)
        wanted = X.shape[1] if self.n_components is None else self.n_components
        if isinstance(wanted, str) or not wanted > 0:
            raise InputError(f"n_components must be a positive number, got {wanted!r}.")
        self.mean_ = X.mean(axis=0)
        axes, squares = subspaces.principal_directions(X - self.mean_)
        if wanted < 1:
            wanted = np.searchsorted(squares.cumsum(), wanted * squares.sum()) + 1
        self.components_ = axes.T[: int(wanted)]
        self.explained_variance_ = squares[: int(wanted)] / max(len(X) - 1, 1)
        return self

    def transform(self, X: Any) -> Floats:
        scores: Floats = (matrix(X) - self.mean_) @ self.components_.T
        return scores

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).transform(X)


class _Correction(Estimator):
    """Projects out the regressions of the rows on ``contrasts_``, which are ``directions_``."""

    fit: Any

    def transform(self, X: Any, log_size: Any = None) -> Floats:
        return subspaces.without(matrix(X), self.directions_)

    def fit_transform(self, X: Any, y: Any = None, **known: Any) -> Floats:
        return self.fit(X, y, **known).transform(X, known.get("log_size"))  # type: ignore[no-any-return]

    def _remove(self, rows: Floats, contrasts: Floats) -> Self:
        self.contrasts_ = subspaces.orthonormal(contrasts)
        self.directions_ = subspaces.effect_directions(rows, self.contrasts_)
        return self


class Burnaby(_Correction):
    """Removes the directions of growth (Burnaby 1966). New rows need no size and no group.

    With B the slopes of the columns on log size, one for each class, X becomes X (I − B B⁺).

    Examples:
        >>> logs = np.array([[0.0, 1], [1, 2], [2, 3]])
        >>> Burnaby().fit_transform(logs).round(9)[:, 1]
        array([0.5, 0.5, 0.5])
    """

    capabilities = frozenset({"corrects_size"})

    def fit(self, X: Any, y: Any = None, log_size: Any = None) -> Self:
        """Fit a slope for each class of ``y``, such as group by sex, or else one for all rows.

        Without ``log_size``, the columns are taken for log measurements, and size is their mean.
        """
        rows, cells = matrix(X), _classes(y, X)
        sizes = _log_sizes(log_size, X)
        return self._remove(rows, subspaces.allometry_contrasts(sizes, cells, rows.shape[1]))


class SizeResiduals(_Correction):
    """Subtracts the regression on log size, with one slope within all the classes of ``y``.

    Unlike `Burnaby` it keeps every direction, and so needs the sizes of new rows.

    Examples:
        >>> SizeResiduals().fit_transform([[1], [4], [5], [8]], log_size=[0, 1, 2, 3]).ravel()
        array([4.3, 5.1, 3.9, 4.7])
    """

    capabilities = frozenset({"corrects_size"})

    def fit(self, X: Any, y: Any = None, log_size: Any = None) -> Self:
        sizes = _log_sizes(log_size, X)
        self.contrasts_ = subspaces.confounder_contrasts(sizes, _classes(y, X))
        self.mean_size_ = sizes.mean()
        self.slopes_ = np.linalg.pinv(self.contrasts_) @ matrix(X)
        return self

    def transform(self, X: Any, log_size: Any = None) -> Floats:
        residuals: Floats = matrix(X) - np.outer(
            _log_sizes(log_size, X) - self.mean_size_, self.slopes_
        )
        return residuals


@attrs.define(slots=False, eq=False)
class RemoveEffect(_Correction):
    """Removes the directions in which a confounder moves the rows. New rows need not have it.

    Args:
        column: The column, from 1, that is the confounder if none is given to `fit`.

    Examples:
        >>> rows = np.array([[1.0, 0], [2, 0], [1, 5], [2, 5]])
        >>> RemoveEffect().fit_transform(rows, confounder=list("ffmm")).round(9)[:, 1] + 0
        array([0., 0., 0., 0.])
    """

    column: int = 1

    capabilities = frozenset({"removes_effect"})

    def fit(self, X: Any, y: Any = None, confounder: Any = None) -> Self:
        """Estimate the effect within the classes of ``y``. Floats are a covariate; else levels."""
        rows = matrix(X)
        if confounder is None and self.column not in range(1, rows.shape[1] + 1):
            raise InputError(f"column must be from 1 to {rows.shape[1]}, got {self.column!r}.")
        given = rows[:, int(self.column) - 1] if confounder is None else confounder
        given = in_order(given, labels_of(X))
        return self._remove(rows, subspaces.confounder_contrasts(given, _classes(y, X)))


def _classes(labels: Any, X: Any) -> Any:
    """Each row's class as a number. Rows with no labels, or with measurements, are one class."""
    if labels is None or np.asarray(labels).dtype.kind == "f":
        return np.zeros(len(X), dtype=np.int64)
    return np.unique(in_order(labels, labels_of(X)).ravel(), return_inverse=True)[1]


def _log_sizes(given: Any, X: Any) -> Floats:
    sizes = matrix(X).mean(axis=1) if given is None else in_order(given, labels_of(X))
    return np.asarray(sizes, dtype=np.float64)
