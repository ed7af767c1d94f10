"""Folds, and running any work over them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self, TypeVar

import attrs
import numpy as np

from traitwise import Bools, Context, Ints

F = TypeVar("F")
R = TypeVar("R")

#: Folds go to the runner in this many batches at most, since some take only microseconds.
_MOST_BATCHES = 100


@attrs.frozen(eq=False)
class Fold:
    """Rows to train on, and rows to test.

    Attributes:
        bits: The training rows, a bit each, as there can be thousands of folds.
    """

    bits: bytes
    n_rows: int
    tested: Ints

    @classmethod
    def of(cls, training: Ints | Bools, tested: Ints, n_rows: int) -> Self:
        """From the training rows' positions, or their mask."""
        mask = np.zeros(n_rows, dtype=bool)
        mask[training] = True
        return cls(np.packbits(mask).tobytes(), n_rows, np.asarray(tested))

    @property
    def training(self) -> Bools:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=self.n_rows).view(bool)


def cross_predict(
    context: Context, work: Callable[[F], R], folds: Sequence[F], label: str
) -> list[R]:
    """``[work(fold) for fold in folds]``, on the study's workers and resumably."""
    size = max(1, math.ceil(len(folds) / _MOST_BATCHES))
    batches = [folds[start : start + size] for start in range(0, len(folds), size)]
    done = context.run_folds(partial(_in_turn, work), batches, label)
    return [result for batch in done for result in batch]


def _in_turn(work: Callable[[F], R], folds: Sequence[F]) -> list[R]:
    return [work(fold) for fold in folds]
