"""Models of trait evolution, each a rescaling of branches on which the traits are Brownian."""

import math
from collections.abc import Callable

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree, phylo
from traitwise.contracts import Rescaling
from traitwise_methods.comparative.branch_rates import with_fitted_rates
from traitwise_methods.search import maximise

Likelihood = Callable[[Rescaling], float]

#: The zoom of a search that settles a regression's coefficients to five figures.
_FINE = 16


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

    capabilities = frozenset({"maximise_likelihood"})

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        """The rescaled tree and its parameters, by restricted maximum likelihood."""
        best = self.maximise_likelihood(tree, _likelihood_of(tree, values), zoom=4)
        scaled = tree.with_lengths(best.lengths)
        if not self.vary_rates:
            return scaled, {**best.parameters}
        scaled, spread = with_fitted_rates(scaled, values)
        return scaled, {**best.parameters, "rate_spread": spread}

    def maximise_likelihood(
        self, tree: Tree, likelihood: Likelihood, zoom: int = _FINE
    ) -> Rescaling:
        """The model at the λ for which a likelihood is greatest."""
        star, estimated = np.where(tree.is_tip, tree.depths, 0), int(self.value is None)

        def at(value: float) -> Rescaling:
            lengths = value * tree.lengths + (1 - value) * star
            return Rescaling(lengths, {"lambda": value}, estimated, None, self.vary_rates)

        if self.value is None:
            # Beside short tip branches, 0.999 and 0.9999 are far apart: search the logit.
            logit = maximise(lambda logit: likelihood(at(_logistic(logit))), -5, 13, zoom=zoom)
            if -2 < logit < 4:
                return at(_logistic(logit))
            # The search only nears a bound, so try the bound itself.
            return max(at(1.0 if logit > 0 else 0.0), at(_logistic(logit)), key=likelihood)
        if not isinstance(self.value, int | float) or not 0 <= self.value <= 1:
            raise InputError(f"lambda's value must lie from 0 to 1, not {self.value!r}.")
        return at(self.value)


@attrs.frozen
class OrnsteinUhlenbeck:
    """A pull to one optimum, at which the root stands: a change fades by exp(−αt) in a time t.

    Branches are scaled to what is left of their changes at the present. A node from before then
    has faded less, which its scale puts back; so only `rescale` needs all tips to be living.

    Attributes:
        alpha: The pull, per unit of branch length; fitted if not given.
    """

    alpha: float | None = None

    capabilities = frozenset({"maximise_likelihood"})

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, dict[str, float]]:
        """The rescaled tree and its parameters, by restricted maximum likelihood."""
        if not tree.is_ultrametric:
            raise InputError(
                "Here ou needs all tips equally far from the root, and in this tree they are not; "
                "use --evolution lambda."
            )
        level = tree.with_lengths(tree.lengths + tree.is_tip * (tree.height - tree.depths))
        best = self.maximise_likelihood(level, _likelihood_of(tree, values), zoom=4, most=7)
        return tree.with_lengths(best.lengths), {**best.parameters}

    def maximise_likelihood(
        self, tree: Tree, likelihood: Likelihood, zoom: int = _FINE, most: float = 5
    ) -> Rescaling:
        """The α of greatest likelihood, with log(α × the tree's height) from −5 to ``most``."""
        height = tree.height
        ages = height - tree.depths

        def at(alpha: float) -> Rescaling:
            gained = -np.expm1(-2 * alpha * tree.lengths) / (2 * alpha)
            # Beyond this, nothing is left of a change and the scale would overflow.
            scales = np.exp(np.minimum(alpha * ages, 300))
            parameters = {"alpha": alpha, "half_life": math.log(2) / alpha}
            return Rescaling(gained / scales**2, parameters, int(self.alpha is None), scales)

        if self.alpha is None:
            power = maximise(
                lambda power: likelihood(at(math.exp(power) / height)), -5, most, zoom=zoom
            )
            return at(math.exp(power) / height)
        if not isinstance(self.alpha, int | float) or not self.alpha > 0:
            raise InputError(f"ou's alpha must be a number above 0, not {self.alpha!r}.")
        return at(self.alpha)


def log_likelihood(tree: Tree, values: Floats, lengths: Floats) -> float:
    """The restricted log-likelihood per trait, up to a constant, with one rate for all traits.

    One rate makes it the same however the traits are rotated, and defined for any number of them.
    """
    try:
        found = phylo.contrasts(tree, values, lengths)
    except InputError:
        return -np.inf
    squares = np.vdot(found.values, found.values)
    return -0.5 * float(len(found.variances) * np.log(squares) + np.log(found.variances).sum())


def _likelihood_of(tree: Tree, values: Floats) -> Likelihood:
    tips = phylo.tip_values(tree, values)
    return lambda model: log_likelihood(tree, tips, model.lengths)


def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
