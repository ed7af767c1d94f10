"""Reading landmarked specimens, with what is said about them."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Shapes, option
from traitwise_methods.morphometrics import detached_sizes, unit_factors
from traitwise_methods.morphometrics.filling import fill_by_symmetry
from traitwise_plugins.readers.landmarks.base import origin
from traitwise_plugins.readers.landmarks.joining import joined
from traitwise_plugins.readers.landmarks.sources import prepared
from traitwise_plugins.readers.landmarks.specimens import describe_specimens
from traitwise_plugins.studies.landmarks.aligner import Aligner
from traitwise_plugins.studies.landmarks.options import LandmarkOptions


@attrs.frozen(eq=False)
class Specimens:
    """Specimens that are ready to be aligned.

    Attributes:
        shapes: As read, with mirror images reflected.
        points: Their coordinates, completed by symmetry where that was possible.
        described: The labels of their file and their rows of the specimen table, as text.
        as_read: Before any was reflected or had its size mended.
    """

    shapes: Shapes
    points: Floats
    names: tuple[str, ...]
    described: pd.DataFrame
    aligner: Aligner
    as_read: Shapes

    def take(self, rows: Ints) -> "Specimens":
        """Some of the specimens."""
        names = tuple(self.names[row] for row in rows)
        described = self.described.iloc[rows].reset_index(drop=True)
        shapes, as_read = self.shapes.take(rows), self.as_read.take(rows)
        return Specimens(shapes, self.points[rows], names, described, self.aligner, as_read)


def read_specimens(
    context: Context, options: LandmarkOptions, sources: Sequence[option.Source]
) -> Specimens:
    """The specimens of all the sources as one set, screened and joined to the specimen table."""
    parts = {
        f"{origin(source)} (input {number})": context.read(Shapes, source, screen=False)
        for number, source in enumerate(sources, 1)
    }
    as_read = joined(parts) if len(parts) > 1 else next(iter(parts.values()))
    shapes = prepared(context, as_read, options.mirrored)
    if options.odd_sizes == "mend" and shapes.sizes_comparable:
        shapes = _in_one_unit(context, shapes)
    aligner = Aligner.chosen(context, options, shapes)
    names, described = describe_specimens(context, shapes, options.specimens, options.id_column)
    points = completed_by_symmetry(shapes, aligner.pairs)
    return Specimens(shapes, points, names, described, aligner, as_read)


def completed_by_symmetry(shapes: Shapes, pairs: Ints) -> Floats:
    """The coordinates with what the other side tells, if enough is known to fill the rest."""
    points, missing = shapes.coordinates, shapes.missing
    extents = np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)
    bare = missing.any(axis=1) & ((~missing).sum(axis=1) <= points.shape[2])
    if (bare := bare | ~extents.any(axis=1) | (points.shape[1] < 3)).any():
        raise InputError(
            f"Too few distinct landmarks are left on {shapes.naming(bare)}; remove those specimens."
        )
    return fill_by_symmetry(points, pairs)


def log_sizes(options: LandmarkOptions, shapes: Shapes, sizes: Floats, purpose: str) -> Floats:
    """The logarithms of centroid sizes, if they can serve a purpose such as ``"--allometry"``."""
    shapes.require_sizes(purpose)
    if options.odd_sizes == "mend" and (odd := detached_sizes(sizes)).any():
        raise InputError(
            f"{purpose} needs sizes, but those of {shapes.naming(odd)} are 8 or more times beyond "
            "all the rest, as from a wrong scale; correct them or, if they are real, add "
            "--odd-sizes keep."
        )
    return np.log(sizes)


def rough_sizes(shapes: Shapes) -> Floats:
    """Centroid sizes, as far as the landmarks that are present tell."""
    spreads = np.ma.masked_invalid(shapes.coordinates).var(axis=1).sum(axis=1).filled(0)
    return np.asarray(np.sqrt(shapes.coordinates.shape[1] * spreads))


def _in_one_unit(context: Context, shapes: Shapes) -> Shapes:
    sizes = rough_sizes(shapes)
    if not sizes.all() or not (mended := (factors := unit_factors(sizes)) != 1).any():
        return shapes
    context.note(
        f"The sizes of {shapes.naming(mended)} were off by a power of 1,000, as from another "
        "unit, and were brought to the unit of the rest. To leave them, add --odd-sizes keep."
    )
    return attrs.evolve(shapes, coordinates=shapes.coordinates * factors[:, None, None])
