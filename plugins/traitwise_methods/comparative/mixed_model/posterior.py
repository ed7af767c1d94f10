"""The model's posterior, given its covariances and a table's pattern of gaps."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from traitwise import Bools, Floats, Ints, phylo
from traitwise_methods.comparative.mixed_model import kernels
from traitwise_methods.comparative.mixed_model.layout import Layout

#: The root's prior variance, as a multiple of R + S: in effect flat.
ROOT_SPREAD = 100.0


class Sampling:
    """Which cells are measured, how well, and where their rows hang.

    Attributes:
        patterns: The distinct rows of error variances: 0 for an exact value, infinite for a gap.
        rows_at: Nodes by rows: 1 where the row hangs.
        patterns_at: Nodes by patterns: how many rows of that pattern hang there.
    """

    def __init__(self, layout: Layout, measured: Bools, errors: Floats | None = None) -> None:
        self.layout, self.measured, self.errors = layout, measured, errors
        variances = np.where(measured, 0.0 if errors is None else errors, np.inf)
        # Rows compare quickest as single strings of bytes.
        keys = np.ascontiguousarray(np.packbits(measured, axis=1) if errors is None else variances)
        _, first, self.pattern_of_row = np.unique(
            keys.view(f"V{keys[0].nbytes}")[:, 0], return_index=True, return_inverse=True
        )
        self.patterns, self.pattern_counts = variances[first], np.bincount(self.pattern_of_row)
        rows, nodes = len(measured), len(layout.parents)
        self.rows_at = incidence(layout.node_of_row, np.arange(rows), (nodes, rows))
        self.patterns_at = incidence(layout.node_of_row, self.pattern_of_row, (nodes, len(first)))


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each pair occurs. As a factor, it sums the columns' values for each row."""
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def sum_matrices(weights: Any, matrices: Floats) -> Floats:
    """For each row of some weights, dense or sparse, the weighted sum of a stack of matrices."""
    sums: Floats = weights @ matrices.reshape(len(matrices), -1)
    return sums.reshape(*sums.shape[:-1], *matrices.shape[1:])


def multiply_rows(matrices: Floats, which: Ints, rows: Floats) -> Floats:
    """``matrices[which[i]] @ rows[i]`` for every row."""
    products = np.empty(rows.shape)
    kernels.multiply_rows(matrices, which, np.ascontiguousarray(rows), products)
    return products


def _pass_up(parents: Ints, noise: Floats, precisions: Floats) -> Floats:
    log_determinants, column = np.empty(len(parents)), np.empty(noise.shape[1])
    kernels.pass_precisions_up(parents, noise, precisions, column, log_determinants)
    return log_determinants


def pattern_precisions(within: Floats, patterns: Floats) -> tuple[Floats, Floats]:
    """By pattern: the inverse of W plus the errors, 0 for gaps, and its log determinant."""
    precisions = np.tile(np.linalg.inv(within), (len(patterns), 1, 1))
    # Each pattern is a root of its own, whose branch adds the errors.
    changes = _pass_up(np.full(len(patterns), -1), patterns, precisions)
    measured = patterns < np.inf
    precisions *= measured[:, None] & measured[:, :, None]
    return precisions, changes + np.linalg.slogdet(within)[1]


class LeftOut(NamedTuple):
    """Rows as predicted with some of their cells hidden: values, variances and species' means."""

    values: Floats
    variances: Floats
    species: Floats


