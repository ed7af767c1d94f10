"""Categorical columns as crossed random effects.

Each level of column k adds a vector ``b ~ N(0, C_k)`` to its rows. Levels cut across the tree, so
they are solved for by conjugate gradients, each step of which is one pass of messages. A level
with many rows is in effect fixed; one with few is drawn towards zero.
"""

from collections.abc import Hashable
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, Ints
from traitwise_methods.comparative.mixed_model.fitting import Covariances
from traitwise_methods.comparative.mixed_model.posterior import (
    incidence,
    multiply_rows,
    sum_matrices,
)

#: The least and most simulated tables that measure what the data say about each level, and the
#: rows that they should have between them.
_PROBES, _PROBED_ROWS = (2, 8), 3000
#: The share of the tree's height that typically parts a species from its closest relatives.
_CLOSE = 0.1
#: C at first, and in imaginary levels, as multiples of the covariance between close relatives.
_AT_FIRST, _IMAGINARY = 0.5, 0.03
#: A column that describes whole species keeps an effect only where z² exceeds this.
_THRESHOLD = 4.0
#: Conjugate gradients stop when a step gains this little log likelihood for each effect, in a fit
#: and in a draw, or after this many steps.
_SETTLED, _SETTLED_IN_DRAWS, _MOST_STEPS = 3e-3, 1e-4, 40
#: An analysis may estimate the effects of a column with so few levels, so draws never shrink them.
_FEW_LEVELS = 12
#: With this many gaps in a column, being unknown is a level: it often marks the less studied.
_MANY_GAPS = 30


@attrs.frozen(eq=False)
class Categories:
    """The levels of a table's categorical columns, numbered through them all.

    After each column's known levels comes one for all others, which has no effect.
    """

    levels: dict[Hashable, pd.Index]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """The columns that group rows: neither one level, nor a level for nearly every row."""
        found = {}
        for name, column in table.select_dtypes(exclude="number").items():
            levels = pd.Index(column.dropna().unique()).astype(str).unique()
            if 1 < len(levels) <= max(0.8 * column.count(), 2):
                if column.isna().sum() >= _MANY_GAPS:
                    levels = levels.union([""])
                found[name] = pd.Index(sorted(levels, key=lambda level: (level.casefold(), level)))
        return cls(found)

    @property
    def column_of_level(self) -> Ints:
        return np.repeat(np.arange(len(self.levels)), [len(k) + 1 for k in self.levels.values()])

    def encode(self, table: pd.DataFrame) -> Ints:
        """Each row's level in each column. A column that the table lacks is all gaps."""
        encoded, start = np.empty((len(table), len(self.levels)), np.int64), 0
        for at, (name, known) in enumerate(self.levels.items()):
            codes, found = pd.factorize(table.get(name, pd.Series(index=table.index)))
            positions = known.get_indexer([*found.astype(str), ""]) % (len(known) + 1)
            encoded[:, at] = start + positions[codes]
            start += len(known) + 1
        return encoded


@attrs.frozen(eq=False)
class Effects:
    """What each level adds to each standardised trait.

    Attributes:
        means: Levels by traits.
        variances: Each one's posterior variance, given the others.
        covariances: Each column's C.
    """

    means: Floats
    variances: Floats
    covariances: Floats

    @classmethod
    def none(cls, categories: Categories, traits: int) -> Self:
        means = np.zeros((len(categories.column_of_level), traits))
        return cls(means, means, np.zeros((len(categories.levels), traits, traits)))


def sum_levels(by_level: Floats, levels: Ints) -> Floats:
    """Rows by traits: the sum over each row's levels."""
    total = np.zeros((len(levels), by_level.shape[1]))
    for column in levels.T:
        total += by_level.take(column, axis=0)
    return total


