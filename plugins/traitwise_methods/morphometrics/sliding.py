"""Sliding semilandmarks along curves and over surfaces (Bookstein 1997; Gunz et al. 2005).

A semilandmark moves only along the tangents that it had as digitised, so that repeated passes
cannot walk it off the specimen.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from traitwise import Floats, InputError, Ints
from traitwise_methods.morphometrics.splines import bending_energy
from traitwise_methods.morphometrics.superimposition import (
    Superimposition,
    align,
    rotations,
    superimpose,
    unit_sized,
)

CRITERIA = ("bending-energy", "procrustes-distance")

#: Sliding does not converge: later passes only walk the mean along its own curves.
_PASSES = 5
_PATCH = 5
_CELLS_AT_ONCE = 2**18


@attrs.frozen(eq=False)
class Sliders:
    """What slides, with landmarks counted from 0.

    Attributes:
        curves: Rows of (before, sliding, after).
        surfaces: Semilandmarks that slide in the plane of their nearest neighbours.
        criterion: What sliding minimises; one of `CRITERIA`.
    """

    curves: Ints
    surfaces: Ints
    criterion: str = CRITERIA[0]

    @property
    def points(self) -> Ints:
        """The landmark that each tangent belongs to."""
        return np.concatenate([self.curves[:, 1], self.surfaces, self.surfaces])

    def __attrs_post_init__(self) -> None:
        counts = np.bincount(np.append(self.curves[:, 1], self.surfaces), minlength=1)
        if counts.max() > 1:
            raise InputError(f"Landmark {counts.argmax() + 1} is listed twice as a slider.")

    def within(self, landmarks: Ints) -> "Sliders":
        """Those that lie, with their neighbours, among some landmarks, numbered among them."""
        curves = self.curves[np.isin(self.curves, landmarks).all(axis=1)]
        surfaces = self.surfaces[np.isin(self.surfaces, landmarks)]
        place = landmarks.searchsorted
        return Sliders(place(curves), place(surfaces), self.criterion)

    def tangents(self, shapes: Floats, mean: Floats) -> Floats:
        """Each specimen's unit tangents; the mean says which landmarks are neighbours."""
        chords = shapes[:, self.curves[:, 2]] - shapes[:, self.curves[:, 0]]
        lengths = np.linalg.norm(chords, axis=2, keepdims=True)
        chords /= np.where(lengths > 0, lengths, np.inf)
        if not len(self.surfaces):
            return chords
        if shapes.shape[2] != 3:
            raise InputError("Surface semilandmarks need 3D landmarks; list them as curves.")
        distances = np.linalg.norm(mean[self.surfaces, None] - mean, axis=2)
        patches = shapes[:, np.argsort(distances.round(9), axis=1, kind="stable")[:, :_PATCH]]
        patches -= patches.mean(axis=2, keepdims=True)
        axes = np.linalg.eigh(patches.swapaxes(2, 3) @ patches).eigenvectors
        return np.concatenate([chords, axes[..., 2], axes[..., 1]], axis=1)


def slide(aligned: Floats, tangents: Floats, reference: Floats, sliders: Sliders) -> Floats:
    """Move every semilandmark once, to where its specimen is nearest the reference."""
    points, offsets = sliders.points, reference - aligned
    if sliders.criterion == "procrustes-distance":
        amounts = np.einsum("nmd,nmd->nm", offsets[:, points], tangents)
    else:
        energy = bending_energy(reference)[points]
        amounts = np.einsum("nmd,nmd->nm", energy @ offsets, tangents)
        energy = energy[:, points]
        # A slide that bends nothing would otherwise be unbounded.
        ridge = 1e-10 * np.abs(energy).max() * np.eye(len(points)) + 1e-300
        step = max(1, _CELLS_AT_ONCE // energy.size)
        for start in range(0, len(aligned), step):
            some = slice(start, start + step)
            systems = tangents[some] @ tangents[some].swapaxes(1, 2).copy()
            systems *= energy
            systems += ridge
            amounts[some] = np.linalg.solve(systems, amounts[some, :, None])[..., 0]
    owners = np.equal.outer(np.arange(aligned.shape[1]), points).astype(np.float64)
    moves: Floats = owners @ (amounts[..., None] * tangents)
    return aligned + moves


def superimpose_sliding(shapes: Floats, sliders: Sliders) -> tuple[Superimposition, list[Floats]]:
    """Superimposition with sliding, and the references that `align_sliding` needs to repeat it."""
    plain = superimpose(shapes)
    references = [plain.mean]
    if not len(sliders.points):
        return plain, references
    for slid in _passes(plain.aligned, references, sliders):
        if len(references) < _PASSES:
            references.append(unit_sized(slid.mean(axis=0)))
    return attrs.evolve(superimpose(slid), sizes=plain.sizes), references


def align_sliding(
    shapes: Floats, mean: Floats, references: list[Floats], sliders: Sliders
) -> Floats:
    """Take specimens through the passes of an earlier superimposition, and align them to it."""
    if len(sliders.points):
        for slid in _passes(shapes, references, sliders):
            shapes = slid
    return align(shapes, mean)


def _passes(shapes: Floats, references: list[Floats], sliders: Sliders) -> Iterator[Floats]:
    """The specimens after sliding to each reference in turn; the list may grow meanwhile."""
    tangents = sliders.tangents(shapes, references[0])
    for reference in references:
        shapes = unit_sized(shapes)
        turns = rotations(shapes.swapaxes(1, 2) @ reference)
        tangents = tangents @ turns
        shapes = slide(shapes @ turns, tangents, reference, sliders)
        yield shapes
