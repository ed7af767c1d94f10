"""Reading a study's input, which may be landmarks or a table."""

from typing import Literal

import attrs
import numpy as np

from traitwise import Context, Shapes, TraitTable
from traitwise.option import Source


def read_shapes_or_table(
    context: Context, source: Source, mirrored: Literal["reflect", "keep"] = "reflect"
) -> Shapes | TraitTable:
    """Landmarks if the source is in a landmark format, and otherwise a table of traits."""
    if isinstance(source, TraitTable):
        return context.read(TraitTable, source)
    readers = [e.component for e in context.registry.entries("reader")]
    shaped = [r for r in readers if getattr(r, "produces", "") == "Shapes"]
    if isinstance(source, Shapes) or any(
        context.registry.choose("reader", r.name).build().recognises(source) for r in shaped
    ):
        shapes = context.read(Shapes, source)
        if mirrored == "keep":
            return shapes
        points = np.array(shapes.coordinates)
        points[shapes.mirrored, :, 0] *= -1
        return attrs.evolve(shapes, coordinates=points)
    return context.read(TraitTable, source)
