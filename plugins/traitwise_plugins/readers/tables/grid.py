"""A file's cells as they lie on the page, before any is taken for a header."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from traitwise import LIMITS, InputError, Ints

Texts = NDArray[Any]


@attrs.frozen(eq=False)
class Grid:
    """Rows of stripped text.

    Attributes:
        cells: The rows, padded with "" to one width.
        lengths: How many cells each row had in the file.
        lines: The line of the file, or row of the sheet, at which each row starts.
        delimiter: What stood between the cells; "" for a spreadsheet.
        findings: What was decided in reading.
    """

    cells: Texts
    lengths: Ints
    lines: Ints
    delimiter: str = ""
    findings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, flat: Sequence[str], lengths: Sequence[int], lines: Sequence[int], delimiter: str
    ) -> Self:
        """From the cells of all rows, one after another."""
        sizes = np.array(lengths, dtype=np.int64)
        width = int(sizes.max(initial=0))
        check_size(len(sizes), width)
        cells = np.fromiter(map(str.strip, flat), object, len(flat))
        if len(cells) < len(sizes) * width:
            padded = np.full((len(sizes), width), "", dtype=object)
            padded[np.arange(width) < sizes[:, None]] = cells
            cells = padded
        return cls(cells.reshape(len(sizes), width), sizes, np.array(lines, np.int64), delimiter)


def check_size(rows: int, columns: int) -> None:
    """Refuse a table past the limits."""
    if columns > LIMITS.table_columns or rows * columns > LIMITS.table_cells:
        raise InputError(
            f"it spans {rows:,} rows by {columns:,} columns, past the limit of "
            f"{LIMITS.table_cells:,} cells or {LIMITS.table_columns:,} columns; split it, or "
            "delete stray cells far from the table."
        )


def as_text(value: object) -> str:
    """A spreadsheet's or DataFrame's value as it would be typed."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return value.strip() if isinstance(value, str) else str(value).removesuffix(" 00:00:00")


def as_texts(given: object) -> tuple[str, ...]:
    """A reader's parameter, of one value or several, as text."""
    return tuple(map(str, given if isinstance(given, list | tuple) else [given]))
