"""From landmarks as digitised to shape variables, in calls that number landmarks from 1."""

from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Ints, Shapes, find_name
from traitwise_methods.morphometrics.filling import (
    fill_by_spline,
    fill_by_symmetry,
    reference_shape,
)
from traitwise_methods.morphometrics.sliding import (
    CRITERIA,
    Sliders,
    align_sliding,
    superimpose_sliding,
)
from traitwise_methods.morphometrics.superimposition import tangent

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen(eq=False)
class Aligned:
    """Superimposed specimens.

    Attributes:
        coordinates: Specimens × landmarks × dimensions, at unit size.
        sizes: Each specimen's centroid size, in the units that it came in.
        ids: The specimens' names.
    """

    coordinates: Floats
    sizes: Floats
    ids: tuple[str, ...] = ()

    @property
    def mean(self) -> Floats:
        """The mean shape, landmarks × dimensions."""
        mean: Floats = self.coordinates.mean(axis=0)
        return mean

    def to_frame(self) -> "pd.DataFrame":
        """A row per specimen, indexed by id, with the columns ``x1``, ``y1`` and so on."""
        ids = self.ids or range(1, len(self.sizes) + 1)
        return Shapes(self.coordinates, ids).to_frame().set_index("id")


@attrs.frozen(eq=False, kw_only=True)
class Procrustes(Aligned):
    """Specimens aligned to their own mean, and what it takes to align others in the same way."""

    _pole: Floats
    _references: list[Floats]
    _sliders: Sliders
    _project: bool

    def align(self, shapes: Shapes | ArrayLike) -> Floats:
        """The coordinates of other specimens, slid and aligned without moving the mean."""
        aligned = align_sliding(_points(shapes), self._pole, self._references, self._sliders)
        return tangent(aligned, self._pole) if self._project else aligned


def procrustes(
    shapes: Shapes | ArrayLike,
    sliders: ArrayLike | None = None,
    surfaces: ArrayLike | None = None,
    *,
    slide_by: str = "bending-energy",
    project: bool = True,
) -> Procrustes:
    """Generalised Procrustes superimposition (Rohlf and Slice 1990), as geomorph's ``gpagen``.

    Each specimen is centred, scaled to unit centroid size and rotated to the mean m until m
    settles, and is then projected to the tangent space, x − (x·m)m + m. The mean lies along its
    principal axes. Specimens that `traitwise.read_shapes` named as mirror images are reflected
    first; nothing else ever is.

    Args:
        shapes: Specimens without gaps; see `fill_landmarks`.
        sliders: Curve semilandmarks as rows of (before, slide, after); if not given, the inner
            points of any curves that ``shapes`` has.
        surfaces: The numbers of the surface semilandmarks.
        slide_by: What sliding minimises: ``bending-energy`` or ``procrustes-distance``.
        project: Whether to project to the tangent space.

    Returns:
        ``.coordinates``, ``.sizes``, ``.mean`` and ``.ids``; ``.align(others)`` adds specimens.

    >>> triangles = [[[0, 0], [4, 0], [0, 3]], [[1, 1], [1, 9], [-5, 1]]]
    >>> aligned = procrustes(triangles)
    >>> aligned.sizes.round(3).tolist()
    [4.082, 8.165]
    >>> np.allclose(*aligned.coordinates)
    True
    """
    points = _points(shapes)
    count = points.shape[1]
    if sliders is None and isinstance(shapes, Shapes):
        sliders = shapes.sliders
    sliding = Sliders(
        positions(sliders, count, 3),
        positions(surfaces, count, 1)[:, 0],
        find_name(slide_by, CRITERIA, "sliding criterion"),
    )
    fit, references = superimpose_sliding(points, sliding)
    return Procrustes(
        tangent(fit.aligned, fit.mean) if project else fit.aligned,
        fit.sizes,
        shapes.distinct_names() if isinstance(shapes, Shapes) else (),
        pole=fit.mean,
        references=references,
        sliders=sliding,
        project=project,
    )


def fill_landmarks(shapes: Shapes | ArrayLike, pairs: ArrayLike | None = None) -> Shapes:
    """Estimate missing landmarks (Gunz et al. 2009), as geomorph's ``estimate.missing``.

    A landmark whose partner is present is mirrored from it. For the rest, the mean of the complete
    specimens is warped to each specimen by a thin-plate spline. Mirror images are reflected first,
    as in `procrustes`.

    Args:
        shapes: Specimens, with NaN for what is missing.
        pairs: Rows of (left, right) landmarks; those in no pair lie on the midline.

    Returns:
        The specimens, each in its own frame, with the measured landmarks as they were.

    >>> square = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    >>> damaged = np.vstack([2 * square[:3], [np.nan, np.nan]])
    >>> (fill_landmarks([square, damaged]).coordinates[1, 3].round(6) + 0).tolist()
    [0.0, 2.0]
    """
    points = _points(shapes)
    points = fill_by_symmetry(points, positions(pairs, points.shape[1], 2))
    points = fill_by_spline(points, reference_shape(points))
    if isinstance(shapes, Shapes):
        return attrs.evolve(shapes, coordinates=points, mirrored=None)
    return Shapes(points)


def positions(numbers: ArrayLike | None, landmarks: int, columns: int) -> Ints:
    """A table of landmark numbers from 1, checked and counted from 0."""
    given = np.asarray([] if numbers is None else numbers)
    if given.size % columns or not set(given.ravel().tolist()) <= set(range(1, landmarks + 1)):
        raise InputError(f"Give rows of {columns} landmarks, numbered from 1 to {landmarks}.")
    return given.astype(np.int64).reshape(-1, columns) - 1


def _points(shapes: Shapes | ArrayLike) -> Floats:
    if not isinstance(shapes, Shapes):
        points = np.asarray(shapes, dtype=np.float64)
        # Making a Shapes refuses any other layout, in the usual words.
        return points if points.shape[2:] in ((2,), (3,)) else Shapes(points).coordinates
    points = np.array(shapes.coordinates)
    if shapes.mirrored is not None:
        points[shapes.mirrored, :, 0] *= -1
    return points
