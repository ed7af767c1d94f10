"""Gaps in traits, under normal groups that share a covariance."""

from collections.abc import Iterator

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.subspaces import principal_directions
from traitwise_methods.morphometrics.tempering import posteriors

_MOST_PASSES = 60
_CELLS_AT_ONCE = 2**22
_DRAWS = 32
#: Below this F ratio the groups' means are too much noise: fills drawn towards them would flatter
#: the inner loop, and so inflate the posteriors.
_LEAST_SEPARATION = 5
#: Few rows that are nearly complete can be fitted exactly, and their fills then set the groups
#: perfectly apart. So the covariance gets this many spherical rows for each gap in an average row.
_ROWS_PER_GAP = 8


def by_gaps(gaps: Bools) -> Iterator[tuple[Ints, Bools]]:
    """The rows that have the same gaps, and the columns that they have kept."""
    patterns, which, counts = np.unique(gaps, axis=0, return_inverse=True, return_counts=True)
    return zip(
        np.split(which.argsort(kind="stable"), counts.cumsum()[:-1]), ~patterns, strict=False
    )


@attrs.frozen(eq=False)
class NormalGroups:
    """Standard scores as normal groups, or as one if the groups are not clearly apart.

    Attributes:
        groups: Each training row's.
        filled: The training rows, with gaps at their expected values.
        precision: The inverse of the covariance within groups.
    """

    groups: Ints
    filled: Floats
    means: Floats
    precision: Floats

    @classmethod
    def fit(cls, scores: Floats, groups: Ints) -> "NormalGroups":
        pooled = cls._by_em(scores, np.zeros_like(groups), np.nan_to_num(scores))
        _, groups = np.unique(groups, return_inverse=True)
        if _separation(pooled.filled, groups) < _LEAST_SEPARATION:
            return pooled
        return cls._by_em(scores, groups, pooled.filled)

    @classmethod
    def _by_em(cls, scores: Floats, groups: Ints, filled: Floats) -> "NormalGroups":
        rows, width = scores.shape
        prior, doubt = 0.1 + width**2 / (10 * rows), np.zeros((width, width))
        added = _ROWS_PER_GAP * np.isnan(scores).sum() / rows
        for _ in range(_MOST_PASSES):
            means, previous = group_means(filled, groups), filled
            residuals = filled - means[groups]
            scatter = residuals.T @ residuals + doubt + prior * np.eye(width)
            freedom = rows - len(means) + prior
            # The largest axis is usually size, and would swamp the rest.
            lesser = np.linalg.eigvalsh(scatter)[: max(width - 1, 1)]
            sphere = lesser.mean() / freedom * np.eye(width)
            precision = np.linalg.inv((scatter + added * sphere) / (freedom + added))
            filled, doubt = _expected(scores, means[groups], precision)
            if np.abs(filled - previous).max() < 0.002:
                break
        return cls(groups, filled, means, precision)

    def completed(self, scores: Floats) -> Floats:
        """The training rows. Fills get an error, or would make the groups look too tight."""
        filled = self.filled.copy()
        # Dealt by rank, so that the order of the rows does not matter.
        ranks = np.lexsort(np.nan_to_num(scores).round(9).T).argsort()
        normals = np.random.default_rng(0).normal(size=scores.shape)[ranks]
        for rows, kept in by_gaps(np.isnan(scores)):
            filled[rows] += self._errors(normals[rows], kept)
        return filled

    def possible(self, scores: Floats) -> Floats:
        """Rows × draws × traits for rows of unknown group, drawn from each as it is likely."""
        half = np.random.default_rng(0).normal(size=(_DRAWS // 2, len(self.precision)))
        half /= np.sqrt((half**2).mean(axis=0))
        normals = np.stack([half, -half], axis=1).reshape(_DRAWS, -1)
        means, priors = self.means, np.bincount(self.groups) / len(self.groups)
        draws = np.repeat(scores[:, None], _DRAWS, axis=1)
        for rows, kept in by_gaps(np.isnan(scores)):
            slopes = -np.linalg.solve(
                self.precision[~kept][:, ~kept], self.precision[~kept][:, kept]
            )
            marginal = self.precision[kept][:, kept] + self.precision[kept][:, ~kept] @ slopes
            seen = scores[rows][:, kept]
            pulls = means[:, kept] @ marginal
            evidence = seen @ pulls.T - (pulls * means[:, kept]).sum(axis=1) / 2
            shares = posteriors(evidence, priors).cumsum(axis=1)
            dealt = np.array([s.searchsorted((np.arange(_DRAWS) + 0.5) / _DRAWS) for s in shares])
            intercepts = means[:, ~kept] - means[:, kept] @ slopes.T
            lost = intercepts[dealt] + (seen @ slopes.T)[:, None]
            draws[np.ix_(rows, np.arange(_DRAWS), ~kept)] = lost
            draws[rows] += self._errors(normals, kept)
        return draws

    def _errors(self, normals: Floats, kept: Bools) -> Floats:
        """Standard normal rows as errors of the expected values; zero where nothing is missing."""
        errors = np.zeros_like(normals)
        root = np.linalg.cholesky(self.precision[~kept][:, ~kept])
        errors[:, ~kept] = np.linalg.solve(root.T, normals[:, ~kept].T).T
        return errors


def _separation(values: Floats, groups: Ints) -> float:
    """The variance between groups over that within, averaged over whitened directions."""
    centred = values - values.mean(axis=0)
    axes, squares = principal_directions(centred)
    between = (group_means(centred @ axes, groups)[groups] ** 2).sum(axis=0) / squares
    count, within = groups.max() + 1, (1 - between).sum()
    return float(between.sum() * (len(groups) - count) / max(within * (count - 1), 1e-12))


def _expected(scores: Floats, means: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Gaps at their conditional means, and the sum of their conditional covariances."""
    gaps, width = np.isnan(scores), len(precision)
    offsets, doubt = np.nan_to_num(scores - means), np.zeros(width * width)
    pulls, counts = offsets @ precision, gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _CELLS_AT_ONCE):
            lost = np.nonzero(gaps[rows])[1].reshape(-1, count)
            cells = lost[:, :, None] * width + lost[:, None]
            covariances = np.linalg.inv(precision.ravel()[cells])
            places = rows[:, None], lost
            offsets[places] = -np.einsum("nij,nj->ni", covariances, pulls[places])
            doubt += np.bincount(cells.ravel(), covariances.ravel(), len(doubt))
    return offsets + means, doubt.reshape(width, width)
