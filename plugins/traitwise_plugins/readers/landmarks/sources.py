"""Reading a study's input, which may be landmarks or a table."""

import attrs
import numpy as np

from traitwise import Context, Shapes, TraitTable, find_reader
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.screening import screened


def holds_shapes(context: Context, source: Source) -> bool:
    """Whether to read a source as landmarks: whether that is what its reader produces."""
    if isinstance(source, Shapes | TraitTable):
        return isinstance(source, Shapes)
    options, types = context.options, ("Shapes", "TraitTable")
    found = find_reader(context.registry, source, types, options.reader, **options.reading())
    return found is not None and found[0].produces == "Shapes"


def prepared(context: Context, shapes: Shapes, mirrored: str) -> Shapes:
    """Shapes whose suspects have been named, with mirror images reflected unless ``"keep"``.

    Superimposition never reflects, so one mirror image would dominate any analysis.
    """
    if shapes.mirrored is None:
        shapes = screened(shapes)
        context.note(*shapes.findings)
    if shapes.mirrored is None or not shapes.mirrored.any() or mirrored == "keep":
        return shapes
    context.note(
        f"Reflected to match the others: {shapes.naming(shapes.mirrored)}. "
        "To analyse mirror images as they are, add --mirrored keep."
    )
    points = np.array(shapes.coordinates)
    points[shapes.mirrored, :, 0] *= -1
    return attrs.evolve(shapes, coordinates=points, mirrored=np.zeros(len(shapes), dtype=bool))