class Posterior:
    """Conditions on the measured cells of centred traits. ``covariances`` stacks R, S and W.

    Attributes:
        from_basis: Turns a node's state into traits; ``to_basis`` is its inverse, transposed.
        multiples: Those of R, and of S, that each node's branch adds.
        noise: Nodes by coordinates: the variance that each branch adds.
        row_precisions: By pattern, the precision P of a row given its species' state.
        basis_precisions: Each P times ``from_basis``.
        messages: Each node's J; see `kernels`.
    """

    def __init__(self, sampling: Sampling, covariances: Floats) -> None:
        self.sampling, self.layout = sampling, sampling.layout
        rates, species, self.within = covariances
        # In this basis R and S are both diagonal, so each branch's noise is too.
        root = np.linalg.cholesky(rates + species if covariances[:2].any() else self.within)
        whiten = np.linalg.inv(root)
        inherited, axes = np.linalg.eigh(whiten @ rates @ whiten.T)
        self.to_basis, self.from_basis = whiten.T @ axes, root @ axes
        self.multiples = np.array([self.layout.lengths, self.layout.is_species])
        self.multiples[:, 0] = ROOT_SPREAD
        self.noise = self.multiples.T @ np.clip([inherited, (1 - inherited) * species.any()], 0, 1)
        self.noise[0] = ROOT_SPREAD

        self.row_precisions, row_terms = pattern_precisions(self.within, sampling.patterns)
        self.basis_precisions = self.row_precisions @ self.from_basis
        by_pattern = self.from_basis.T @ self.basis_precisions
        self.messages = sum_matrices(sampling.patterns_at, by_pattern)
        node_terms = _pass_up(self.layout.parents, self.noise, self.messages)
        self.log_determinant = float(node_terms.sum() + sampling.pattern_counts @ row_terms)
        if not covariances[:2].any():
            # The root's prior then borrows the shape of W, which the gradient takes as fixed.
            self.log_determinant -= np.linalg.slogdet(self.within)[1]

    def _weigh(self, rows: Floats) -> Floats:
        return multiply_rows(self.row_precisions, self.sampling.pattern_of_row, rows)

    def _pass_means(self, values: Floats) -> tuple[Floats, Floats]:
        pulls = self.sampling.rows_at @ self._weigh(values) @ self.from_basis
        means, space = np.empty_like(pulls), np.empty(len(self.within))
        kernels.pass_means(self.layout.parents, self.noise, self.messages, pulls, means, space)
        return means @ self.from_basis.T, pulls

    def at_nodes(self, values: Floats) -> tuple[Floats, Floats]:
        """The posterior mean and variance of every trait at every node."""
        variances = (self.from_basis @ self.covariances * self.from_basis).sum(axis=2)
        return self._pass_means(values)[0], variances.clip(0)

    def solve(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's species mean, ``Σ⁻¹y`` by cell, and each branch's pull. Gaps hold 0."""
        means, pulls = self._pass_means(values)
        species = means.take(self.layout.node_of_row, axis=0)
        return species, self._weigh(values - species), pulls

    def fill(self, values: Floats) -> tuple[Floats, Floats]:
        """The table with each gap at its expectation, and each row's species mean."""
        species, weighted, _ = self.solve(values)
        return np.where(self.sampling.measured, values, species + weighted @ self.within), species

    @cached_property
    def _second_moments(self) -> tuple[Floats, Floats]:
        covariances, spreads = np.empty((2, *self.messages.shape))
        covariances[-1] = 0
        parents, space = self.layout.parents, np.empty_like(self.within)
        kernels.pass_covariances_down(
            parents, self.noise, self.messages, covariances, spreads, space
        )
        return covariances, spreads

    @property
    def covariances(self) -> Floats:
        """Each node's posterior covariance, in the basis."""
        return self._second_moments[0]

    def variances(self, rows: Ints) -> Floats:
        """The predictive variance of each cell in some rows; 0 if it is measured."""
        patterns, which = np.unique(self.sampling.pattern_of_row[rows], return_inverse=True)
        # A gap's error is ``(I − W P)`` times its species' error, plus a part of its own.
        loadings = np.eye(len(self.within)) - self.within @ self.row_precisions[patterns]
        gaps, nodes = ~self.sampling.measured[rows], self.layout.node_of_row[rows]
        found: Floats = (loadings * self.within).sum(axis=2)[which] * gaps
        loadings = loadings @ self.from_basis
        kernels.quadratic_forms(loadings, which, self.covariances, nodes, gaps, found)
        return np.maximum(found, 0)

    def cell_precisions(self, rows: Ints) -> Floats:
        """The diagonal of Σ⁻¹ in some rows: each measured cell's precision, given all others."""
        which, measured = self.sampling.pattern_of_row[rows], self.sampling.measured[rows]
        found: Floats = -np.einsum("cii->ci", self.row_precisions)[which]
        nodes = self.layout.node_of_row
        kernels.quadratic_forms(
            self.basis_precisions, which, self.covariances, nodes[rows], measured, found
        )
        return -found

    def likelihood(self, values: Floats) -> tuple[float, Floats]:
        """The log likelihood, and twice its gradient with respect to R, S and W."""
        _, weighted, pulls = self.solve(values)
        slopes = (self.multiples[:, None] * pulls.T) @ pulls
        found = [*self.to_basis @ slopes @ self.to_basis.T, weighted.T @ weighted]
        constant = self.sampling.measured.sum() * np.log(2 * np.pi)
        value = -(constant + self.log_determinant + np.vdot(weighted, values)) / 2
        return value, np.array(found) - self._traces

    @cached_property
    def _traces(self) -> Floats:
        """What the products in the gradient would be on average, were the covariances true."""
        sampling, size = self.sampling, len(self.within)
        covariances, spreads = self._second_moments
        branches = sum_matrices(self.multiples, spreads)
        by_pattern = sum_matrices(sampling.patterns_at.T, covariances)
        # Each P is symmetric, so stacking the patterns' rows sums P V P over them.
        halves = self.from_basis @ by_pattern @ self.basis_precisions.mT
        absorbed = self.row_precisions.reshape(-1, size).T @ halves.reshape(-1, size)
        within = sum_matrices(sampling.pattern_counts, self.row_precisions) - absorbed
        return np.array([*self.to_basis @ branches @ self.to_basis.T, within])

    def leave_out(
        self, values: Floats, species: Floats, rows: Ints, shown: Bools, together: bool
    ) -> LeftOut:
        """Predict some rows from only their ``shown`` cells and all other rows, without a refit.

        ``species`` is as `fill` gives it. The rows are hidden one at a time or, if ``together``, a
        species at a time; the rows of a species must then be adjacent.
        """
        nodes, each = self.layout.node_of_row[rows], np.arange(len(rows))
        is_first = np.append(True, (np.diff(nodes) != 0) | (not together))
        units, starts = is_first.cumsum() - 1, np.append(each[is_first], len(rows))
        values, means = values[rows], species[rows[is_first]]
        covariances = self.from_basis @ self.covariances[nodes[is_first]] @ self.from_basis.T
        precisions = self.row_precisions[self.sampling.pattern_of_row[rows]]
        hidden, space = self.sampling.measured[rows] & ~shown, np.empty((2, len(self.within)))
        kernels.hide_cells(starts, values, hidden, precisions, means, covariances, space)

        means = means[units]
        own = multiply_rows(precisions, each, (values - means) * shown) @ self.within
        loadings = np.eye(len(self.within)) - self.within @ precisions
        variances = np.einsum("cij,ij->ci", loadings, self.within) * ~shown
        kernels.quadratic_forms(loadings, each, covariances, units, ~shown, variances)
        return LeftOut(np.where(shown, values, means + own), variances.clip(0), means)

    def simulate(self, rng: np.random.Generator) -> Floats:
        """A whole table from the model, gaps and all."""
        states = rng.standard_normal(self.noise.shape) * np.sqrt(self.noise)
        phylo.accumulate_down(self.layout.parents, states)
        shape, errors = self.sampling.measured.shape, self.sampling.errors
        table: Floats = rng.standard_normal(shape) @ np.linalg.cholesky(self.within).T
        if errors is not None:
            table += rng.standard_normal(shape) * np.sqrt(errors) * self.sampling.measured
        table += (states @ self.from_basis.T)[self.layout.node_of_row]
        return table

    def draw_errors(self, rng: np.random.Generator) -> Floats:
        """A joint draw of the gaps' errors: a simulated table less its own prediction."""
        table = self.simulate(rng)
        return table - self.fill(table)[0]
