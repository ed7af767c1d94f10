"""From specimens as measured to complete, comparable variables, learning from some of them only."""

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_plugins.geometry.filling import fill_by_spline, reference_shape
from traitwise_plugins.geometry.sliding import Sliders, align_sliding, superimpose_sliding
from traitwise_plugins.geometry.superimposition import centroid_sizes, tangent

_MOST_PASSES = 60
_CELLS_AT_ONCE = 2**22
_DRAWS = 32


@attrs.frozen(eq=False)
class Variables:
    """Specimens in the frame of some training ones.

    Attributes:
        doubtful: The rows, other than training ones, in which traits were filled.
        draws: For each of those, draws × variables of what it might really be.
    """

    values: Floats
    log_sizes: Floats
    doubtful: Ints = attrs.Factory(lambda: np.empty(0, dtype=np.int64))
    draws: Floats = attrs.Factory(lambda: np.empty((0, _DRAWS, 0)))

    def after(self, count: int) -> "Variables":
        """Those after the training rows."""
        return Variables(
            self.values[count:], self.log_sizes[count:], self.doubtful - count, self.draws
        )


@attrs.frozen(eq=False)
class Landmarks:
    """Fills, superimposes and projects to the tangent space.

    Symmetry needs no other specimen, so ``pairs`` have already been used, as the data were read.
    """

    pairs: Ints
    sliders: Sliders

    def variables(self, shapes: Floats, training: Bools) -> Variables:
        """Every specimen's shape variables and log size, fitted to the training ones."""
        if np.isnan(shapes).any():
            shapes = fill_by_spline(shapes, reference_shape(shapes[training]))
        fit, references = superimpose_sliding(shapes[training], self.sliders)
        aligned = tangent(align_sliding(shapes, fit.mean, references, self.sliders), fit.mean)
        return Variables(aligned.reshape(len(shapes), -1), np.log(centroid_sizes(shapes)))


@attrs.frozen(eq=False)
class Traits:
    """Takes logarithms, standardises, and fills each gap from the specimen's other traits."""

    names: tuple[str, ...]
    logged: Bools

    def variables(self, values: Floats, training: Bools) -> Variables:
        """Every specimen's standard scores and mean log trait, fitted to the training ones."""
        values = np.log(values, out=values.copy(), where=self.logged)
        known = np.ma.masked_invalid(values[training])
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scores = (values - centre) / np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)
        to_size = spread * self.logged / max(self.logged.sum(), 1)
        gaps = np.isnan(scores)
        if not gaps.any():
            return Variables(scores, scores @ to_size)
        mean, precision = _normal_fit(scores[training])
        scores, _ = _expected(scores, mean, precision)
        doubtful = np.flatnonzero(gaps.any(axis=1) & ~training)
        draws = scores[doubtful, None] + _errors(gaps[doubtful], precision)
        return Variables(scores, scores @ to_size, doubtful, draws)


def _errors(gaps: Bools, precision: Floats) -> Floats:
    """Rows × draws × traits: errors of the conditional means, the same for the same gaps."""
    half = np.random.default_rng(0).normal(size=(_DRAWS // 2, len(precision)))
    normals = np.vstack([half, -half]) / np.sqrt((half**2).mean(axis=0))
    patterns, which = np.unique(gaps, axis=0, return_inverse=True)
    errors = np.zeros((len(patterns), *normals.shape))
    for error, lost in zip(errors, patterns, strict=True):
        root = np.linalg.cholesky(precision[lost][:, lost])
        error[:, lost] = np.linalg.solve(root.T, normals[:, lost].T).T
    return errors[which.ravel()]


def _normal_fit(scores: Floats) -> tuple[Floats, Floats]:
    """The mean and precision of standard scores with gaps, by EM with a weak prior."""
    rows, width = scores.shape
    prior = 0.1 + width**2 / (10 * rows)
    filled, doubt = np.nan_to_num(scores), np.zeros((width, width))
    for _ in range(_MOST_PASSES):
        mean, previous = filled.mean(axis=0), filled
        scatter = (filled - mean).T @ (filled - mean) + doubt + prior * np.eye(width)
        precision = np.linalg.inv(scatter / (rows + prior))
        filled, doubt = _expected(scores, mean, precision)
        if np.abs(filled - previous).max() < 0.002:
            break
    return mean, precision


def _expected(scores: Floats, mean: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Gaps at their conditional means, and the sum of their conditional covariances."""
    gaps, width = np.isnan(scores), len(mean)
    offsets, doubt = np.nan_to_num(scores - mean), np.zeros(width * width)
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
    return offsets + mean, doubt.reshape(width, width)
