"""Estimating missing landmarks, in each specimen's own frame (Gunz et al. 2009)."""

import numpy as np

from traitwise import Bools, Floats, InputError, Ints, listing
from traitwise_methods.morphometrics.splines import warp
from traitwise_methods.morphometrics.superimposition import (
    centred,
    centroid_sizes,
    rotations,
    superimpose,
)

#: A specimen this far from its own mirror image, relative to its size, is not symmetric.
_MOST_ASYMMETRY = 0.3


def missing(shapes: Floats) -> Bools:
    """Specimens by landmarks: whether any coordinate is absent."""
    return np.asarray(np.isnan(shapes).any(axis=-1))


def reference_shape(shapes: Floats) -> Floats:
    """The mean of the complete specimens or, without any, of all, aligned on what they share."""
    gaps = missing(shapes)
    if not gaps.any(axis=1).all():
        return superimpose(shapes[~gaps.any(axis=1)]).mean
    if (never := np.flatnonzero(gaps.all(axis=0))).size:
        raise InputError(f"No specimen has landmark {listing(never + 1)}; remove it from the file.")
    shared = gaps.sum(axis=0) == 0
    if shared.sum() < 3:
        raise InputError(
            "No specimen is complete, and fewer than three landmarks are on all of them; "
            "remove the most damaged specimens."
        )
    common = superimpose(shapes[:, shared]).mean
    mean: Floats = np.nanmean([_fitted(shape, shared, common) for shape in shapes], axis=0)
    return mean


def fill_by_spline(shapes: Floats, reference: Floats) -> Floats:
    """Warp a reference to each specimen's landmarks, and take the missing ones from it."""
    filled, gaps = shapes.copy(), missing(shapes)
    least = shapes.shape[2] + 1
    damaged = np.flatnonzero(gaps.any(axis=1))
    if (bare := damaged[(~gaps[damaged]).sum(axis=1) < least]).size:
        raise InputError(
            f"Specimens numbered {listing(bare + 1)} have fewer than {least} landmarks, "
            "too few to estimate the rest; remove them."
        )
    for row in damaged:
        lost = gaps[row]
        filled[row, lost] = warp(reference[lost], reference[~lost], shapes[row, ~lost])
    return filled


def fill_by_symmetry(shapes: Floats, pairs: Ints) -> Floats:
    """Take missing landmarks from the other side. Unpaired landmarks lie on the midline."""
    partner = np.arange(shapes.shape[1])
    partner[pairs] = pairs[:, ::-1]
    filled, gaps = shapes.copy(), missing(shapes)
    for row in np.flatnonzero((gaps & ~gaps[:, partner]).any(axis=1)):
        both = ~gaps[row] & ~gaps[row, partner]
        if both.sum() < shapes.shape[2]:
            continue
        mirrored, target = shapes[row, partner], shapes[row, both]
        mirrored[:, 0] *= -1
        mirrored = _fitted(mirrored, both, target)
        if np.linalg.norm(mirrored[both] - target) > _MOST_ASYMMETRY * centroid_sizes(target):
            raise InputError(
                f"Specimen number {row + 1} is far from symmetric under these landmark pairs; "
                "list every pair, and leave out only landmarks on the midline."
            )
        filled[row, gaps[row]] = mirrored[gaps[row]]
    return filled


def _fitted(shape: Floats, anchors: Bools, target: Floats) -> Floats:
    """A configuration moved, scaled and turned so that some of its landmarks meet a target."""
    shape = shape - shape[anchors].mean(axis=0)
    [turn] = rotations((shape[anchors].T @ centred(target))[None])
    scale = centroid_sizes(target) / centroid_sizes(shape[anchors])
    fitted: Floats = scale * shape @ turn + target.mean(axis=0)
    return fitted
