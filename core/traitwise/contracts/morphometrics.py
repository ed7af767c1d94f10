"""The contracts of the roles that measure integration."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from traitwise.data.arrays import Bools, Floats
from traitwise.data.tree import Tree

__all__ = ["EvolutionModel", "IntegrationStatistic", "ModularityStatistic"]


@runtime_checkable
class IntegrationStatistic(Protocol):
    """How strongly two blocks of traits covary; larger is stronger.

    The study deals with the tree, the resampling and any further blocks. A statistic that is the
    same however each block's axes are turned can set ``rotation_invariant = True``, and then gets
    blocks with no more columns than there are species. One that has ``with_covariance``, which
    takes what `measure` does and returns its values above a row of covariances, is tested on both.
    """

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        """One value per resample, from the covariances within and between p and q traits.

        ``between`` is resamples × p × q. ``first`` is resamples × p × p and ``second`` is
        resamples × q × q, except that either has one layer if all resamples share it.
        """


@runtime_checkable
class ModularityStatistic(Protocol):
    """The other kind of integration statistic: a partition is set against random ones.

    Smaller means that the blocks are more separate.
    """

    def measure_partitions(self, covariance: Floats, first: Bools, second: Bools) -> Floats:
        """One value per partition; ``first`` and ``second`` are partitions × traits."""


@runtime_checkable
class EvolutionModel(Protocol):
    """Finds the branch lengths on which some traits evolved by Brownian motion."""

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, Mapping[str, float]]:
        """The same topology with new lengths, and the parameters fitted to tips × traits.

        The traits are those of all blocks, each block scaled to the same total variance; a block
        with more traits than species comes rotated to fewer columns.
        """
