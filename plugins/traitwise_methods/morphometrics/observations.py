"""The numbers that a test of integration starts from."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, offers
from traitwise.contracts import ModularityStatistic
from traitwise_methods.groups import known_means
from traitwise_methods.morphometrics.sizes import sizes_are_lost

_LEAST_ROWS = 4
#: Multiplications in all the resamples; about an hour on one core.
_MOST_WORK = 1e14
#: Traits for a statistic that needs their whole covariance matrix.
_MOST_COLUMNS = 10_000


@attrs.frozen(eq=False)
class Observations:
    """Species or individuals, block by block.

    Attributes:
        names: Each row's name.
        blocks: By name, rows × traits or rows × landmarks × dimensions.
        members: Each block's traits, or the numbers of its landmarks.
        whole: Rows × all the blocks' traits; for landmarks, aligned together.
        log_sizes: Present if allometry is to be removed.
        ids: The specimens' own ids, if rows that share one are copies.
        within: Each row's group, if rows are compared by sign flips within groups.
    """

    names: Sequence[str]
    blocks: Mapping[str, Floats]
    members: Mapping[str, Sequence[str]]
    whole: Floats
    log_sizes: Floats | None = None
    ids: Sequence[str] | None = None
    within: Ints | None = None

    @property
    def has_landmarks(self) -> bool:
        return any(block.ndim == 3 for block in self.blocks.values())

    def traits(self, block: str) -> Sequence[str]:
        """The names of a block's columns."""
        values, members = self.blocks[block], self.members[block]
        if values.ndim == 2:
            return members
        return [axis + number for number in members for axis in "xyz"[: values.shape[2]]]

    def take(self, rows: Ints) -> "Observations":
        """Some rows, in a given order."""
        taken = self._changed([self.names[row] for row in rows.tolist()], lambda v: v[rows])
        within = None if self.within is None else pd.factorize(self.within[rows])[0]
        return attrs.evolve(taken, within=within)

    def in_own_order(self, seed: int) -> "Observations":
        """In an order that the values decide, so that P does not depend on the file's."""
        weights = np.sqrt(np.arange(self.whole.shape[1]) + np.pi)
        order = np.argsort(self.whole @ weights, kind="stable")
        # Helmert's contrasts must not be taken in an order that follows the values.
        return self.take(
            order if self.within is None else np.random.default_rng(seed).permutation(order)
        )

    def require_testable(self, statistic: object, resamples: int) -> None:
        """Refuse data that cannot be tested, or not in reasonable time."""
        rows = len(self.names) - (0 if self.within is None else len(np.unique(self.within)) - 1)
        if rows < _LEAST_ROWS:
            raise InputError(
                f"A test needs {_LEAST_ROWS} or more species or rows; there are {rows}."
            )
        for name, values in self.blocks.items():
            if np.ptp(values, axis=0).max() <= 1e-12 * np.abs(values).max():
                raise InputError(f"Nothing in the block {name} varies; take it out of --blocks.")
        if self.log_sizes is not None and sizes_are_lost(self.log_sizes):
            raise InputError(
                "All sizes are alike, as after superimposition, so --allometry has nothing to go "
                "by; give raw landmarks, or name a column of sizes with --size."
            )
        widths = [values[0].size for values in self.blocks.values()]
        if offers(statistic, "rotation_invariant"):
            widths = [min(width, rows) for width in widths]
        elif sum(widths) > _MOST_COLUMNS:
            raise InputError(
                f"This statistic takes at most {_MOST_COLUMNS:,} traits; use pls or rv."
            )
        modular = isinstance(statistic, ModularityStatistic)
        each = sum(
            2 * sum(widths) ** 2 if modular else (rows + 100) * (one * other + 100)
            for one, other in combinations(widths, 2)
        )
        if each * resamples > _MOST_WORK:
            raise InputError(
                "This would take hours; ask for fewer --permutations, trees or blocks."
            )

    def averaged(self, codes: Ints, names: Sequence[str]) -> "Observations":
        """The mean of each group's measured values, given each row's place among the names."""

        def means(values: Floats) -> Floats:
            found = known_means(values.reshape(len(values), -1), codes)
            return found.reshape(len(names), *values.shape[1:])

        return self._changed(names, means)

    def _changed(self, names: Sequence[str], change: Callable[[Floats], Floats]) -> "Observations":
        blocks = {name: change(values) for name, values in self.blocks.items()}
        sizes = None if self.log_sizes is None else change(self.log_sizes)
        return Observations(names, blocks, self.members, change(self.whole), sizes)
