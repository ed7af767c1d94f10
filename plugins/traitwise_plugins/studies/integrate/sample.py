"""The numbers that an analysis starts from."""

from collections.abc import Sequence

import attrs
import numpy as np

from traitwise import Floats, Ints


@attrs.frozen(eq=False)
class Block:
    """One block: rows × traits and, for landmarks, their numbers from 0 and their mean shape."""

    name: str
    traits: Sequence[str]
    values: Floats
    landmarks: Ints | None = None
    mean: Floats | None = None


@attrs.frozen(eq=False)
class Sample:
    """Species or individuals, block by block.

    Attributes:
        names: Each row's name.
        whole: All the blocks' traits; for landmarks, aligned together.
        log_sizes: Present if allometry is to be removed.
    """

    names: Sequence[str]
    blocks: Sequence[Block]
    whole: Floats
    log_sizes: Floats | None = None

    @property
    def width(self) -> int:
        """The columns that stay together when traits are dealt to random blocks."""
        mean = self.blocks[0].mean
        return 1 if mean is None else int(mean.shape[1])

    def take(self, rows: Ints) -> "Sample":
        """Some rows, in a given order."""
        return Sample(
            [self.names[row] for row in rows.tolist()],
            [attrs.evolve(block, values=block.values[rows]) for block in self.blocks],
            self.whole[rows],
            None if self.log_sizes is None else self.log_sizes[rows],
        )

    def averaged(self, codes: Ints, names: Sequence[str]) -> "Sample":
        """The mean of each group's measured values, given each row's place among the names."""
        order = np.argsort(codes, kind="stable")
        if len(names) == len(codes):
            return attrs.evolve(self.take(order), names=names)
        starts = np.searchsorted(codes[order], np.arange(len(names)))

        def means(values: Floats) -> Floats:
            counts = np.add.reduceat(np.isfinite(values[order]), starts, dtype=np.float64)
            sums: Floats = np.add.reduceat(np.nan_to_num(values[order]), starts)
            return sums / np.where(counts > 0, counts, np.nan)

        return Sample(
            names,
            [attrs.evolve(block, values=means(block.values)) for block in self.blocks],
            means(self.whole),
            None if self.log_sizes is None else means(self.log_sizes),
        )
