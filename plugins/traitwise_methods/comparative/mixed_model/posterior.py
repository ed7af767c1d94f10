"""The model's posterior, given its covariances and a table's pattern of gaps."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from traitwise import Bools, Floats, Ints, phylo
from traitwise_methods.comparative.mixed_model import kernels
from traitwise_methods.comparative.mixed_model.layout import Layout

#: The root's prior variance, as a multiple of R + S: in effect flat.
ROOT_SPREAD = 100.0


class Design:
    """Which cells are measured and where their rows hang, grouped by pattern of gaps."""

    def __init__(self, layout: Layout, measured: Bools) -> None:
        self.layout, self.measured = layout, measured
        self.patterns, self.pattern_of_row = distinct_rows(measured)
        rows, nodes = len(measured), len(layout.parents)
        ones = np.ones(rows)
        self.rows_at = sparse.csr_array(
            (ones, (layout.node_of_row, np.arange(rows))), (nodes, rows)
        )
        self.patterns_at = sparse.csr_array(
            (ones, (layout.node_of_row, self.pattern_of_row)), (nodes, len(self.patterns))
        )
        self.pattern_counts = np.bincount(self.pattern_of_row)


def distinct_rows(mask: Bools) -> tuple[Bools, Ints]:
    """The distinct rows of a mask, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return mask[first], which


def pattern_precisions(within: Floats, patterns: Bools) -> tuple[Floats, Floats]:
    """The inverse of W's measured block, padded with zeros, and its log determinant, by pattern."""
    precisions = np.tile(np.linalg.inv(within), (len(patterns), 1, 1))
    dropped = np.where(patterns, 0, np.inf)
    changes = kernels.pass_precisions_up(np.full(len(patterns), -1), dropped, precisions)
    precisions *= patterns[:, None] & patterns[:, :, None]
    return precisions, changes + np.linalg.slogdet(within)[1]


class LeftOut(NamedTuple):
    """Rows as predicted with some of their cells hidden: values, variances and species' means."""

    values: Floats
    variances: Floats
    species: Floats


