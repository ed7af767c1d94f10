"""The contract of the models of how continuous traits evolve."""

from collections.abc import Callable, Mapping
from typing import Protocol, runtime_checkable

import attrs

from traitwise.data.arrays import Floats
from traitwise.data.tree import Tree

__all__ = ["EvolutionModel", "MaximisesLikelihood", "Rescaling"]


@runtime_checkable
class EvolutionModel(Protocol):
    """Finds the branch lengths on which some traits evolved by Brownian motion."""

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, Mapping[str, float]]:
        """The same topology with new lengths, and the parameters fitted to tips × traits.

        The traits are a regression's residuals, or those of all blocks, each block scaled to the
        same total variance; a block with more traits than species comes rotated to fewer columns.
        """


@attrs.frozen(eq=False)
class Rescaling:
    """A model at some parameters: Brownian motion on ``lengths``, times each node's scale.

    Attributes:
        estimated: How many parameters were fitted, for AIC.
        scales: For each node, a multiplier of its departure from the mean; None if all are 1.
        vary_rates: Whether branches are then to get their own rates, if the data show them.
    """

    lengths: Floats
    parameters: Mapping[str, float] = attrs.field(factory=dict)
    estimated: int = 0
    scales: Floats | None = None
    vary_rates: bool = False


class MaximisesLikelihood(Protocol):
    """The capability ``maximise_likelihood`` of an evolution model.

    With it, a regression fits the model's parameters together with its coefficients and any
    measurement error. Without it, the two take turns, through `EvolutionModel.rescale`.
    """

    def maximise_likelihood(
        self, tree: Tree, likelihood: Callable[[Rescaling], float]
    ) -> Rescaling:
        """The model at the parameters for which ``likelihood`` is greatest."""