class EffectEquations:
    """``(Zᵀ Σ⁻¹ Z + C⁻¹) b = Zᵀ Σ⁻¹ y``, Henderson's equations for the effects given R, S and W."""

    def __init__(
        self, categories: Categories, levels: Ints, fitted: Covariances, rng: np.random.Generator
    ) -> None:
        self._levels, self._posterior, self._rng = levels, fitted.posterior, rng
        self._column = categories.column_of_level
        count, (rows, width) = len(self._column), levels.shape
        self._sum_rows = incidence(levels.ravel(), np.arange(rows).repeat(width), (count, rows))
        self._columns = [np.flatnonzero(self._column == at) for at in range(width)]
        self._sizes = np.bincount(levels.ravel(), minlength=count).astype(float)
        # A column describes species if hardly any of them has two of its levels.
        nodes = self._posterior.layout.node_of_row
        pairs = [len(pd.unique(nodes * count + own)) for own in levels.T]
        self._is_of_species = np.array(pairs) < 1.1 * np.count_nonzero(np.bincount(nodes))
        # On these axes, both W and the covariance between close relatives are diagonal.
        rates, between, within = fitted.current
        self._usual = _CLOSE * rates + between + within
        root = np.linalg.cholesky(within)
        whiten = np.linalg.inv(root)
        self._axes = root @ np.linalg.eigh(whiten @ self._usual @ whiten.T)[1]
        self._information = self._level_information()

    def _level_information(self) -> Floats:
        """About each level's own block of Zᵀ Σ⁻¹ Z.

        It would be its rows' precisions, were species' means known. That is scaled, along each
        axis, to the variance of Zᵀ Σ⁻¹ y over simulated tables.
        """
        posterior, axes, (rows, width) = self._posterior, self._axes, self._levels.shape
        patterns = posterior.sampling.pattern_of_row.repeat(width)
        shape = len(self._column), len(posterior.row_precisions)
        patterns_in = incidence(self._levels.ravel(), patterns, shape)
        blocks = axes.T @ sum_matrices(patterns_in, posterior.row_precisions) @ axes
        probes = int(np.clip(_PROBED_ROWS // rows, *_PROBES))
        scores = [self._scores(posterior.simulate(self._rng)) @ axes for _ in range(probes)]
        squares = np.mean(np.square(scores), axis=0)
        for own in self._columns:
            blocks[own[-1]] = 0
            most = np.einsum("cii->ci", blocks[own])
            # The part that all levels share goes into the root's state.
            apart = (most * (1 - most / most.sum(axis=0).clip(1e-300))).sum(axis=0)
            roots = np.sqrt(np.clip(squares[own].sum(axis=0) / apart.clip(1e-12), 1e-9, 1))
            blocks[own] *= np.outer(roots, roots)
        return np.asarray(np.linalg.inv(axes).T @ blocks @ np.linalg.inv(axes))

    def refit(self, effects: Effects, values: Floats) -> Effects:
        """Better effects and covariances."""
        covariances, scores = effects.covariances, self._scores(values)
        if not covariances.any():
            covariances = np.tile(_AT_FIRST * self._usual, (len(covariances), 1, 1))
        means = self._solve(scores, covariances, self._uncentred(effects.means))
        spreads, revised = self._spreads(covariances), np.empty_like(covariances)
        for at, own in enumerate(self._columns):
            revise = self._revise_by_axis if self._is_of_species[at] else self._revise
            revised[at] = revise(means[own], covariances[at] - spreads[own], covariances[at])
        means = self._solve(scores, revised, means)
        precisions = self._information + np.linalg.inv(revised)[self._column]
        return Effects(self._centred(means), 1 / np.einsum("cii->ci", precisions), revised)

    def draw(self, effects: Effects, values: Floats) -> Floats:
        """Effects from their posterior: the solution with both data and prior perturbed."""
        is_few = np.array([len(own) <= _FEW_LEVELS + 1 for own in self._columns])
        covariances = effects.covariances + is_few[:, None, None] * np.eye(values.shape[1])
        roots = np.linalg.cholesky(np.linalg.inv(covariances))
        scores = self._scores(values + self._posterior.simulate(self._rng))
        scores += multiply_rows(roots, self._column, self._rng.standard_normal(scores.shape))
        start = self._uncentred(effects.means)
        return self._centred(self._solve(scores, covariances, start, _SETTLED_IN_DRAWS))

    def _revise(self, means: Floats, explained: Floats, covariance: Floats) -> Floats:
        """One column's C: its effects' squares over their degrees of freedom (Wood and Fasiolo).

        ``explained`` is how much the data have taken off each level's variance. A few imaginary
        levels keep C invertible, since most columns have fewer levels than the table has traits.
        """
        root, size = np.linalg.cholesky(covariance), len(covariance)
        whiten, imaginary = np.linalg.inv(root), 1 + size / 5
        freedom = whiten @ explained.sum(axis=0) @ whiten.T + imaginary * np.eye(size)
        amounts, axes = np.linalg.eigh(freedom)
        scaling = root @ (axes / np.sqrt(amounts)) @ axes.T @ whiten
        squares = means.T @ means + imaginary * _IMAGINARY * self._usual
        revised: Floats = scaling @ squares @ scaling.T
        return revised

    def _revise_by_axis(self, means: Floats, explained: Floats, covariance: Floats) -> Floats:
        """The same for a column such as diet, one axis at a time and only on strong evidence.

        Its levels rest on few independent species, and the tree already explains much the same.
        """
        onto = np.linalg.inv(self._axes)
        gained, prior, usual = (
            np.diag(onto @ part @ onto.T) for part in (explained.sum(0), covariance, self._usual)
        )
        squares = np.square(means @ onto.T).sum(axis=0) + 3e-6 * usual
        sizes = squares / (_THRESHOLD * (gained / prior).clip(0) + 1e-3)
        revised: Floats = (self._axes * sizes) @ self._axes.T
        return revised

    def _scores(self, values: Floats) -> Floats:
        """``Zᵀ Σ⁻¹ y``, where Z includes `_centred`."""
        scores: Floats = self._sum_rows @ self._posterior.solve(values)[1]
        for own in self._columns:
            known, sizes = own[:-1], self._sizes[own[:-1]]
            scores[known] -= np.outer(sizes / sizes.sum(), scores[known].sum(axis=0))
            scores[own[-1]] = 0
        return scores

    def _centred(self, effects: Floats) -> Floats:
        """Effects as departures from the average row's, which is what an unknown level gets."""
        centred = np.zeros_like(effects)
        for own in self._columns:
            known, sizes = own[:-1], self._sizes[own[:-1]]
            centred[known] = effects[known] - sizes @ effects[known] / sizes.sum()
        return centred

    def _uncentred(self, effects: Floats) -> Floats:
        """The effects of least size that `_centred` turns into these."""
        found = np.zeros_like(effects)
        for own in self._columns:
            found[own[:-1]] = effects[own[:-1]] - effects[own[:-1]].mean(axis=0)
        return found

    def _spreads(self, covariances: Floats) -> Floats:
        return np.linalg.inv(self._information + np.linalg.inv(covariances)[self._column])

    def _solve(
        self, scores: Floats, covariances: Floats, start: Floats, settled: float = _SETTLED
    ) -> Floats:
        """Conjugate gradients, preconditioned by each level's own block."""
        priors = np.asarray(np.linalg.inv(covariances), np.float64)
        spreads = self._spreads(covariances)

        def left_side(effects: Floats) -> Floats:
            from_data = self._scores(sum_levels(self._centred(effects), self._levels))
            return from_data + multiply_rows(priors, self._column, effects)

        found, residual = start.copy(), scores - left_side(start)
        direction, last_size = np.zeros_like(start), 1.0
        for _ in range(_MOST_STEPS):
            preconditioned = multiply_rows(spreads, np.arange(len(spreads)), residual)
            if not (size := float(np.vdot(residual, preconditioned))) > 1e-12:
                break
            direction = preconditioned + size / last_size * direction
            image = left_side(direction)
            step = size / np.vdot(direction, image)
            found += step * direction
            residual -= step * image
            if step * size < 2 * settled * found.size:
                break
            last_size = size
        return found
