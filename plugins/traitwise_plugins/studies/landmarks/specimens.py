"""Reading landmarked specimens, with what is said about them."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Shapes, option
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
    """

    shapes: Shapes
    points: Floats
    names: tuple[str, ...]
    described: pd.DataFrame
    aligner: Aligner

    def take(self, rows: Ints) -> "Specimens":
        """Some of the specimens."""
        names = tuple(self.names[row] for row in rows)
        described = self.described.iloc[rows].reset_index(drop=True)
        return Specimens(self.shapes.take(rows), self.points[rows], names, described, self.aligner)


def read_specimens(
    context: Context, options: LandmarkOptions, sources: Sequence[option.Source]
) -> Specimens:
    """The specimens of all the sources as one set, screened and joined to the specimen table."""
    parts = {
        f"{origin(source)} (input {number})": context.read(Shapes, source, screen=False)
        for number, source in enumerate(sources, 1)
    }
    shapes = joined(parts) if len(parts) > 1 else next(iter(parts.values()))
    shapes = prepared(context, shapes, options.mirrored)
    aligner = Aligner.chosen(context, options, shapes)
    names, described = describe_specimens(context, shapes, options.specimens)
    points = completed_by_symmetry(shapes, aligner.pairs)
    return Specimens(shapes, points, names, described, aligner)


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
