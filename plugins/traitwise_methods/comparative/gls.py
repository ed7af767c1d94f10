"""Generalised least squares, with the residuals following any model of evolution."""

import math
from collections.abc import Mapping
from typing import cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Tree, offers, phylo
from traitwise.contracts import EvolutionModel, MaximisesLikelihood, Rescaling
from traitwise_methods.comparative.branch_rates import expected_rates, fitted_rates
from traitwise_methods.comparative.evolution import PagelLambda
from traitwise_methods.comparative.likelihood import Covariance, LinearLikelihood

#: Turns taken by the coefficients and a model that can only rescale a tree to residuals.
_TURNS = 4
#: How closely the residuals' branch rates may follow the predictors', as powers of them.
_POWERS = (1.0, 1.5)
#: The gain in log-likelihood without which they do not follow them at all, and how much of it
#: may come from the predictors' own rates being uneven.
_EVIDENCE, _MOST_FROM_PREDICTORS = 1.0, 4.0


@attrs.frozen(eq=False)
class GlsFit:
    """A linear model fitted on one tree.

    Attributes:
        coefficients: Predictors × responses.
        covariance: That of a response's coefficients, with one rate for all responses.
        residuals: Tips × responses.
        model: The evolution model as fitted, with any branch rates in its lengths.
        rate: The variance of the residuals per unit of those lengths.
        tips: The tips' covariance, measurement error included, up to the factor ``dispersion``.
        log_likelihood: Per response. Branch rates are no parameters, so it is taken without them.
        n_parameters: The coefficients, the rate and those of the evolution model.
        error_share: The greatest share of any predictor's whitened variance that is error.
    """

    coefficients: Floats
    covariance: Floats
    residuals: Floats
    model: Rescaling
    rate: float
    tips: Covariance
    dispersion: float
    log_likelihood: float
    n_parameters: int
    error_share: float = 0.0

    @property
    def tree(self) -> Tree:
        """The tree on which the residuals are Brownian, but for the scales of any fossil tips."""
        return self.tips.tree.with_lengths(self.tips.lengths)

    @property
    def parameters(self) -> Mapping[str, float]:
        return self.model.parameters

    @property
    def r2(self) -> float:
        """The share of the whitened sum of squares about the mean that the predictors explain."""
        slopes, (count, responses) = self.coefficients[1:], self.residuals.shape
        explained = np.vdot(slopes, np.linalg.solve(self.covariance[1:, 1:], slopes)) / responses
        return float(explained / (explained + count - len(self.coefficients)))

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - self.log_likelihood)


def fit_gls(
    responses: ArrayLike,
    predictors: ArrayLike,
    tree: Tree,
    evolution: EvolutionModel | None = None,
    *,
    noise: Floats | None = None,
    reml: bool = False,
    equal_rates: bool = False,
) -> GlsFit:
    """Fit ``Y = XB + E``, where ``B = (XᵀV⁻¹X)⁻¹ XᵀV⁻¹Y`` and V comes from a model of evolution.

    Args:
        responses: A row for each tip, matched as by `traitwise.phylo.tip_values`.
        predictors: The same, with the intercept as its first column.
        evolution: By default Pagel's λ, with branch rates if they vary.
        noise: The known error variance of each tip, which is added to V.
        reml: Maximise the restricted likelihood, not the full one.
        equal_rates: Fit no branch rates, whatever the model asks for.

    >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], list("abcd"))
    >>> predictors = [[1, 0], [1, 1], [1, 2], [1, 4]]
    >>> fit_gls([1.0, 2, 4, 5], predictors, tree, PagelLambda(1)).coefficients.round(3).ravel()
    array([1.473, 0.873])
    """
    y, x = phylo.tip_values(tree, responses), phylo.tip_values(tree, predictors)
    count, width = x.shape
    if count < width + 2:
        raise InputError(
            f"{width} coefficients need at least {width + 2} species, and there are {count}."
        )
    likelihood = LinearLikelihood(tree, x, y, noise, reml)
    evolution = PagelLambda() if evolution is None else evolution
    if offers(evolution, "maximise_likelihood"):
        model = cast(MaximisesLikelihood, evolution).maximise_likelihood(tree, likelihood)
    else:
        model = _by_turns(evolution, likelihood, x, y)
    fit = _solve(model, likelihood, x, y, likelihood(model))
    return _with_rates(fit, likelihood, x, y) if model.vary_rates and not equal_rates else fit


def _solve(
    model: Rescaling,
    likelihood: LinearLikelihood,
    x: Floats,
    y: Floats,
    log_likelihood: float = math.nan,
) -> GlsFit:
    count, width = x.shape
    rate = likelihood.rate(model)
    tips = likelihood.covariance(model, rate)
    rows, _ = tips.whiten(np.hstack([x, y]))
    basis, triangle = np.linalg.qr(rows[:, :width])
    inverse, projections = np.linalg.inv(triangle), basis.T @ rows[:, width:]
    coefficients = inverse @ projections
    squares = np.square(rows[:, width:] - basis @ projections).sum() / y.shape[1]
    # Whatever the likelihood, errors rest on the unbiased variance, as in phylolm and nlme.
    dispersion = float(squares if likelihood.noise is None else likelihood.count) / (count - width)
    return GlsFit(
        coefficients=coefficients,
        covariance=dispersion * inverse @ inverse.T,
        residuals=y - x @ coefficients,
        model=model,
        rate=rate * dispersion,
        tips=tips,
        dispersion=dispersion,
        log_likelihood=log_likelihood,
        n_parameters=width + 1 + model.estimated,
    )


def _by_turns(
    evolution: EvolutionModel, likelihood: LinearLikelihood, x: Floats, y: Floats
) -> Rescaling:
    tree = likelihood.tree
    residuals, model = y - x @ np.linalg.lstsq(x, y)[0], None
    for _ in range(_TURNS):
        scaled, parameters = evolution.rescale(tree, residuals)
        if model is not None and np.allclose(scaled.lengths, model.lengths):
            break
        model = Rescaling(scaled.lengths, parameters, len(parameters))
        residuals = _solve(model, likelihood, x, y).residuals
    return cast(Rescaling, model)


def _with_rates(fit: GlsFit, likelihood: LinearLikelihood, x: Floats, y: Floats) -> GlsFit:
    """Lengthen the branches on which the predictors changed fast, then those the residuals did.

    A burst that a predictor shares with the response has great leverage, so the fit passes through
    it and the residuals alone would hide it.
    """
    tree, log_likelihood, power = likelihood.tree, fit.log_likelihood, 0.0

    def stretched(rates: Floats) -> Rescaling:
        return attrs.evolve(fit.model, lengths=fit.model.lengths * rates)

    if (is_number := ((x != 0) & (x != 1)).any(axis=0)).any():
        rates, evidence = expected_rates(tree, fit.tips.unscaled(x[:, is_number]), fit.tips.lengths)
        log_likelihoods = [likelihood(stretched(rates**each)) for each in _POWERS]
        if max(log_likelihoods) - log_likelihood + min(evidence, _MOST_FROM_PREDICTORS) > _EVIDENCE:
            power = _POWERS[int(np.argmax(log_likelihoods))]
            fit = _solve(stretched(rates**power), likelihood, x, y, log_likelihood)
    rates, spread = fitted_rates(tree, fit.tips.unscaled(fit.residuals), fit.tips.lengths)
    if spread:
        fit = _solve(stretched(rates), likelihood, x, y, log_likelihood)
    parameters = {**fit.parameters, "rate_spread": spread, "shared_rates": power}
    return attrs.evolve(fit, model=attrs.evolve(fit.model, parameters=parameters))
