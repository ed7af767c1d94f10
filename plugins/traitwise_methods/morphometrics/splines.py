"""Thin-plate splines (Bookstein 1989)."""

from contextlib import suppress

import numpy as np

from traitwise import Floats

_WELL_CONDITIONED = 1e8


def warp(points: Floats, source: Floats, target: Floats) -> Floats:
    """Points carried by the spline that takes some landmarks to one target, or to a stack.

    The spline is an affine map plus a weighted sum of U(r), where r is the distance to each
    landmark and U is r² log r² in 2D and −r in 3D. It meets the target with the least bending.

    >>> square = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    >>> warp(np.array([[0.5, 0.5]]), square, square * [2, 1]).round(6).tolist()
    [[1.0, 0.5]]
    """
    carried: Floats = _terms(points, source) @ _inverse(source)[:, : len(source)] @ target
    return carried


def bending_energy(reference: Floats) -> Floats:
    """The matrix B for which trace(YᵀBY) is the energy of bending a reference into Y.

    >>> square = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    >>> np.allclose(bending_energy(square) @ (square * [2, 1]), 0)  # a stretch bends nothing
    True
    """
    return _inverse(reference)[: len(reference), : len(reference)]


def _kernel(points: Floats, landmarks: Floats) -> Floats:
    offsets = points[:, None] - landmarks
    squares: Floats = np.einsum("ijd,ijd->ij", offsets, offsets)
    if points.shape[1] == 3:
        return -np.sqrt(squares)
    return squares * np.log(np.where(squares > 0, squares, 1))


def _inverse(landmarks: Floats) -> Floats:
    count, dimensions = landmarks.shape
    system = np.zeros((count + 1 + dimensions,) * 2)
    system[:count] = _terms(landmarks, landmarks)
    system[count:, :count] = system[:count, count:].T
    with suppress(np.linalg.LinAlgError):
        inverse: Floats = np.linalg.inv(system)
        if np.abs(inverse).max() * np.abs(system).max() < _WELL_CONDITIONED:
            return inverse
    # Landmarks that coincide, or lie in a plane, make the system singular.
    return np.linalg.pinv(system, rcond=1e-12, hermitian=True)


def _terms(points: Floats, landmarks: Floats) -> Floats:
    return np.hstack([_kernel(points, landmarks), np.ones((len(points), 1)), points])
