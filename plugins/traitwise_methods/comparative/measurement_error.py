"""Least squares on a tree when the predictors, too, are measured with error.

Errors in X add ``C = Σₛ Pₛₛ Σₛ`` to the expected cross-products ``XᵀV⁻¹X`` and ``XᵀV⁻¹y``, where
Σₛ is the error covariance of species s and P is V⁻¹. That flattens a slope, or pulls it towards
the slope within species. Subtracting C leaves an unbiased estimating equation, which assumes
nothing about how the predictors evolved (the method of moments for errors in variables).
"""

import attrs
import numpy as np

from traitwise import Floats, Tree
from traitwise.contracts import EvolutionModel
from traitwise_methods.comparative.branch_rates import branch_scores
from traitwise_methods.comparative.gls import GlsFit, fit_gls
from traitwise_methods.comparative.likelihood import Covariance

#: At most this share of the information on any coefficient is subtracted.
MOST_ERROR = 0.9
_NUDGE = 1e-4


def fit_with_errors(
    response: Floats,
    predictors: Floats,
    errors: Floats,
    freedom: float,
    tree: Tree,
    evolution: EvolutionModel | None,
    reml: bool,
) -> GlsFit:
    """Fit rows in tip order; ``errors`` is tips × [y, X] × [y, X], on some degrees of freedom."""
    noise = errors[:, 0, 0]
    if not errors[:, 1:, 1:].any():
        return fit_gls(response, predictors, tree, evolution, noise=noise, reml=reml)
    # The error of a residual depends on the coefficients, so a first fit finds them roughly.
    for is_rough in (True, False):
        naive = fit_gls(
            response, predictors, tree, evolution, noise=noise, reml=reml, equal_rates=is_rough
        )
        fit, noise = _corrected(naive, np.column_stack([response, predictors]), errors, freedom)
    return fit


def _corrected(
    naive: GlsFit, columns: Floats, errors: Floats, freedom: float
) -> tuple[GlsFit, Floats]:
    """The fit without the errors' part, and the error variance of each of its residuals."""
    tips = naive.tips
    count, width = len(columns), columns.shape[1] - 1
    rows, _ = tips.whiten(columns)
    weights = _precisions(tips, np.zeros(count))
    products, excess = rows.T @ rows, np.tensordot(weights, errors, 1)
    share = np.linalg.eigvals(np.linalg.solve(products[1:, 1:], excess[1:, 1:])).real.max()
    # Subtracting a little less than all keeps the estimate's variance finite (after Fuller).
    kept = products - excess * min(1 - width / count, MOST_ERROR / share)
    inverse = np.linalg.inv(kept[1:, 1:])
    coefficients = inverse @ kept[1:, 0]

    to_residual = np.append(1, -coefficients)
    with_residual = errors @ to_residual
    noise, shared = (with_residual @ to_residual).clip(0), with_residual[:, 1:]
    squares = np.square(rows @ to_residual).sum()
    worse = squares / np.square(rows @ np.append(1, -naive.coefficients)).sum()
    # The equation's variance is that for exact predictors, plus the part of the errors that they
    # share with the residuals, plus that of the estimated C. The second needs Σₜ Pₛₜ² noiseₜ, which
    # is how fast Pₛₛ falls as the noise grows.
    spread = naive.dispersion * worse * products[1:, 1:]
    falls = (weights - _precisions(tips, _NUDGE * noise)) / _NUDGE
    spread += (shared.T * falls / np.where(noise > 0, noise, 1)) @ shared
    total = weights @ shared
    spread += (excess[1:, 1:] * (weights @ noise) + np.outer(total, total)) / freedom
    fit = attrs.evolve(
        naive,
        coefficients=coefficients[:, None],
        covariance=inverse @ spread @ inverse,
        residuals=(columns @ to_residual)[:, None],
        log_likelihood=naive.log_likelihood - count * np.log(worse) / 2,
        error_share=float(share),
    )
    return fit, noise


def _precisions(tips: Covariance, noise: Floats) -> Floats:
    """The diagonal of P, with some more noise at the tips."""
    tree, lengths = tips.tree, np.array(tips.lengths)
    unscale = tips.unscaled(np.ones((tree.n_tips, 1)))[:, 0] ** 2
    lengths[tree.tips] += noise * unscale
    found: Floats = branch_scores(tree, np.zeros(tree.n_tips), lengths)[1][tree.tips]
    return found * unscale
