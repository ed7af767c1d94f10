"""Phylogenetic buffers: how well is a species predicted from distant relatives alone?"""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import InputError, Ints, Tree, option
from traitwise_plugins.splitters.base import BaseSplitter, Split, checked
from traitwise_plugins.splitters.measured import MeasuredRows
from traitwise_plugins.splitters.pairs import Pairs, first_reach, pairs_of

#: Distances that differ by less than this factor are tied.
_TIED = 1 + 1e-6
_LEVEL = option.OneOf("The width of the buffer.", ["none", "moderate", "strong"])


@attrs.frozen
class PhyloBuffer(BaseSplitter):
    """Tests each species on a model of the species farther than a threshold from it.

    Species that share a training set are tested in one split. Only measured species count towards
    the threshold, and those that the tree lacks are in no fold.

    Attributes:
        level: ``none`` leaves out only the species itself. ``moderate`` is the 25th percentile of
            the pairwise distances. ``strong`` is the largest of them that leaves ``min_train``.
        distance: A threshold in the tree's units, in place of ``level``.
        min_train: The fewest training species allowed. By default 1 or, for ``strong``, the lesser
            of 100 and 40% of the species.
        shuffled: Deal the species to the tips at random, so that the exclusions keep their sizes
            but no longer follow the tree. This is the control.
    """

    level: str = checked(_LEVEL, "moderate")
    distance: float | None = checked(option.Number("The threshold.", least=0), None)
    min_train: int | None = checked(option.Integer("The fewest training species.", least=1), None)
    shuffled: bool = checked(option.Flag("Exclude random species."), False)
    tree: Tree | None = None
    random_state: int | None = 0

    capabilities = frozenset({"threshold", "control"})

    @property
    def holds_out(self) -> str:  # type: ignore[override]
        return "species" if self.level == "none" and self.distance is None else "clades"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        measured = MeasuredRows.of(X, y, groups, named=True)
        tree, species = measured.on(self.tree)
        if self.shuffled:
            order = np.random.default_rng(self.random_state).permutation(len(species))
            species[np.argsort(species)] = np.sort(species)[order]
        for training, tested in self._species_splits(tree, species):
            yield measured.rows_of(training), measured.rows_of(tested)

    def threshold(self, X: Any, y: Any = None, groups: Any = None) -> float:
        if self.holds_out == "species":
            return 0.0
        tree, _ = MeasuredRows.of(X, y, groups, named=True).on(self.tree)
        return self._threshold(pairs_of(tree), tree.n_tips)

    def control(self) -> BaseSplitter | None:
        if self.holds_out == "species" or self.shuffled:
            return None
        return attrs.evolve(self, shuffled=True)

    def _species_splits(self, tree: Tree, species: Ints) -> Iterator[Split]:
        self._fewest(tree.n_tips)
        if self.holds_out == "species":
            for tip in np.argsort(species):
                yield np.delete(species, tip), species[[tip]]
            return
        pairs = pairs_of(tree)
        reach = self._threshold(pairs, tree.n_tips) * _TIED
        # Sums of random 64-bit weights tell which tips exclude the same set.
        weights = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, tree.n_tips)
        excluded = pairs.within(reach, weights)
        sharing = pd.Series(species).groupby(excluded).indices.values()
        for tips in sorted(sharing, key=lambda tips: species[tips].min()):
            yield species[pairs.from_tip(tips[0]) > reach], species[tips]

    def _fewest(self, count: int) -> int:
        if self.min_train is None:
            is_strong = self.level == "strong" and self.distance is None
            return min(100, math.ceil(2 * count / 5)) if is_strong else 1
        if self.min_train >= count:
            raise InputError(
                f"min_train is {self.min_train:,}, but only {count:,} measured species are in the "
                f"tree; give at most {count - 1:,}."
            )
        return self.min_train

    def _threshold(self, pairs: Pairs, count: int) -> float:
        fewest = self._fewest(count)

        def too_wide(reach: float) -> bool:
            return bool(count - pairs.within(reach).max() < fewest)

        def widest() -> float:
            working = pairs.count(np.nextafter(first_reach(too_wide) / _TIED, -np.inf))
            return pairs.ranked(working - 1) if working else 0.0

        if self.distance is not None:
            threshold = self.distance
        else:
            threshold = widest() if self.level == "strong" else pairs.quantile(0.25)
        if too_wide(threshold * _TIED):
            left = "nothing" if fewest == 1 else f"under {fewest:,} species"
            cure = "level=none" if too_wide(0) else f"distance={widest():.8g}"
            raise InputError(
                f"A buffer of {threshold:.6g} leaves some species {left} to train on; the widest "
                f"that works is phylo-buffer({cure})."
            )
        return threshold
