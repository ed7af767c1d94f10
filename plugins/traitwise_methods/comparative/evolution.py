"""Models of trait evolution, each a rescaling of branches on which the traits are Brownian."""

import math
from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree, phylo
from traitwise_methods.comparative.branch_rates import with_fitted_rates
from traitwise_methods.search import maximise


class Brownian:
    """Brownian motion: two tips covary by the length of the path that they share."""

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        """The tree as it is, and no parameters."""
        return tree, {}


@attrs.frozen
class PagelLambda:
    """Shared branches shrink by λ, and each tip keeps its distance from the root.

    Attributes:
        value: λ, from 0 to 1; fitted if not given.
        vary_rates: Whether each branch then gets its own rate, if the data show that rates vary.
    """

    value: float | None = None
    vary_rates: bool = True

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        """The rescaled tree and its parameters, by restricted maximum likelihood."""
        value = self.value
        if value is None:
            value = best_lambda(tree, partial(log_likelihood, tree, phylo.tip_values(tree, values)))
        elif not isinstance(value, int | float) or not 0 <= value <= 1:
            raise InputError(f"lambda's value must lie from 0 to 1, not {value!r}.")
        scaled = tree.with_lengths(lambda_lengths(tree, value))
        if not self.vary_rates:
            return scaled, {"lambda": value}
        scaled, spread = with_fitted_rates(scaled, values)
        return scaled, {"lambda": value, "rate_spread": spread}


@attrs.frozen
class OrnsteinUhlenbeck:
    """A change made at time t has faded by exp(−α(T − t)) when it reaches the tips at time T.

    Attributes:
        alpha: The pull, per unit of branch length; fitted if not given.
    """

    alpha: float | None = None

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        """The rescaled tree and its parameters, by restricted maximum likelihood."""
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
        return tree.with_lengths(lengths(alpha)), {"alpha": alpha, "half_life": math.log(2) / alpha}


def lambda_lengths(tree: Tree, value: float) -> Floats:
    """The branch lengths under Pagel's λ."""
    return value * tree.lengths + (1 - value) * tree.is_tip * tree.depths


def best_lambda(tree: Tree, likelihood: Callable[[Floats], float], rounds: int = 3) -> float:
    """The λ whose branch lengths have the greatest likelihood."""

    def at(value: float) -> float:
        return likelihood(lambda_lengths(tree, value))

    # Beside short tip branches, 0.999 and 0.9999 are far apart: search the logit.
    logit = maximise(lambda logit: at(1 / (1 + math.exp(-logit))), -5, 13, rounds)
    return max([1.0, 1 / (1 + math.exp(-logit)), 0.0], key=at)


def log_likelihood(tree: Tree, values: Floats, lengths: Floats, restricted: bool = True) -> float:
    """The log-likelihood per trait, up to a constant, with one rate for all traits.

    One rate makes it the same however the traits are rotated, and defined for any number of them.
    """
    try:
        found = phylo.contrasts(tree, values, lengths)
    except InputError:
        return -np.inf
    variances = found.variances if restricted else np.append(found.variances, found.root_variance)
    squares = np.vdot(found.values, found.values)
    return -0.5 * float(len(variances) * np.log(squares) + np.log(variances).sum())
