"""Folds, and running any work over them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from traitwise import Bools, Context, Ints

F = TypeVar("F", bound="Fold")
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


def each_fold(fold_of_row: Ints) -> list[Fold]:
    """Test each fold in turn on all the others."""
    return [
        Fold.of(fold_of_row != fold, np.flatnonzero(fold_of_row == fold), len(fold_of_row))
        for fold in np.unique(fold_of_row)
    ]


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


def in_row_order(folds: Sequence[Fold], parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Pool an array from each fold, whose first axis is that fold's tested rows."""
    tested = np.concatenate([fold.tested for fold in folds])
    return np.concatenate(parts)[np.argsort(tested, kind="stable")]
