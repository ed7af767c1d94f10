"""Iterated random-forest imputation (Stekhoven and Bühlmann 2012)."""

import math
from collections.abc import Mapping

import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.learning.growing import Rules
from traitwise_methods.learning.trees import EVERY_ROW, Grower

#: Once a round moves the fills by this share of the last one's squared change, it is only noise.
_SETTLED = 0.7
#: A category with more states than this, such as a locality, only predicts.
_MOST_STATES = 50
#: As in R's missForest, a node of five rows or fewer is a leaf.
_LEAST_SPLIT = 6
#: A small table may settle at once, but new rows still need their fills to reach each other.
_FEWEST_ROUNDS_FOR_NEW_ROWS = 3
#: The code of a state that is missing, or that training lacked.
_UNKNOWN = -1


class IteratedForests:
    """Starts from the means and predicts each column from the rest, until the fills settle.

    Only the completed table is kept: new rows regrow the forests that they need.

    Args:
        values: Rows by columns, NaN in the gaps. A category holds its states' positions.
        states: How many states each column has; 0 for a number.

    Attributes:
        filled: The completed table. A column with no measured value stays empty.
        rounds: How many rounds it took.

    Examples:
        >>> values = np.repeat([[0.0, 0], [1, 1]], 20, axis=0)
        >>> values[-1, 1] = np.nan
        >>> IteratedForests(values, np.array([0, 2]), seed=0).filled[-1].tolist()
        [1.0, 1.0]
    """

    def __init__(
        self,
        values: Floats,
        states: Ints,
        trees: int = 100,
        most_rounds: int = 10,
        seed: int | None = None,
    ) -> None:
        self.states, self.trees, self.seed = states, trees, seed
        self.gaps = np.isnan(values)
        with np.errstate(invalid="ignore"):
            means = np.nansum(values, axis=0) / np.sum(~self.gaps, axis=0)
        self.first_guesses = np.where(states > 0, _UNKNOWN, means)
        self.filled = np.where(self.gaps, self.first_guesses, values)
        self.rounds = 0
        columns, last_change = self._to_fill(self.gaps), np.inf
        while self.rounds < most_rounds:
            self.rounds += 1
            before = self.filled[:, columns]
            for column in columns:
                _ColumnForest(self, column).fill(self.filled, self.gaps[:, column])
            change = _change(before, self.filled[:, columns], states[columns] > 0)
            if change >= _SETTLED * last_change or len(columns) < 2:
                break
            last_change = change

    def complete(self, values: Floats) -> Floats:
        """Other rows, with their gaps filled."""
        return self._complete(values, {})

    def votes(self, values: Floats, column: int) -> Floats:
        """Other rows by states: the share of the votes that each gets, in one category."""
        forest = _ColumnForest(self, column)
        return forest.predict(self._complete(values, {column: forest}))

    def _complete(self, values: Floats, grown: Mapping[int, "_ColumnForest"]) -> Floats:
        gaps = np.isnan(values)
        filled = np.where(gaps, self.first_guesses, values)
        forests = {at: grown.get(at) or _ColumnForest(self, at) for at in self._to_fill(gaps)}
        for _ in range(max(self.rounds, _FEWEST_ROUNDS_FOR_NEW_ROWS)):
            for column, forest in forests.items():
                forest.fill(filled, gaps[:, column])
        return filled

    def _to_fill(self, gaps: Bools) -> list[int]:
        """The columns with gaps that can be filled, those best measured in training first."""
        order = np.argsort(self.gaps.sum(axis=0), kind="stable")
        wanted = gaps.any(axis=0) & ~np.isnan(self.first_guesses) & (self.states <= _MOST_STATES)
        return [int(column) for column in order if wanted[column]]


class _ColumnForest:
    """Predicts one column: a number by a random forest, and a category by one of random cuts.

    As a predictor, each state of a category stands for the mean of this column in that state.
    """

    def __init__(self, table: IteratedForests, column: int) -> None:
        rows, states = table.filled[~table.gaps[:, column]], table.states
        self._column, self._is_category = column, states[column] > 0
        y = rows[:, [column]]
        if self._is_category:
            y = np.eye(states[column])[y[:, 0].astype(int)]
        usable = ~np.isnan(table.first_guesses) & (np.arange(len(states)) != column)
        self._numbers = np.flatnonzero(usable & (states == 0))
        self._state_means = {
            other: _means_by_state(y - y.mean(axis=0), rows[:, other], states[other])
            for other in np.flatnonzero(usable & (states > 0)).tolist()
        }
        X = self._predictors(rows)
        rules = Rules(math.isqrt(X.shape[1] + 1), least_split=_LEAST_SPLIT, at_rows=True)
        grower = Grower(X, rules, np.random.default_rng(table.seed), not self._is_category)
        if self._is_category:
            self._centre, self._forest = 0.0, grower.forest(y, [EVERY_ROW] * table.trees)
        else:
            self._centre = float(y.mean())
            self._forest = grower.forest(y - self._centre, grower.bootstraps(table.trees))

    def predict(self, rows: Floats) -> Floats:
        return self._centre + self._forest.predict(self._predictors(rows))

    def fill(self, table: Floats, rows: Bools) -> None:
        found = self.predict(table[rows])
        table[rows, self._column] = found.argmax(axis=1) if self._is_category else found[:, 0]

    def _predictors(self, rows: Floats) -> Floats:
        coded = (means[rows[:, other].astype(int)] for other, means in self._state_means.items())
        predictors = np.hstack([rows[:, self._numbers], *coded])
        return predictors if predictors.shape[1] else np.zeros((len(rows), 1))


def _means_by_state(y: Floats, codes: Floats, states: int) -> Floats:
    """States by outputs, with a last row for the `_UNKNOWN` state; 0 for a state without rows."""
    sums, counts = np.zeros((states + 1, y.shape[1])), np.zeros((states + 1, 1))
    np.add.at(sums, codes.astype(int), y)
    np.add.at(counts, codes.astype(int), 1)
    return np.asarray(sums / counts.clip(1))


def _change(before: Floats, after: Floats, is_category: Bools) -> float:
    """The numbers' squared changes, in their own variances, plus the count of changed states."""
    variances = before.var(axis=0)
    squares = (after - before) ** 2 / np.where(variances, variances, 1)
    return float(np.where(is_category, after != before, squares).sum())
