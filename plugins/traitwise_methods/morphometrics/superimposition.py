"""Partial generalised Procrustes analysis: unit centroid size, and never a reflection."""

import attrs
import numpy as np

from traitwise import Floats, InputError, listing

_TOLERANCE = 1e-10
_MOST_ITERATIONS = 200
#: Below this many matrices, LAPACK's loop beats whole-array arithmetic.
_FEW_MATRICES = 40
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


@attrs.frozen(eq=False)
class Superimposition:
    """Aligned specimens (not yet projected), their mean at unit size, and their original sizes."""

    aligned: Floats
    mean: Floats
    sizes: Floats


def centred(shapes: Floats) -> Floats:
    """One configuration or many, with centroids at the origin."""
    landmarks = shapes.shape[-2]
    centroids: Floats = np.full((1, landmarks), 1 / landmarks) @ shapes
    return shapes - centroids


def centroid_sizes(shapes: Floats) -> Floats:
    """The root of each configuration's summed squared distances from its centroid.

    >>> float(centroid_sizes(np.array([[0, 0], [3, 0], [3, 4], [0, 4]])))
    5.0
    """
    return _norms(centred(shapes))


def unit_sized(shapes: Floats) -> Floats:
    """Configurations centred and scaled to unit centroid size."""
    return _standardised(shapes)[0]


def rotations(products: Floats) -> Floats:
    """For each product XᵀY of centred configurations, the rotation R that brings XR nearest Y."""
    if products.shape[-1] == 2:
        (xx, xy), (yx, yy) = products.transpose(1, 2, 0)
        angles = np.arctan2(xy - yx, xx + yy)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    return _by_svd(products) if len(products) < _FEW_MATRICES else _by_cofactors(products)


def align(shapes: Floats, mean: Floats) -> Floats:
    """Specimens centred, scaled to unit size and rotated to a centred mean."""
    unit = unit_sized(shapes)
    return unit @ rotations(unit.transpose(0, 2, 1) @ mean)


def superimpose(shapes: Floats, start: Floats | None = None) -> Superimposition:
    """Align specimens to their own mean, iterating to convergence.

    The mean lies along its principal axes, so that nothing depends on how the specimens were
    turned. Given a ``start`` near the mean, it converges sooner and keeps that orientation.
    """
    unit, sizes = _standardised(shapes)
    count, landmarks, dimensions = unit.shape
    # With one row per specimen and axis, each step of the iteration is a single matrix product.
    rows = unit.transpose(0, 2, 1).reshape(-1, landmarks)
    mean = unit[0] if start is None else start
    for _ in range(_MOST_ITERATIONS):
        turns = rotations((rows @ mean).reshape(count, dimensions, dimensions))
        previous, mean = mean, rows.T @ turns.reshape(-1, dimensions)
        mean /= _norms(mean)
        if np.abs(mean - previous).max() < _TOLERANCE:
            break
    if start is None:
        axes = principal_axes(mean)
        mean, turns = mean @ axes, turns @ axes
    return Superimposition(unit @ turns, mean, sizes)


def tangent(aligned: Floats, mean: Floats) -> Floats:
    """Aligned specimens projected to the plane that touches shape space at the unit mean."""
    rows, pole = aligned.reshape(len(aligned), -1), mean.ravel()
    projected = np.outer(1 - rows @ pole, pole)
    projected += rows
    return projected.reshape(aligned.shape)


def principal_axes(shape: Floats) -> Floats:
    """The rotation that lays a centred configuration's longest extent along x."""
    axes: Floats = np.linalg.eigh(shape.T @ shape).eigenvectors[:, ::-1]
    # The landmarks' order, not the frame that they came in, says which way each axis points.
    axes = axes * np.where(np.sqrt(np.arange(len(shape))) @ shape @ axes < 0, -1.0, 1.0)
    axes[:, -1] *= np.sign(np.linalg.det(axes))
    return axes


def _norms(shapes: Floats) -> Floats:
    norms: Floats = np.sqrt(np.einsum("...kd,...kd->...", shapes, shapes))
    return norms


def _standardised(shapes: Floats) -> tuple[Floats, Floats]:
    unit = centred(shapes)
    sizes = _norms(unit)
    if not (sizes > 0).all():
        gaps = np.isnan(sizes)
        numbers = listing(np.flatnonzero(gaps if gaps.any() else sizes == 0) + 1)
        fault = "missing landmarks; fill them first" if gaps.any() else "no size; remove them"
        raise InputError(f"Specimens numbered {numbers} have {fault}.")
    unit /= sizes[..., None, None]
    return unit, sizes


def _by_svd(products: Floats) -> Floats:
    left, _, right = np.linalg.svd(products)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[:, None]
    turns: Floats = left @ right
    return turns


def _by_cofactors(products: Floats) -> Floats:
    """Adding its cofactors to a matrix keeps its nearest rotation, and converges on it."""
    turns: Floats = np.ascontiguousarray(products.transpose(1, 2, 0))
    for _ in range(25):
        turns = turns * np.sqrt(3 / np.einsum("ijn,ijn->n", turns, turns))
        below, above = turns[_NEXT], turns[_LAST]
        cofactors = below[:, _NEXT] * above[:, _LAST] - below[:, _LAST] * above[:, _NEXT]
        if np.abs(cofactors - turns).max() < 1e-13:
            found: Floats = turns.transpose(2, 0, 1)
            return found
        turns += cofactors
    # Landmarks on one line leave the turn about that line open.
    return _by_svd(products)
