"""Reading a study's input, which may be landmarks or a table."""

import attrs
import numpy as np

from traitwise import Context, Shapes, TraitTable
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.screening import screened


def read_shapes_or_table(
    context: Context, source: Source, mirrored: str = "reflect"
) -> Shapes | TraitTable:
    """Landmarks, `prepared` for analysis, if the source holds any; otherwise a table of traits."""
    if holds_shapes(context, source):
        return prepared(context, context.read(Shapes, source), mirrored)
    return context.read(TraitTable, source)


def holds_shapes(context: Context, source: Source) -> bool:
    """Whether to read a source as landmarks; a bare ``--reader table`` says not to."""
    if isinstance(source, Shapes | TraitTable):
        return isinstance(source, Shapes)
    registry = context.registry
    named = [registry.choose("reader", spec) for spec in context.options.reader]
    if any(_reads_shapes(choice.component) for choice in named):
        return True
    names = [e.component.name for e in registry.entries("reader") if _reads_shapes(e.component)]
    if any(choice.label == "table" for choice in named):
        names = [name for name in names if name not in ("coordinates", "morphoj")]
    supplies = context.options.reading()
    return any(registry.choose("reader", n).build(**supplies).recognises(source) for n in names)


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


def _reads_shapes(reader: object) -> bool:
    return getattr(reader, "produces", None) == "Shapes"
