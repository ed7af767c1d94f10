"""Logistic and Poisson regression on a tree, by penalised quasi-likelihood.

Each species' linear predictor is ``Xβ`` plus a part that follows the model of evolution. About the
current predictor, a species' mean is a normal observation with a known error, so each step is one
fit of generalised least squares (Breslow and Clayton 1993).
"""

from collections.abc import Callable, Mapping

import attrs
import numpy as np

from traitwise import Floats, InputError, Ints, Tree
from traitwise.contracts import EvolutionModel, Rescaling
from traitwise_methods.comparative.formulas import Curve
from traitwise_methods.comparative.gls import GlsFit, fit_gls
from traitwise_methods.comparative.smoothing import smooth

_MOST_STEPS, _SETTLED = 100, 3e-3


@attrs.frozen
class Family:
    """A distribution of the response with its canonical link.

    Attributes:
        mean: The inverse of the link.
        variance: That of one observation, given its mean.
        log_density: That of some trials with a mean response, given their linear predictor.
        most: The greatest possible response.
    """

    link: Curve
    mean: Curve
    variance: Curve
    log_density: Callable[[Floats, Floats, Ints], Floats]
    most: float


def _log_factorial(values: Floats) -> Floats:
    from scipy.special import gammaln

    return np.asarray(gammaln(values + 1))


FAMILIES = {
    "binomial": Family(
        lambda mean: np.log(mean / (1 - mean)),
        lambda linear: 1 / (1 + np.exp(-linear)),
        lambda mean: mean * (1 - mean),
        lambda y, linear, trials: trials * (y * linear - np.logaddexp(0, linear)),
        1,
    ),
    "poisson": Family(
        np.log,
        np.exp,
        np.asarray,
        lambda y, linear, n: (
            n * (y * (linear + np.log(n)) - np.exp(linear)) - _log_factorial(n * y)
        ),
        np.inf,
    ),
}


@attrs.frozen
class _Fixed:
    """A model of evolution with nothing left to fit."""

    model: Rescaling

    capabilities = frozenset({"maximise_likelihood"})

    def rescale(self, tree: Tree, values: Floats) -> tuple[Tree, Mapping[str, float]]:
        return tree.with_lengths(self.model.lengths), self.model.parameters

    def maximise_likelihood(self, tree: Tree, likelihood: object) -> Rescaling:
        return self.model


def fit_family(
    family: Family,
    response: Floats,
    trials: Ints,
    predictors: Floats,
    tree: Tree,
    evolution: EvolutionModel | None,
    reml: bool,
) -> GlsFit:
    """Fit each tip's mean response over some trials. The likelihood is Laplace's approximation."""
    linear = family.link((trials * response + 0.5) / (trials + 1))
    before = np.full(predictors.shape[1], np.inf)
    # Steps are cheap while the model of evolution is fixed, so it is refitted once they settle.
    fixed: _Fixed | None = _Fixed(Rescaling(tree.lengths))
    for _ in range(_MOST_STEPS):
        mean = family.mean(linear.clip(-25, 25))
        noise = 1 / (trials * family.variance(mean))
        working = linear + (response - mean) * trials * noise
        fit = fit_gls(
            working, predictors, tree, fixed or evolution, noise=noise, reml=reml, equal_rates=True
        )
        estimates, errors = fit.coefficients[:, 0], np.sqrt(np.diag(fit.covariance))
        is_settled = (np.abs(estimates - before) < _SETTLED * errors).all()
        if is_settled and fixed is None:
            break
        fixed = None if is_settled else _Fixed(fit.model)
        scales = fit.tips.unscaled(np.ones((tree.n_tips, 1)))[:, 0]
        lengths = fit.model.lengths * fit.rate / fit.dispersion
        own, _ = smooth(tree, lengths, fit.tips.unscaled(fit.residuals), noise * scales**2)
        linear, before = predictors @ estimates + own[tree.tips, 0] / scales, estimates
    if np.einsum("ij,jk,ik->i", predictors, fit.covariance, predictors).max() > 2500:
        raise InputError(
            "The predictors separate the responses completely, as when all species of one level "
            "have the same outcome, so a coefficient is infinite; merge levels or drop a term."
        )
    as_normal = -0.5 * (np.log(2 * np.pi * noise) + np.square(working - linear) / noise)
    gain = (family.log_density(response, linear, trials) - as_normal).sum()
    return attrs.evolve(fit, log_likelihood=fit.log_likelihood + float(gain))
