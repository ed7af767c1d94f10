"""What a study's options ask of its drawings of landmarks."""

from collections.abc import Callable

import numpy as np

from traitwise import Floats, Ints
from traitwise_plugins.readers.landmarks.side_files import read_numbers
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch
from traitwise_plugins.studies.landmarks.options import LandmarkOptions
from traitwise_plugins.studies.landmarks.specimens import Specimens


def sketcher(
    options: LandmarkOptions, specimens: Specimens, used: Ints | None = None
) -> Callable[[Floats], ShapeSketch]:
    """Check ``--links`` now; the function returned gives the sketch of a mean, for the report.

    The mean is that of the ``used`` landmarks, by default all. With no links, curves are joined.
    """
    count = specimens.points.shape[1]
    links = read_numbers(options.links, count, ("from", "to"))
    if options.links is None:
        curves = np.vstack([specimens.aligner.sliders.curves, specimens.shapes.sliders - 1])
        links = np.unique(np.sort(np.vstack([curves[:, :2], curves[:, 1:]])), axis=0)
    landmarks = np.arange(count) if used is None else used

    def sketch(mean: Floats) -> ShapeSketch:
        digitised = specimens.aligner.filled(specimens.points[:, landmarks])
        turn = ShapeSketch.turn_of(mean, digitised)
        return ShapeSketch(turn, links, np.arange(count) + 1, options.magnify).within(landmarks)

    return sketch
