"""Choosing a few predictors for a linear model, from a table with gaps."""

import math
from typing import NamedTuple

import numpy as np

from traitwise import Bools, Floats, Ints

#: Residual degrees of freedom that a fit must keep.
_FEWEST_SPARE_ROWS = 3
_MOST_PREDICTORS, _MOST_FALLBACKS = 4, 12
#: More rows than this would not change which predictors are chosen.
_MOST_ROWS = 1000
#: With fewer groups than this, each row counts as one.
_FEWEST_GROUPS = 5


class Line(NamedTuple):
    """A least-squares fit to some columns, on the ``rows`` that have them all."""

    columns: list[int]
    intercept: float
    slopes: Floats
    rows: Bools

    def predict(self, X: Floats) -> Floats:
        """NaN for a row that lacks one of the columns."""
        return self.intercept + X[:, self.columns] @ self.slopes


def fit_line(X: Floats, y: Floats, columns: list[int]) -> Line:
    """Regress ``y`` on some columns of ``X``, leaving out the rows with a gap in any.

    >>> X = np.array([[0.0], [1.0], [2.0], [np.nan]])
    >>> fit_line(X, np.array([1.0, 3.0, 5.0, 9.0]), [0]).slopes.round(6)
    array([2.])
    """
    chosen = X[:, columns]
    rows = ~(np.isnan(chosen).any(axis=1) | np.isnan(y))
    known, answers = chosen[rows], y[rows]
    centres, mean = known.mean(axis=0), answers.mean()
    known = known - centres
    scales = np.abs(known).max(axis=0, initial=1e-300)
    slopes = np.linalg.lstsq(known / scales, answers - mean)[0] / scales
    return Line(columns, float(mean - centres @ slopes), slopes, rows)


def gains(X: Floats, y: Floats, chosen: list[int]) -> Floats:
    """For each column, twice the log-likelihood that it adds to a line on the chosen ones.

    That is ``−n log(1 − r²)``, with ``r`` its partial correlation with ``y`` over the ``n`` rows
    that have it and all the chosen. It is 0 where it cannot be told.

    >>> X = np.array([[0, 1], [1, 0], [2, 0], [3, 1], [4, 0], [5, 1.0]])
    >>> int(gains(X, X[:, 0] + [0, 0.1, 0, 0, 0.1, 0], []).argmax())
    0
    """
    line = fit_line(X, y, chosen)
    X, residuals = X[line.rows], (y - line.predict(X))[line.rows]
    has = ~np.isnan(X)
    counts = has.sum(axis=0)
    x = np.where(has, X, 0.0)
    has = has.astype(np.float64)
    x -= x.sum(axis=0) / counts.clip(1)
    x *= has
    x /= np.abs(x).max(axis=0, initial=1e-300)
    basis = np.column_stack([np.ones(len(x)), x[:, chosen]])
    # Each column has rows of its own, so each has its own cross-products with the basis.
    pairs = (basis[:, :, None] * basis[:, None]).reshape(len(x), -1)
    gram = (has.T @ pairs).reshape(-1, len(chosen) + 1, len(chosen) + 1)
    moments = np.stack([x.T @ basis, has.T @ (basis * residuals[:, None])], axis=2)
    explained = moments.mT @ np.linalg.solve(gram + 1e-10 * np.eye(len(chosen) + 1), moments)
    xx = np.square(x).sum(axis=0) - explained[:, 0, 0]
    xy, yy = residuals @ x - explained[:, 0, 1], residuals**2 @ has - explained[:, 1, 1]
    usable = (xx > 1e-8) & (yy > 0) & (counts >= len(chosen) + 2 + _FEWEST_SPARE_ROWS)
    shares = np.divide(xy**2, xx * yy, out=np.zeros(len(xx)), where=usable)
    return np.asarray(-counts * np.log1p(-shares.clip(0, 1 - 1e-12)))


def stepwise_lines(X: Floats, y: Floats, groups: Ints | None = None) -> list[Line]:
    """Lines from the best to the mean alone; the first whose columns a row has should predict it.

    Predictors are added while they lower the extended BIC, in which each group (species) counts
    once. Then come the lines on fewer of them, and those on the best single ones.
    """
    some = thinning(len(y), _MOST_ROWS)
    rows = len(y[some])
    units = rows if groups is None else len(np.unique(groups[some]))
    if units < _FEWEST_GROUPS:
        units = rows
    penalty = np.log(units * X.shape[1]) * rows / units
    chosen: list[int] = []
    gained = alone = gains(X[some], y[some], chosen)
    while gained.max() > penalty and len(chosen) < _MOST_PREDICTORS:
        chosen.append(int(gained.argmax()))
        gained = gains(X[some], y[some], chosen)
    nested = [chosen[:size] for size in range(len(chosen), 0, -1)]
    # A row that lacks the best predictor falls back on the next, down to one that all rows had.
    ranked = np.argsort(-alone)[: int((alone > penalty).sum())][:_MOST_FALLBACKS]
    is_whole = np.append(~np.isnan(X[:, ranked]).any(axis=0), True)
    singles = [[at] for at in ranked[1 : max(is_whole.argmax() + 1, _MOST_PREDICTORS)].tolist()]
    return [fit_line(X, y, columns) for columns in [*nested, *singles, []]]


def thinning(count: int, most: int) -> slice:
    """Picks at most so many of some rows, evenly spaced."""
    return slice(None, None, max(math.ceil(count / most), 1))
