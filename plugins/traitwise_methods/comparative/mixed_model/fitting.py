"""Estimating R, S and W: a few EM steps, then quasi-Newton steps on EM's own scale.

EM alone crawls once most cells are gaps. Its step is the likelihood's gradient in coordinates that
whiten the current estimate, so L-BFGS in those coordinates starts as EM and then learns the
curvature that EM lacks.
"""

import numpy as np
from scipy import optimize

from traitwise import Bools, Floats
from traitwise_methods.comparative.mixed_model.posterior import Design, Posterior

_EM_STEPS = 3
#: Imaginary observations, per trait, in favour of weak partial correlations and of R, S and W
#: having one shape. They matter only when the traits near the species in number.
_RIDGE, _COMMON_SHAPE = 1 / 3, 1.5
#: A sum of squares added to every standardised trait, which keeps collinear ones invertible.
_FLOOR = 3e-3
#: A trait with less variance than this within species, such as their climate, belongs to the
#: species. Its W would distort the common shape, so the penalty sees an ordinary one instead.
_SPECIES_LEVEL, _ORDINARY = 1e-3, 0.1
#: Such a trait's W is kept above this, per row of the largest species, for the sake of arithmetic.
_NUGGET = 1e-6


def fit_covariances(
    design: Design, values: Floats, shrinkage: float, steps: int, start: Floats | None = None
) -> Floats:
    """The R, S and W of greatest penalised likelihood; one that the data cannot show is zero."""
    size, layout = values.shape[1], design.layout
    species = layout.is_species.sum()
    shown = np.array([layout.lengths.any(), 1 < species < len(values), True])
    ridge, common = shrinkage * size * _RIDGE, shrinkage * size * _COMMON_SHAPE
    counts = (np.array([species, species, len(values)])[shown] + ridge + common)[:, None, None]
    is_level = _is_species_level(design, values) & shown[1]
    stand_ins = np.zeros((shown.sum(), size, size))
    stand_ins[-1] = np.diag(_ORDINARY * is_level)
    floors = np.full((shown.sum(), size), _FLOOR)
    floors[-1] += _NUGGET * np.bincount(layout.node_of_row).max() * len(values) * is_level

    def padded(covariances: Floats) -> Floats:
        every = np.zeros((3, size, size))
        every[shown] = covariances
        return every

    def objective(covariances: Floats) -> tuple[float, Floats]:
        likelihood, slopes = Posterior(design, padded(covariances)).likelihood(values)
        penalty, penalty_slopes = log_prior(covariances + stand_ins, ridge, common)
        precisions = np.linalg.inv(covariances)
        penalty -= np.einsum("cii,ci", precisions, floors) / 2
        penalty_slopes += precisions @ (floors[:, :, None] * precisions)
        return likelihood + penalty, slopes[shown] + penalty_slopes

    covariances = _first_guess(values)[shown] if start is None else start[shown]
    for _ in range(_EM_STEPS if start is None else 0):
        step = covariances @ objective(covariances)[1] @ covariances / counts
        covariances = covariances + (step + step.mT) / 2
    roots, scale = np.linalg.cholesky(covariances), counts**-0.5

    def loss(point: Floats) -> tuple[float, Floats]:
        moved = _Exponential(roots, point.reshape(roots.shape) * scale)
        value, slopes = objective(moved.covariances)
        return -value, -(moved.pull_back(slopes / 2) * scale).ravel()

    options = {"maxiter": steps, "maxcor": 20, "ftol": 0, "gtol": 1e-3}
    found = optimize.minimize(loss, np.zeros(roots.size), (), "L-BFGS-B", True, options=options)
    return padded(_Exponential(roots, found.x.reshape(roots.shape) * scale).covariances)


def _is_species_level(design: Design, values: Floats) -> Bools:
    """Which traits are repeated within species, and hardly vary there."""
    counts, sums = design.rows_at @ design.measured, design.rows_at @ values
    squares = np.square(values).sum(axis=0) - (sums**2 / counts.clip(1)).sum(axis=0)
    freedom = (counts - 1).clip(0).sum(axis=0)
    is_level: Bools = (freedom > 0) & (squares < _SPECIES_LEVEL * freedom)
    return is_level


def _first_guess(values: Floats) -> Floats:
    products = values.T @ values + np.eye(values.shape[1])
    norms = np.sqrt(np.diag(products))
    correlations = 0.9 * products / np.outer(norms, norms) + 0.1 * np.eye(len(norms))
    return np.array([share * correlations for share in (0.5, 0.1, 0.1)])


def log_prior(covariances: Floats, ridge: float, common: float) -> tuple[float, Floats]:
    """The penalty on a stack of covariances, and twice its gradient. Both parts ignore scale."""
    size = covariances.shape[1]
    precisions, log_determinants = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
    diagonals = np.einsum("cii->ci", precisions)
    value = ridge * (log_determinants.sum() + np.log(diagonals).sum())
    slopes = precisions @ ((ridge / diagonals)[:, :, None] * precisions)
    slopes -= ridge * precisions

    shapes = precisions * np.exp(log_determinants / size)[:, None, None]
    departures = shapes @ np.linalg.inv(shapes.mean(axis=0))
    value += common * len(shapes) * np.linalg.slogdet(shapes.mean(axis=0))[1]
    levels = np.einsum("cii->c", departures)[:, None, None] / size
    return -value / 2, slopes + common * (departures @ precisions - levels * precisions)


class _Exponential:
    """``L exp(M) Lᵀ``, which is positive definite for any M."""

    def __init__(self, roots: Floats, moves: Floats) -> None:
        logs, self._axes = np.linalg.eigh((moves + moves.mT) / 2)
        self._logs, self._frame = logs.clip(-10, 10), roots @ self._axes
        self.covariances: Floats = (self._frame * np.exp(self._logs)[:, None]) @ self._frame.mT

    def pull_back(self, gradient: Floats) -> Floats:
        """A gradient with respect to the covariances, as one with respect to M."""
        first, second = self._logs[:, None], self._logs[:, :, None]
        half_gap = np.abs(first - second).clip(1e-9) / 2
        divided_differences = np.exp((first + second) / 2) * np.sinh(half_gap) / half_gap
        inner = self._frame.mT @ gradient @ self._frame * divided_differences
        moves: Floats = self._axes @ inner @ self._axes.mT
        return moves
