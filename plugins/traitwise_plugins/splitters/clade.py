"""Splits of whole clades: how well is a lineage predicted that was never measured?"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from traitwise import Ints, Tree
from traitwise_plugins.splitters.base import BaseSplitter, Split, each_fold, fold_count
from traitwise_plugins.splitters.measured import MeasuredRows


@attrs.frozen
class CladeFolds(BaseSplitter):
    """Cuts the tree into the largest clades that fit a fold, and packs them into even folds.

    A species that the tree lacks is a clade of its own.
    """

    folds: int = fold_count()
    tree: Tree | None = None

    holds_out = "clades"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        measured = MeasuredRows.of(X, y, groups, named=True)
        tree, species = measured.on(self.tree)
        count = len(measured.names)
        folds = min(self.folds, count)
        clades = [species[start:stop] for start, stop in _largest_clades(tree, count // folds)]
        clades += list(np.setdiff1d(np.arange(count), species)[:, None])
        sizes, fold_of = np.zeros(folds, dtype=np.int64), np.empty(count, dtype=np.int64)
        for clade in sorted(clades, key=lambda clade: (-len(clade), clade.min())):
            fold_of[clade] = emptiest = sizes.argmin()
            sizes[emptiest] += len(clade)
        return each_fold(measured.rows, fold_of[measured.species])


def _largest_clades(tree: Tree, most: int) -> Ints:
    """The tip ranges of the clades that have at most so many tips while their parents have more."""
    fits = np.diff(tree.tip_ranges)[:, 0] <= most
    parent_fits = np.append(fits, False)[tree.parents]
    return np.compress(fits & ~parent_fits, tree.tip_ranges, axis=0)
