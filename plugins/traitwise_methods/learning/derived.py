"""Finding the columns that were computed from a trait: its logarithm, a ratio, a mean of two."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.learning.selection import Line, fit_line, gains, thinning

_MOST_ROWS, _MOST_COLUMNS, _MOST_TERMS = 200, 30, 5
#: Rows beyond the number of terms; with fewer, a fit can be exact by chance.
_FEWEST_SPARE_ROWS = 7
#: Distinct values that must all be in one order before that says anything.
_FEWEST_IN_ORDER = 30


def reproducing(X: Floats, y: Floats) -> list[int]:
    """The fewest columns of ``X`` that give ``y`` to within their rounding, or none.

    The relation is a sum of multiples of the columns or their logarithms, which covers changes
    of unit, powers, ratios and means; or one column that orders the rows exactly as ``y`` does.
    Gaps are allowed, and so are slips in a tenth of the rows.

    >>> length, mass, other = np.random.default_rng(0).lognormal(size=(3, 40))
    >>> reproducing(np.column_stack([other, length, mass / length**2]), mass)
    [1, 2]
    >>> reproducing(np.column_stack([other, length]), mass * np.nan)
    []
    >>> reproducing(np.column_stack([other, length]), mass)
    []
    """
    rows = np.flatnonzero(~np.isnan(y))
    rows = rows[thinning(len(rows), _MOST_ROWS)]
    if len(rows) <= _FEWEST_SPARE_ROWS or not X.shape[1] or np.ptp(y[rows]) == 0:
        return []
    candidates = _candidates(X, y, rows)
    X, y = X[rows][:, candidates], y[rows]
    if in_order := [at for at, column in enumerate(X.T) if _in_order(column, y)]:
        return [candidates[in_order[0]]]
    terms, roundings = _forms(X)
    answers, own_roundings = _forms(y[:, None])
    for answer, own_rounding in zip(answers.T, own_roundings, strict=True):
        if found := _exact_terms(terms, roundings, answer, own_rounding):
            return sorted({candidates[term % X.shape[1]] for term in found})
    return []


def solver(X: Floats) -> Callable[[Floats, int], Floats] | None:
    """For columns that reproduce each other: a function that gives any one of them from the rest.

    It takes rows of all the columns, and the position of the one to find. Of the equations
    Σ wᵢ fᵢ(xᵢ) = c, where each f is the identity or the logarithm, the closest exact one is used.
    Without one, two columns that are in the same order are interpolated; otherwise it is None.

    >>> length, mass = np.random.default_rng(0).lognormal(size=(2, 40))
    >>> solve = solver(np.column_stack([length, mass, mass / length**2]))
    >>> solve(np.array([[2.0, np.nan, 3.0]]), 1).round(6)
    array([12.])
    """
    X, width = X[~np.isnan(X).any(axis=1)], X.shape[1]
    if len(X) < width + _FEWEST_SPARE_ROWS:
        return None
    terms, roundings = _forms(X[thinning(len(X), _MOST_ROWS)])
    equations = {}
    for logged in product([False, True], repeat=width):
        used = [at + width if is_logged else at for at, is_logged in enumerate(logged)]
        *others, last = used
        if np.isnan(terms[:, used]).any():
            continue
        if line := _exact_line(terms, roundings, terms[:, last], roundings[last], others):
            error = _errors(line, terms, terms[:, last])[line.rows].mean() / terms[:, last].std()
            equations[error] = np.array(logged), np.append(-line.slopes, 1), line.intercept
    if equations:
        return partial(_solved, *equations[min(equations)])
    return partial(_interpolated, X) if width == 2 and _in_order(*X.T) else None


def _solved(logged: Bools, weights: Floats, total: float, rows: Floats, column: int) -> Floats:
    with np.errstate(all="ignore"):
        terms = np.where(logged, np.log(rows), rows)
        found = (total - np.delete(terms * weights, column, axis=1).sum(axis=1)) / weights[column]
        return np.asarray(np.exp(found) if logged[column] else found)


def _interpolated(known: Floats, rows: Floats, column: int) -> Floats:
    """NaN beyond the known values."""
    known = known[np.argsort(known[:, 1 - column])]
    return np.interp(rows[:, 1 - column], known[:, 1 - column], known[:, column], np.nan, np.nan)


def _candidates(X: Floats, y: Floats, rows: np.ndarray) -> list[int]:
    """Of a wide table, the columns that follow ``y`` best, and those with gaps most like its."""
    if X.shape[1] <= 2 * _MOST_COLUMNS:
        return list(range(X.shape[1]))
    by_value = np.argsort(-gains(X[rows], y[rows], []), kind="stable")
    unlike = (np.isnan(X) != np.isnan(y)[:, None]).sum(axis=0)
    by_gaps = by_value[np.argsort(unlike[by_value], kind="stable")]
    return sorted({*by_value[:_MOST_COLUMNS].tolist(), *by_gaps[:_MOST_COLUMNS].tolist()})


def _in_order(x: Floats, y: Floats) -> bool:
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    order = np.argsort(x)
    # Between two values of x, y must never both rise and fall; that refuses nearly every column.
    steps = np.diff(y[order])[np.diff(x[order]) > 0]
    if steps.min(initial=0) < 0 < steps.max(initial=0):
        return False
    if min(len(np.unique(x)), len(np.unique(y))) < _FEWEST_IN_ORDER:
        return False
    return any((np.diff(y[np.lexsort((y, sign * x))]) >= 0).all() for sign in (1, -1))


def _forms(X: Floats) -> tuple[Floats, Floats]:
    """The columns and then their logarithms, with the standard deviation of each one's rounding."""
    positive = np.where(X > 0, X, np.nan)
    positive[:, (X <= 0).any(axis=0)] = np.nan
    steps = np.zeros(X.shape[1])
    for step in 10.0 ** np.arange(-6, 1):
        steps[~(np.abs(X / step - np.round(X / step)) > 1e-4).any(axis=0)] = step
    relative = np.nansum(1 / positive, axis=0) / (X > 0).sum(axis=0).clip(1)
    return np.hstack([X, np.log(positive)]), np.append(steps, steps * relative) / 12**0.5


