"""Estimating R, S and W: a few EM steps, then quasi-Newton steps on EM's own scale.

EM alone crawls once most cells are gaps. Its step is the likelihood's gradient in coordinates that
whiten the current estimate, so L-BFGS in those coordinates starts as EM and then learns the
curvature that EM lacks. The same coordinates suit Hamiltonian Monte Carlo, since missing cells
only flatten the posterior: no direction is much steeper than for a complete table.
"""

from typing import NamedTuple

import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.comparative.mixed_model.penalty import Penalty
from traitwise_methods.comparative.mixed_model.posterior import Posterior, Sampling

#: The inverse curvature of a complete table's likelihood, in the whitened coordinates.
_COMPLETE = 2.0
#: The search ends at a gradient this small, or when a step must be cut this often.
_FLAT, _MOST_CUTS = 1e-3, 6
#: The least length of a trajectory, and the most leapfrog steps in one.
_TRAJECTORY, _MOST_LEAPS = 8.0, 40


class _Point(NamedTuple):
    """A place in the whitened coordinates, with the log posterior and its gradient there."""

    place: Floats
    log_posterior: float
    gradient: Floats
    covariances: Floats
    posterior: Posterior


class Covariances:
    """R, S and W on their way to a table's posterior; one that the table cannot show is zero."""

    def __init__(
        self, sampling: Sampling, values: Floats, penalty: Penalty, start: Floats | None = None
    ) -> None:
        self._sampling, self._penalty = sampling, penalty
        self.current = self._padded((_first_guess(values) if start is None else start)[self._shown])
        self.posterior = Posterior(sampling, self.current)
        # The coordinates are centred on the estimate when they are first needed.
        self._place: Floats | None = None
        self._history: list[tuple[Floats, Floats]] = []
        # Leapfrog steps shrink with the fourth root of the number of parameters.
        self._step_size = min(1.1, 2 * (self._shown.sum() * values.shape[1] ** 2 / 2) ** -0.25)

    def maximise_expectation(self, values: Floats, steps: int) -> None:
        """Take EM steps."""
        for _ in range(steps):
            shown = self.current[self._shown]
            step = shown @ self._objective(self.posterior, shown, values)[1] @ shown
            step = (step + step.mT) / 2 / self._penalty.counts
            # The penalty's part of a step is only a slope, and can overshoot zero.
            while np.linalg.eigvalsh(shown + step).min() < 1e-9 < np.abs(step).max():
                step /= 2
            self.current = self._padded(shown + step)
            self.posterior = Posterior(self._sampling, self.current)

    def climb(self, values: Floats, steps: int) -> None:
        """Take L-BFGS steps. What they learn of the curvature serves the next call too."""
        here = self._current_point(values)
        for _ in range(steps):
            if np.linalg.norm(here.gradient) < _FLAT:
                break
            step = _newton_step(here.gradient, self._history)
            for _ in range(_MOST_CUTS):
                there = self._stepped(here, step, values)
                if there.log_posterior > here.log_posterior:
                    break
                step = step / 3
            else:
                break
            if np.vdot(step, change := here.gradient - there.gradient) > 0:
                self._history.append((step, change))
            here = there
        self._move(here)

    def sample(self, values: Floats, rng: np.random.Generator) -> None:
        """Move to another draw from the posterior, along one Hamiltonian trajectory."""
        here, share = self._current_point(values), self._sampling.measured.mean(axis=0).min()
        # A quarter of an orbit in the flattest direction, that of the least measured trait.
        length = max(_TRAJECTORY, np.pi / 2 * np.sqrt(_COMPLETE / share))
        for _ in range(_MOST_CUTS):
            step_size = self._step_size * rng.uniform(0.7, 1.1)
            first = rng.standard_normal(here.place.shape)
            first = (first + first.mT) / 2
            there, momentum = here, first
            for _ in range(min(int(length / step_size), _MOST_LEAPS)):
                momentum = momentum + step_size / 2 * there.gradient
                there = self._stepped(there, step_size * momentum, values)
                momentum = momentum + step_size / 2 * there.gradient
                gain = there.log_posterior - here.log_posterior + np.sum(first**2 - momentum**2) / 2
                if not gain > -50:
                    break
            is_accepted = gain > np.log(rng.random())
            # The size settles where nine trajectories in ten are accepted, so retries are rare.
            self._step_size = min(1.1, self._step_size * (1.03 if is_accepted else 0.75))
            if is_accepted:
                return self._move(there)
        return None

    @property
    def _shown(self) -> Bools:
        return self._penalty.shown

    def _padded(self, shown: Floats) -> Floats:
        every = np.zeros((3, *shown.shape[1:]))
        every[self._shown] = shown
        return every

    def _objective(
        self, posterior: Posterior, shown: Floats, values: Floats
    ) -> tuple[float, Floats]:
        likelihood, slopes = posterior.likelihood(values)
        penalty, penalty_slopes = self._penalty(shown)
        return likelihood + penalty, slopes[self._shown] + penalty_slopes

    def _current_point(self, values: Floats) -> _Point:
        if self._place is None:
            self._roots = np.asarray(np.linalg.cholesky(self.current[self._shown]), np.float64)
            self._place = np.zeros_like(self._roots)
        return self._at(self._place, values, self.posterior)

    def _stepped(self, start: _Point, step: Floats, values: Floats) -> _Point:
        """The point after a step; infinitely low if its covariances are numerically singular."""
        try:
            with np.errstate(invalid="raise", divide="raise"):
                return self._at(start.place + step, values)
        except (np.linalg.LinAlgError, FloatingPointError):
            return start._replace(log_posterior=-np.inf)

    def _at(self, place: Floats, values: Floats, known: Posterior | None = None) -> _Point:
        scale = self._penalty.counts**-0.5
        moved = _Exponential(self._roots, place * scale)
        covariances = self._padded(moved.covariances)
        posterior = known or Posterior(self._sampling, covariances)
        log_posterior, slopes = self._objective(posterior, moved.covariances, values)
        gradient = moved.pull_back((slopes + slopes.mT) / 4) * scale
        return _Point(place, log_posterior, gradient, covariances, posterior)

    def _move(self, point: _Point) -> None:
        self._place, self.current, self.posterior = point.place, point.covariances, point.posterior


def _newton_step(gradient: Floats, history: list[tuple[Floats, Floats]]) -> Floats:
    """L-BFGS's two loops (Nocedal 1980), over past steps and the gradient's change in each.

    They are ours because importing scipy's optimisers takes as long as a small study's fits.
    """
    step, shares = gradient.copy(), []
    for moved, change in reversed(history):
        shares.append(np.vdot(moved, step) / np.vdot(moved, change))
        step -= shares[-1] * change
    if history:
        moved, change = history[-1]
        step *= np.vdot(moved, change) / np.vdot(change, change)
    else:
        step *= _COMPLETE
    for (moved, change), share in zip(history, reversed(shares), strict=True):
        step += (share - np.vdot(change, step) / np.vdot(moved, change)) * moved
    return step


def _first_guess(values: Floats) -> Floats:
    products = values.T @ values + np.eye(values.shape[1])
    norms = np.sqrt(np.diag(products))
    correlations = 0.9 * products / np.outer(norms, norms) + 0.1 * np.eye(len(norms))
    return np.array([share * correlations for share in (0.5, 0.1, 0.1)])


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
