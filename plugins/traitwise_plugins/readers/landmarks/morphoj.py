"""MorphoJ's text files: a line per specimen, with its label and then x, y (and z) in turn.

Commas, semicolons or tabs separate the fields. The header is optional; in MorphoJ's own exports it
names the coordinates ``RawCoord1``, ``ProcCoord1`` and so on, after any classifiers.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import attrs

from traitwise import InputError, Shapes
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.base import LandmarkReader, find_dimensions, origin
from traitwise_plugins.readers.landmarks.tables import cell_numbers, labelled
from traitwise_plugins.readers.tables.top import top_rows

_EXPORTED = re.compile(r"(RawCoord|ProcCoord) ?(\d{1,9})", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d++)?", re.IGNORECASE)


@attrs.frozen
class MorphoJReader(LandmarkReader):
    """Reads `Shapes`; ``dimensions`` is needed when both 2 and 3 divide the columns."""

    dimensions: int | None = None
    sheet: str | None = None

    def recognises(self, source: object) -> bool:
        first = self._first_row(source)
        return any(map(_EXPORTED.fullmatch, first)) or _is_specimen(first)

    def parse(self, source: Source) -> Shapes:
        from traitwise_plugins.readers.tables.cells import read_cells

        first = self._first_row(source)
        findings: list[str] = []
        cells = read_cells(source, not _is_specimen(first), self.sheet, note=findings.append)
        # Empty columns are not read, which would shift every later coordinate.
        may_end_in_separator = first[-1:] == [""] and self.dimensions is not None
        width = len(first) - 1 if may_end_in_separator else len(first)
        if _is_specimen(first) and cells.shape[1] < width:
            raise InputError(
                f"{origin(source)} has an empty column; write NA in it or, if lines only end in a "
                'separator, add --reader "morphoj(dimensions=2)" or "morphoj(dimensions=3)".'
            )
        headings = filter(None, (_EXPORTED.fullmatch(str(name)) for name in cells))
        exported = sorted(headings, key=lambda match: int(match[2]))
        raw = [match[0] for match in exported if match[1].lower() == "rawcoord"]
        superimposed = [match[0] for match in exported if match[0] not in raw]
        chosen = raw or superimposed or list(cells)[1:]
        dimensions = find_dimensions(len(chosen), self.dimensions, source, "morphoj")
        points = cell_numbers(cells[chosen], source).reshape(len(cells), -1, dimensions)
        findings += self.mask(points)
        described = cells.drop(columns=[*chosen, *(superimposed if raw else [])])
        if not exported:
            described = described.set_axis(["id"], axis=1)
        return labelled(points, described, findings)

    def _first_row(self, source: object) -> list[str]:
        """The first row that is not a title."""
        return next((row for row in top_rows(source, self.sheet) if sum(map(bool, row)) > 2), [])


def _is_specimen(row: Sequence[str]) -> bool:
    """Whether a first row holds measurements, and not names, rising years or character states."""
    cells = [cell for cell in row[1:] if cell.upper() not in ("", "NA", "N/A", "NAN", "?")]
    if len(cells) < 6 or not all(map(_NUMBER.fullmatch, cells)):
        return False
    values = [float(cell.replace(",", ".")) for cell in cells]
    steps = {after > before for before, after in pairwise(values)}
    return len(steps) > 1 and not all(value.is_integer() and 0 <= value < 10 for value in values)
