"""Message passing against the dense Gaussian formulas."""

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support.trees import covariance, trees
from traitwise_methods.comparative.mixed_model.layout import Layout
from traitwise_methods.comparative.mixed_model.penalty import Penalty
from traitwise_methods.comparative.mixed_model.posterior import ROOT_SPREAD, Posterior, Sampling


def random_covariances(rng, size):
    roots = rng.normal(size=(3, size, size + 1))
    return roots @ roots.mT / size + 0.05 * np.eye(size)


@attrs.frozen
class Case:
    layout: Layout
    shared: np.ndarray
    species: np.ndarray
    values: np.ndarray
    measured: np.ndarray
    covariances: np.ndarray
    errors: np.ndarray

    def posterior(self):
        return Posterior(
            Sampling(self.layout, self.measured, self.errors if self.errors.any() else None),
            self.covariances,
        )

    def dense(self, covariances=None):
        rates, between, within = self.covariances if covariances is None else covariances
        same = self.species[:, None] == self.species
        return (
            np.kron(self.shared + ROOT_SPREAD, rates)
            + np.kron(same + ROOT_SPREAD, between)
            + np.kron(np.eye(len(same)), within)
        )

    def conditional(self, measured):
        dense, seen = self.dense(), measured.ravel()
        gain = np.linalg.solve(
            dense[np.ix_(seen, seen)] + np.diag(self.errors[measured]), dense[seen]
        ).T
        means = np.where(
            measured, self.values, (gain @ self.values[measured]).reshape(measured.shape)
        )
        return means, (dense - gain @ dense[seen]) * np.outer(~seen, ~seen)

    def likelihood(self, covariances):
        seen = self.measured.ravel()
        dense = self.dense(covariances)[np.ix_(seen, seen)] + np.diag(self.errors[self.measured])
        return stats.multivariate_normal(cov=dense).logpdf(self.values[self.measured])


@st.composite
def cases(draw):
    tree = draw(trees(max_tips=7, zero_tips=True).filter(lambda tree: tree.height > 0))
    rng, size = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 4))
    names = [*tree.tip_names, *["unplaced"] * draw(st.integers(0, 1))]
    species = np.append(
        np.arange(len(names)), rng.integers(len(names), size=draw(st.integers(0, 8)))
    )
    species.sort()
    shared = np.eye(len(names))
    shared[: tree.n_tips, : tree.n_tips] = covariance(tree) / tree.depths[tree.tips].mean()
    measured = rng.random((len(species), size)) < draw(st.floats(0.2, 1))
    measured[0, 0] = True
    covariances = random_covariances(rng, size)
    covariances[:2] *= np.array(draw(st.sampled_from([(1, 1), (1, 0), (0, 1)])))[:, None, None]
    layout = Layout.on_tree(tree, names, species, len(names))
    values = rng.normal(size=measured.shape) * measured
    errors = rng.random(measured.shape) * draw(st.booleans())
    shared = shared[np.ix_(species, species)]
    return Case(layout, shared, species, values, measured, covariances, errors)


@given(cases())
def test_means_variances_and_likelihood(case):
    means, errors = case.conditional(case.measured)
    posterior = case.posterior()
    assert np.allclose(posterior.fill(case.values)[0], means, atol=1e-7)
    rows = np.arange(len(means))
    assert np.allclose(posterior.variances(rows).ravel(), np.diag(errors), atol=1e-7)
    assert posterior.likelihood(case.values)[0] == pytest.approx(case.likelihood(case.covariances))


@given(cases())
def test_gradient(case):
    step = 1e-6 * random_covariances(np.random.default_rng(0), case.values.shape[1])
    step *= case.covariances.any(axis=(1, 2))[:, None, None]
    change = case.likelihood(case.covariances + step) - case.likelihood(case.covariances - step)
    slopes = case.posterior().likelihood(case.values)[1]
    assert np.vdot(slopes, step) == pytest.approx(change, rel=1e-3, abs=1e-9)


@given(cases(), st.booleans())
def test_leaving_out_equals_conditioning_on_less(case, together):
    posterior, rows = case.posterior(), np.arange(len(case.values))
    shown = case.measured & (np.random.default_rng(0).random(case.measured.shape) < 0.5)
    found = posterior.leave_out(case.values, posterior.fill(case.values)[1], rows, shown, together)
    for row in rows:
        hidden = case.species == case.species[row] if together else rows == row
        means, errors = case.conditional(np.where(hidden[:, None], shown, case.measured))
        assert np.allclose(found.values[row], means[row], atol=1e-5)
        assert np.allclose(
            found.variances[row], np.diag(errors).reshape(means.shape)[row], 1e-4, 1e-6
        )


@given(cases())
def test_cell_precisions_are_the_inverse_covariances_diagonal(case):
    seen = case.measured.ravel()
    inverse = np.linalg.inv(case.dense()[np.ix_(seen, seen)] + np.diag(case.errors[case.measured]))
    found = case.posterior().cell_precisions(np.arange(len(case.values)))
    assert np.allclose(found[case.measured], np.diag(inverse), rtol=1e-5)


@given(cases())
def test_draws_have_the_joint_covariance(case):
    posterior, rng = case.posterior(), np.random.default_rng(0)
    drawn = np.array([posterior.draw_errors(rng).ravel() for _ in range(600)])
    expected = case.conditional(case.measured)[1]
    spreads = np.sqrt(np.diag(expected).clip(0)) + 1e-3
    assert (np.abs(drawn.T @ drawn / 600 - expected) < 0.25 * np.outer(spreads, spreads)).all()


@given(cases())
def test_gradient_of_the_penalty(case):
    penalty, rng = (
        Penalty(case.posterior().sampling, case.values, 1.0, True),
        np.random.default_rng(0),
    )
    at, step = (random_covariances(rng, case.values.shape[1])[penalty.shown] for _ in range(2))
    change = penalty(at + 1e-6 * step)[0] - penalty(at - 1e-6 * step)[0]
    assert np.vdot(penalty(at)[1], 1e-6 * step) == pytest.approx(change, rel=1e-4, abs=1e-11)
