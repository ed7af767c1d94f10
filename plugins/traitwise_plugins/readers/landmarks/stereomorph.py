"""StereoMorph's shape files, one specimen to a file, with a named landmark to a line.

The points are those of <landmarks> (3D), or else <landmarks.scaled>, or else <landmarks.pixel>
times any <scaling>. A landmark that was not placed may be left out of a file.
"""

import re
from pathlib import Path

import attrs
import numpy as np

from traitwise import InputError, Shapes, known_format, read_format
from traitwise_plugins.readers.landmarks.base import LandmarkReader, noting
from traitwise_plugins.readers.landmarks.numbers import to_numbers
from traitwise_plugins.readers.landmarks.points import fields, lines_of, specimen

_MATRICES = ("landmarks", "landmarks.scaled", "landmarks.pixel")
_CURVE = re.compile(r"<curves[^<>]*+>[^<]*+<(?!/)")


@attrs.frozen
class StereoMorphReader(LandmarkReader):
    """Reads one specimen's `Shapes`. Its curves are runs of pixels, not homologous points."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "StereoMorph"

    def parse(self, source: Path) -> Shapes:
        text = read_format(source)
        name = next((name for name in _MATRICES if lines_of(_element(text, name)[1])), None)
        if name is None:
            raise InputError(f"{source} holds no landmarks; check that it was digitised.")
        heading, body = _element(text, name)
        stated = {key: int(size) for key, size in re.findall(r"(nrow|ncol)=(\d{1,9})", heading)}
        rows = lines_of(body)[1:] if "colnames=TRUE" in heading else lines_of(body)
        dimensions = stated.get("ncol", 3 if name == "landmarks" else 2)
        if dimensions not in (2, 3):
            raise InputError(f"{source}: its landmarks have {dimensions} columns; save it again.")
        shapes = specimen(self, source, rows, dimensions, stated.get("nrow"))
        scale = 1.0
        if name == "landmarks.pixel":
            [scale] = to_numbers(
                fields(_element(text, "scaling")[1])[:1] or [""], lambda _: f"{source}, scaling"
            )
        if _CURVE.search(text):
            shapes = noting(
                shapes, "StereoMorph's curves were left out; only its landmarks are read."
            )
        return attrs.evolve(
            shapes,
            coordinates=shapes.coordinates * (scale if scale > 0 else 1),
            unscaled=np.array([not scale > 0]),
            omits_missing=True,
        )


def _element(text: str, name: str) -> tuple[str, str]:
    """The attributes and the content of an element, or two empty texts."""
    tag = re.escape(name)
    found = re.search(rf"<{tag}(?![\w.])([^<>]*+)>([^<]*+)</{tag}>", text)
    return (found[1], found[2]) if found else ("", "")
