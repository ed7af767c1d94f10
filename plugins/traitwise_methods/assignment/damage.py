"""What a specimen with missing landmarks might have been, judged by the references.

A spline's fill looks as certain as a measurement. Here each reference is given the same damage and
restored from the others, and its error is one of the ways in which the specimen might differ.
"""

import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.morphometrics.subspaces import principal_directions
from traitwise_methods.morphometrics.superimposition import (
    align,
    centroid_sizes,
    tangent,
    unit_sized,
)

_MOST_REFERENCES, _MOST_DRAWS = 400, 64
#: Penalties to try, as shares of the largest sum of squares.
_RIDGES = np.geomspace(1e-4, 10, 8)


def remains(references: Floats, values: Floats, kept: Bools) -> tuple[Floats, Floats]:
    """Two sets of shape variables, superimposed again on only some landmarks, at their size."""
    shapes = np.concatenate([references, values])
    shapes = shapes.reshape(len(shapes), len(kept), -1)[:, kept]
    mean = shapes[: len(references)].mean(axis=0)
    pole = unit_sized(mean)
    rows = tangent(align(shapes, pole), pole).reshape(len(shapes), -1) * centroid_sizes(mean)
    return rows[: len(references)], rows[len(references) :]


def possible_shapes(references: Floats, values: Floats, kept: Bools) -> Floats:
    """Specimens × draws × variables, by ridge regression on the landmarks that they have kept."""
    references = _thinned(references, _MOST_REFERENCES)
    known, new = remains(references, values, kept)
    known, new = known - known.mean(axis=0), new - known.mean(axis=0)
    columns, mean = np.repeat(kept, references.shape[1] // len(kept)), references.mean(axis=0)
    # What is still there needs no predicting.
    unseen = references - mean
    unseen[:, columns] -= known
    axes, squares = principal_directions(known)
    scores = known @ axes
    products = scores.T @ unseen

    def fit(ridge: float) -> tuple[Floats, Floats]:
        weights = 1 / (squares + ridge * squares.max(initial=0))
        leverages = 1 / len(scores) + scores**2 @ weights
        slopes = weights[:, None] * products
        return slopes, (unseen - scores @ slopes) / np.maximum(1 - leverages, 1e-9)[:, None]

    slopes, errors = min(map(fit, _RIDGES), key=lambda tried: np.sum(tried[1] ** 2))
    expected = mean + new @ axes @ slopes
    expected[:, columns] += new
    errors = _thinned(errors, _MOST_DRAWS)
    return np.asarray(expected[:, None] + errors - errors.mean(axis=0))


def _thinned(rows: Floats, most: int) -> Floats:
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int), axis=0)
