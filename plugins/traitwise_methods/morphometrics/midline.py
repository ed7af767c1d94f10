"""Finding the midline of aligned 3D specimens from their landmarks alone, to draw them squarely."""

import numpy as np

from traitwise import Floats
from traitwise_methods.morphometrics.superimposition import unit_sized

_MOST_PROBES, _MOST_SPECIMENS = 40, 8
#: The best mirror must fit this much better than a usual one.
_CLEARLY_BETTER = 0.35
#: Landmarks this near a plane, relative to their usual distance from the centroid, lie in it.
_IN_PLANE = 0.02


def midline_normal(aligned: Floats) -> Floats | None:
    """The unit direction from side to side, if the sides match or a midline was digitised."""
    specimens = unit_sized(aligned) * np.sqrt(aligned.shape[1])
    normal = _between_sides(specimens.mean(axis=0))
    return _flat_part(specimens) if normal is None else normal


def _between_sides(points: Floats) -> Floats | None:
    """Try as left and right the pairs of landmarks that are most equally far from the centroid."""
    first, second = np.triu_indices(len(points), 1)
    chords, radii = points[first] - points[second], np.linalg.norm(points, axis=1)
    lengths = np.linalg.norm(chords, axis=1) + 1e-12
    likeliest = np.argsort((np.abs(radii[first] - radii[second]) + 0.01) / lengths**2)[:200]
    normals = chords[likeliest] / lengths[likeliest, None]
    probes = points[:: -(-len(points) // _MOST_PROBES)]
    mirrored = probes - 2 * (normals @ probes.T)[..., None] * normals[:, None]
    squares = (probes**2).sum(axis=1)[:, None] + radii**2 - 2 * mirrored @ points.T
    misfits = np.sqrt(squares.min(axis=2).clip(0)).mean(axis=1)
    best = misfits.argmin()
    if not misfits[best] < _CLEARLY_BETTER * np.quantile(misfits, 0.9):
        return None
    across = probes - points[squares[best].argmin(axis=1)]
    normal: Floats = np.linalg.eigh(across.T @ across).eigenvectors[:, -1]
    return normal


def _flat_part(specimens: Floats) -> Floats | None:
    """The plane that holds most landmarks in every specimen, weighted by the area that it spans.

    A palate can be flat in the mean shape, but not in each specimen; an orbit is flat, but small.
    """
    count = specimens.shape[1]
    triples = np.random.default_rng(0).integers(count, size=(3, 4000))
    offsets = np.zeros((count, triples.shape[1]))
    for points in (sample := specimens[:: -(-len(specimens) // _MOST_SPECIMENS)]):
        a, b, c = points[triples]
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1) + 1e-12
        offsets += np.abs(points @ normals.T - (a * normals).sum(axis=1)) / areas / len(sample)
    near = offsets < _IN_PLANE
    held = specimens.mean(axis=0)[near[:, ((near.sum(axis=0) - 3) * areas**0.5).argmax()]]
    if not max(6, count / 10) <= len(held) <= count * 3 / 4:
        return None
    normal: Floats = np.linalg.svd(held - held.mean(axis=0), full_matrices=False).Vh[-1]
    return normal
