"""The numbers that a test starts from."""

from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np

from traitwise import Floats, Ints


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
    """

    names: Sequence[str]
    blocks: Mapping[str, Floats]
    members: Mapping[str, Sequence[str]]
    whole: Floats
    log_sizes: Floats | None = None
    ids: Sequence[str] | None = None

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
        return self._changed([self.names[row] for row in rows.tolist()], lambda v: v[rows])

    def averaged(self, codes: Ints, names: Sequence[str]) -> "Observations":
        """The mean of each group's measured values, given each row's place among the names."""
        order = np.argsort(codes, kind="stable")
        if len(names) == len(codes):
            return self._changed(names, lambda values: values[order])
        starts = np.searchsorted(codes[order], np.arange(len(names)))

        def means(values: Floats) -> Floats:
            counts = np.add.reduceat(np.isfinite(values[order]), starts, dtype=np.float64)
            sums: Floats = np.add.reduceat(np.nan_to_num(values[order]), starts)
            return sums / np.where(counts > 0, counts, np.nan)

        return self._changed(names, means)

    def _changed(self, names: Sequence[str], change: Callable[[Floats], Floats]) -> "Observations":
        blocks = {name: change(values) for name, values in self.blocks.items()}
        sizes = None if self.log_sizes is None else change(self.log_sizes)
        return Observations(names, blocks, self.members, change(self.whole), sizes)
