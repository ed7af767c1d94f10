"""Thin-plate splines (Bookstein 1989)."""

import numpy as np

from traitwise import Floats


def warp(points: Floats, source: Floats, target: Floats) -> Floats:
    """Points carried by the spline that takes some landmarks to one target, or to a stack."""
    terms = np.hstack([_kernel(points, source), np.ones((len(points), 1)), points])
    carried: Floats = terms @ _inverse(source)[:, : len(source)] @ target
    return carried


def bending_energy(reference: Floats) -> Floats:
    """The matrix B for which trace(YᵀBY) is the energy of bending a reference into Y."""
    return _inverse(reference)[: len(reference), : len(reference)]


def _kernel(points: Floats, landmarks: Floats) -> Floats:
    offsets = points[:, None] - landmarks
    squares: Floats = np.einsum("ijd,ijd->ij", offsets, offsets)
    if points.shape[1] == 3:
        return -np.sqrt(squares)
    return squares * np.log(np.where(squares > 0, squares, 1))


def _inverse(landmarks: Floats) -> Floats:
    affine = np.column_stack([np.ones(len(landmarks)), landmarks])
    corner = np.zeros((affine.shape[1],) * 2)
    system = np.block([[_kernel(landmarks, landmarks), affine], [affine.T, corner]])
    # Landmarks that coincide, or lie in a plane, make the system singular.
    return np.linalg.pinv(system, rcond=1e-12, hermitian=True)