class Posterior:
    """Conditions on the measured cells of centred traits. ``covariances`` stacks R, S and W."""

    def __init__(self, design: Design, covariances: Floats) -> None:
        self.design, self.layout = design, design.layout
        rates, species, self.within = covariances
        size = len(rates)
        # In this basis R and S are both diagonal, so each branch's noise is too.
        between = rates + species if rates.any() or species.any() else self.within
        _, self.to_basis = linalg.eigh(rates, between, check_finite=False)
        self.from_basis = between @ self.to_basis
        shares = np.einsum("ik,cij,jk->ck", self.to_basis, covariances[:2], self.to_basis)
        self.multiples = np.array([self.layout.lengths, self.layout.is_species])
        self.multiples[:, 0] = ROOT_SPREAD
        self.noise = self.multiples.T @ shares.clip(0)
        if between is self.within:
            self.noise[0] = ROOT_SPREAD

        self.row_precisions, row_terms = pattern_precisions(self.within, design.patterns)
        in_basis = self.from_basis.T @ self.row_precisions @ self.from_basis
        own = design.patterns_at @ in_basis.reshape(-1, size * size)
        self.messages = own.reshape(-1, size, size)
        node_terms = kernels.pass_precisions_up(self.layout.parents, self.noise, self.messages)
        self.log_determinant = float(node_terms.sum() + design.pattern_counts @ row_terms)

    def _weigh(self, rows: Floats) -> Floats:
        return kernels.multiply_rows(self.row_precisions, self.design.pattern_of_row, rows)

    def _pass_means(self, values: Floats) -> tuple[Floats, Floats]:
        pulls = self.design.rows_at @ self._weigh(values) @ self.from_basis
        means = np.empty_like(pulls)
        kernels.pass_means(self.layout.parents, self.noise, self.messages, pulls, means)
        return means @ self.from_basis.T, pulls

    def at_nodes(self, values: Floats) -> tuple[Floats, Floats]:
        """The posterior mean and variance of every trait at every node."""
        variances = (self.from_basis @ self.covariances * self.from_basis).sum(axis=2)
        return self._pass_means(values)[0], variances.clip(0)

    def solve(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's species mean, ``Σ⁻¹y`` by cell, and each branch's pull. Gaps hold 0."""
        means, pulls = self._pass_means(values)
        species = means[self.layout.node_of_row]
        return species, self._weigh(values - species), pulls

    def fill(self, values: Floats) -> tuple[Floats, Floats]:
        """The table with each gap at its expectation, and each row's species mean."""
        species, weighted, _ = self.solve(values)
        return np.where(self.design.measured, values, species + weighted @ self.within), species

    @cached_property
    def _second_moments(self) -> tuple[Floats, Floats]:
        covariances, spreads = np.empty_like(self.messages), np.empty_like(self.messages)
        parents = self.layout.parents
        kernels.pass_covariances_down(parents, self.noise, self.messages, covariances, spreads)
        return covariances, spreads

    @property
    def covariances(self) -> Floats:
        """Each node's posterior covariance, in the basis."""
        return self._second_moments[0]

    def _gap_variances(
        self, precisions: Floats, which: Ints, hidden: Bools, covariances: Floats, nodes: Ints
    ) -> Floats:
        carries = np.eye(len(self.within)) - self.within @ precisions
        own = np.einsum("cij,ji->ci", carries, self.within)[which]
        shared = kernels.diagonals(carries @ self.from_basis, which, covariances, nodes, hidden)
        return np.where(hidden, own + shared, 0).clip(0)

    def variances(self, rows: Ints) -> Floats:
        """The predictive variance of each cell in some rows; 0 if it is measured."""
        patterns, which = np.unique(self.design.pattern_of_row[rows], return_inverse=True)
        precisions, nodes = self.row_precisions[patterns], self.layout.node_of_row[rows]
        hidden = ~self.design.measured[rows]
        return self._gap_variances(precisions, which, hidden, self.covariances, nodes)

    def variances_from_relatives(self, rows: Ints, traits: Ints) -> Floats:
        """For one cell in each of some rows, its variance were its whole row hidden."""
        basis, before = self.from_basis, self.covariances[self.layout.node_of_row[rows]]
        own = basis.T @ self.row_precisions[self.design.pattern_of_row[rows]] @ basis
        axes = basis[traits, :, None]
        after = np.linalg.solve(np.eye(len(basis)) - before @ own, before @ axes)
        variances: Floats = (axes * after).sum(axis=(1, 2)) + self.within[traits, traits]
        return variances

    def likelihood(self, values: Floats) -> tuple[float, Floats]:
        """The log likelihood, and twice its gradient with respect to R, S and W."""
        design, size = self.design, len(self.within)
        _, weighted, pulls = self.solve(values)
        covariances, spreads = (m.reshape(-1, size * size) for m in self._second_moments)
        slopes = (self.multiples[:, None] * pulls.T) @ pulls
        slopes -= (self.multiples @ spreads).reshape(2, size, size)
        by_pattern = (design.patterns_at.T @ covariances).reshape(-1, size, size)
        reach = self.row_precisions @ self.from_basis
        within = weighted.T @ weighted + np.tensordot(reach @ by_pattern, reach, ([0, 2], [0, 2]))
        within -= np.tensordot(design.pattern_counts, self.row_precisions, 1)
        constant = design.measured.sum() * np.log(2 * np.pi)
        value = -(constant + self.log_determinant + np.vdot(weighted, values)) / 2
        return value, np.concatenate([self.to_basis @ slopes @ self.to_basis.T, within[None]])

    def leave_out(
        self, values: Floats, species: Floats, rows: Ints, shown: Bools, together: bool
    ) -> LeftOut:
        """Predict some rows from only their ``shown`` cells and all other rows, without a refit.

        ``species`` is as `fill` gives it. The rows are hidden one at a time or, if ``together``, a
        species at a time. A row's message leaves its species' posterior and a lesser one enters.
        """
        size, basis = len(self.within), self.from_basis
        patterns, which = distinct_rows(shown)
        lesser, _ = pattern_precisions(self.within, patterns)
        full, had = self.row_precisions, self.design.pattern_of_row[rows]
        nodes = self.layout.node_of_row[rows]
        _, first, unit = np.unique(nodes if together else rows, True, True)
        gather = sparse.csr_array((np.ones(len(rows)), (unit, np.arange(len(rows)))))

        residuals = values[rows] - species[rows]
        pull = kernels.multiply_rows(lesser, which, residuals)
        pull -= kernels.multiply_rows(full, had, residuals)
        change = (basis.T @ lesser @ basis)[which] - (basis.T @ full @ basis)[had]
        change = (gather @ change.reshape(len(rows), -1)).reshape(-1, size, size)
        before = self.covariances[nodes[first]]
        after = np.linalg.solve(np.eye(size) + before @ change, before)
        shift = kernels.multiply_rows(after, np.arange(len(after)), gather @ pull @ basis)
        means = species[rows] + (shift @ basis.T)[unit]
        own = kernels.multiply_rows(lesser, which, values[rows] - means) @ self.within
        return LeftOut(means + own, self._gap_variances(lesser, which, ~shown, after, unit), means)

    def draw_errors(self, rng: np.random.Generator) -> Floats:
        """A joint draw of the gaps' errors: a simulated table less its own prediction."""
        states = rng.standard_normal(self.noise.shape) * np.sqrt(self.noise)
        phylo.accumulate_down(self.layout.parents, states)
        own = rng.standard_normal(self.design.measured.shape) @ np.linalg.cholesky(self.within).T
        table = (states @ self.from_basis.T)[self.layout.node_of_row] + own
        errors: Floats = table - self.fill(table)[0]
        return errors
