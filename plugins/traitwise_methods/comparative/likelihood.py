"""The likelihood of a linear model on a tree, in time linear in the tips."""

import math

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree, phylo
from traitwise.contracts import Rescaling
from traitwise_methods.search import maximise

#: The step, in log rate, of the parabola that refines an earlier best rate.
_NEAR = 0.1


@attrs.frozen(eq=False)
class Covariance:
    """V among the tips: Brownian motion from a fixed root on ``lengths``, times any scales."""

    tree: Tree
    lengths: Floats
    scales: Floats | None = None

    def unscaled(self, columns: Floats) -> Floats:
        """Tips × columns, as they would be under Brownian motion on ``lengths``."""
        return columns if self.scales is None else columns / self.scales[self.tree.tips, None]

    def whiten(self, columns: Floats) -> tuple[Floats, float]:
        """The contrasts and then the root, as rows whose cross-product is ``AᵀV⁻¹A``; log |V|."""
        found = phylo.contrasts(self.tree, self.unscaled(columns), self.lengths)
        if not found.root_variance > 0:
            raise InputError("A tip is at distance zero from the root; give its branch a length.")
        rows = np.concatenate([found.values, found.root[None] * found.root_variance**-0.5])
        determinant = float(np.log(found.variances).sum()) + math.log(found.root_variance)
        if self.scales is not None:
            determinant += 2 * float(np.log(self.scales[self.tree.tips]).sum())
        return rows, determinant


class LinearLikelihood:
    """The log-likelihood per response of ``Y = XB + E``, at the best B and rate for a model.

    With ``noise``, the tips' known error variances, V is the rate times the model's covariance,
    plus those; the rate is then searched for. Without, it has a closed form.
    """

    def __init__(
        self, tree: Tree, predictors: Floats, responses: Floats, noise: Floats | None, reml: bool
    ) -> None:
        self.tree, self.noise, self.reml = tree, noise, reml
        self.width, self.responses = predictors.shape[1], responses.shape[1]
        self._log_rate: float | None = None
        self.count = tree.n_tips - self.width if reml else tree.n_tips
        # An orthonormal basis and its residuals give the same fit, with no cancellation.
        basis, triangle = np.linalg.qr(predictors)
        residuals = responses - basis @ (basis.T @ responses)
        self.columns = np.hstack([basis, residuals])
        self.basis_term = 2 * float(np.log(np.abs(np.diag(triangle))).sum())
        self.spread = float(np.vdot(residuals, residuals)) / residuals.size
        if not self.spread > 1e-20 * np.square(responses).mean():
            raise InputError(
                "The response does not vary, or follows exactly from the predictors, so there is "
                "nothing to estimate; check that no predictor was computed from it."
            )

    def __call__(self, model: Rescaling) -> float:
        return self._at(model, self.rate(model))

    def rate(self, model: Rescaling) -> float:
        """The multiple of the model's lengths that goes best with the noise; 1 without noise."""
        if self.noise is None:
            return 1.0

        def at(log: float) -> float:
            return self._at(model, math.exp(log))

        # A search over a model's parameters moves the best rate little, so look near the last one.
        if (last := self._log_rate) is not None:
            before, here, after = at(last - _NEAR), at(last), at(last + _NEAR)
            bend = 2 * here - before - after
            if abs(after - before) < 2 * bend < math.inf:
                self._log_rate = last + _NEAR * (after - before) / (2 * bend)
                return math.exp(self._log_rate)
        whole = math.log(self.spread / (model.lengths.sum() / self.tree.n_tips))
        self._log_rate = maximise(at, whole - 9, whole + 3)
        return math.exp(self._log_rate)

    def covariance(self, model: Rescaling, rate: float) -> Covariance:
        """The tips' covariance under a model, with any noise added to their branches."""
        if self.noise is None:
            return Covariance(self.tree, model.lengths, model.scales)
        lengths, tips = rate * model.lengths, self.tree.tips
        lengths[tips] += (
            self.noise if model.scales is None else self.noise / model.scales[tips] ** 2
        )
        return Covariance(self.tree, lengths, model.scales)

    def _at(self, model: Rescaling, rate: float) -> float:
        try:
            rows, determinant = self.covariance(model, rate).whiten(self.columns)
            basis, residuals = rows[:, : self.width], rows[:, self.width :]
            information, crossed = basis.T @ basis, basis.T @ residuals
            explained = np.vdot(crossed, np.linalg.solve(information, crossed))
        except (InputError, np.linalg.LinAlgError):
            return -math.inf
        squares = np.vdot(residuals, residuals) - explained
        if not squares > 0:
            return -math.inf
        squares /= self.responses
        if self.noise is None:
            squares = self.count * (1 + math.log(squares / self.count))
        if self.reml:
            determinant += np.linalg.slogdet(information)[1] + self.basis_term
        return -0.5 * float(self.count * math.log(2 * math.pi) + determinant + squares)
