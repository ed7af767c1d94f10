"""The Ornstein–Uhlenbeck model with one optimum."""

import math

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree
from traitwise_methods.search import maximise
from traitwise_plugins.evolution_models.brownian import log_likelihood


@attrs.frozen
class OrnsteinUhlenbeck:
    """A change made at time t has faded by exp(−α(T − t)) when it reaches the tips at time T.

    Attributes:
        alpha: The pull, per unit of branch length; fitted by restricted maximum likelihood if not
            given.
    """

    alpha: float | None = None

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        if not tree.is_ultrametric:
            raise InputError(
                "ou needs all tips equally far from the root, and in this tree they are not; "
                "use --evolution lambda."
            )
        ages: Floats = np.where(tree.is_tip, 0, tree.height - tree.depths)

        def lengths(alpha: float) -> Floats:
            gained: Floats = -np.expm1(-2 * alpha * tree.lengths) / (2 * alpha)
            return gained * np.exp(-2 * alpha * ages)

        def likelihood(power: float) -> float:
            return log_likelihood(tree, values, lengths(math.exp(power) / tree.height))

        alpha = self.alpha
        if alpha is None:
            alpha = math.exp(maximise(likelihood, -5, 7)) / tree.height
        elif not isinstance(alpha, int | float) or not alpha > 0:
            raise InputError(f"ou's alpha must be a number above 0, not {alpha!r}.")
        parameters = {"alpha": alpha, "half_life": math.log(2) / alpha}
        return tree.with_lengths(lengths(alpha)), parameters
