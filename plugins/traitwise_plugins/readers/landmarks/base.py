"""What every landmark reader shares."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from traitwise import Floats, InputError, Shapes
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.numbers import mask_codes
from traitwise_plugins.readers.landmarks.screening import screened
from traitwise_plugins.readers.tables.grid import as_texts


@attrs.frozen(kw_only=True)
class LandmarkReader:
    """Parses a format, then names what looks wrong.

    Attributes:
        missing: Further numbers that mark a missing landmark.
        usual_codes: Whether -1, -999, 9999 and -9999 do.
        screen: Whether to compare the specimens now; a study that joins files does so afterwards.
    """

    missing: Sequence[str] = attrs.field(default=(), converter=as_texts)
    usual_codes: bool = True
    screen: bool = True

    def mask(self, points: Floats) -> list[str]:
        """Set the landmarks that have a missing code to NaN, and say which codes were met."""
        return mask_codes(points, self.missing, self.usual_codes)

    def recognises(self, source: object) -> bool:
        raise NotImplementedError

    def parse(self, source: Source) -> Shapes:
        """The specimens, before they are compared with each other."""
        raise NotImplementedError

    def read(self, source: Source) -> Shapes:
        if not (isinstance(source, Path) and source.is_file()) and not self.recognises(source):
            raise InputError(f"{origin(source)} is not in this reader's format; omit --reader.")
        shapes = self.parse(source)
        return screened(shapes) if self.screen else shapes


def noting(shapes: Shapes, finding: str) -> Shapes:
    """The shapes with one more finding."""
    return attrs.evolve(shapes, findings=(*shapes.findings, finding))


def origin(source: Source) -> str:
    """A source as a message names it."""
    return str(source) if isinstance(source, Path) else f"The {type(source).__name__} given"


def find_dimensions(columns: int, given: int | None, source: Source, reader: str) -> int:
    """The dimensions of a row of coordinates, if they are given or only one number fits."""
    fitting = [d for d in (2, 3) if columns and columns % d == 0 and given in (None, d)]
    if not fitting:
        raise InputError(
            f"{origin(source)}: {columns:,} numbers per specimen do not make landmarks in "
            f"{given or '2 or 3'} dimensions; remove any that are not coordinates."
        )
    if len(fitting) > 1:
        raise InputError(
            f"{origin(source)}: {columns:,} numbers per specimen could be 2D or 3D landmarks; say "
            f'which with --reader "{reader}(dimensions=2)" or "{reader}(dimensions=3)".'
        )
    return fitting[0]
