"""Pagel's λ."""

import math

import attrs

from traitwise import Floats, InputError, Tree
from traitwise_methods.comparative.branch_rates import with_fitted_rates
from traitwise_methods.search import maximise
from traitwise_plugins.evolution_models.brownian import log_likelihood


@attrs.frozen
class PagelLambda:
    """Shared branches shrink by λ, and each tip keeps its distance from the root.

    Attributes:
        value: λ, from 0 to 1; fitted by restricted maximum likelihood if not given.
        vary_rates: Whether each branch then gets its own rate, if the data show that rates vary.
    """

    value: float | None = None
    vary_rates: bool = True

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        star = tree.is_tip * tree.depths

        def lengths(value: float) -> Floats:
            return value * tree.lengths + (1 - value) * star

        def likelihood(value: float) -> float:
            return log_likelihood(tree, values, lengths(value))

        value = self.value
        if value is None:
            # Beside short tip branches, 0.999 and 0.9999 are far apart: search the logit.
            inner = _logistic(maximise(lambda logit: likelihood(_logistic(logit)), -5, 13))
            value = max([1.0, inner, 0.0], key=likelihood)
        elif not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"lambda's value must lie from 0 to 1, not {value!r}.")
        scaled = tree.with_lengths(lengths(value))
        if not self.vary_rates:
            return scaled, {"lambda": value}
        scaled, spread = with_fitted_rates(scaled, values)
        return scaled, {"lambda": value, "rate_spread": spread}


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