def _exact_line(
    terms: Floats, roundings: Floats, y: Floats, own_rounding: float, columns: list[int]
) -> Line | None:
    """The line on some terms, without the worst tenth of rows, if it is exact but for rounding."""
    line = fit_line(terms, y, columns)
    if line.rows.sum() < len(columns) + _FEWEST_SPARE_ROWS:
        return None
    errors = _errors(line, terms, y)
    line = fit_line(terms, np.where(errors <= np.nanquantile(errors, 0.9), y, np.nan), columns)
    error, spread = _errors(line, terms, y)[line.rows].mean(), y[line.rows].std()
    expected = np.hypot(own_rounding, np.linalg.norm(line.slopes * roundings[columns]))
    return line if error < min(expected + 1e-3 * spread, 0.03 * spread) else None


def _exact_terms(terms: Floats, roundings: Floats, y: Floats, own_rounding: float) -> list[int]:
    """Add the best terms until the fit is exact, and then drop those that it can do without."""
    is_exact = partial(_exact_line, terms, roundings, y, own_rounding)
    chosen: list[int] = []
    while not np.isnan(y).any() and len(chosen) < _MOST_TERMS:
        if (gained := gains(terms, y, chosen)).max() <= 0:
            break
        chosen.append(int(gained.argmax()))
        if is_exact(chosen):
            for term in chosen[:-1]:
                if is_exact(fewer := [other for other in chosen if other != term]):
                    chosen = fewer
            return chosen
    return []


def _errors(line: Line, terms: Floats, y: Floats) -> Floats:
    return np.abs(y - line.predict(terms))
