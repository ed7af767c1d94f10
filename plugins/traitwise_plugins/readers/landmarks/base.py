"""What every landmark reader shares."""

from pathlib import Path

import attrs

from traitwise import InputError, Shapes
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.numbers import Codes
from traitwise_plugins.readers.landmarks.screening import screened


@attrs.frozen(kw_only=True)
class LandmarkReader:
    """Parses a format, then names what looks wrong.

    Attributes:
        missing: The code, or list of codes, of a missing landmark, in place of the usual ones.
    """

    missing: Codes = None

    def recognises(self, source: object) -> bool:
        raise NotImplementedError

    def parse(self, source: Source) -> Shapes:
        """The specimens, before they are compared with each other."""
        raise NotImplementedError

    def read(self, source: Source) -> Shapes:
        if not (self.recognises(source) or (isinstance(source, Path) and source.is_file())):
            raise InputError(f"{origin(source)} is not in this reader's format; omit --reader.")
        return screened(self.parse(source))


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
