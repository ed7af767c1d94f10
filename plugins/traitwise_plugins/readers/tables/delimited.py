"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from traitwise import LIMITS, InputError
from traitwise_plugins.readers.tables.grid import Grid, check_size
from traitwise_plugins.readers.tables.numbers import looks_numeric

# Where two fit equally, the earlier wins: commas also stand inside numbers and names.
_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 100
_DECLARED = re.compile(r'"?sep=(.)"?(?=[\r\n])')
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
# What keeps a cell as text in a spreadsheet: a leading apostrophe, or ="007".
_GUARD = re.compile(r"""'(?='*+\s*+[=@+-]|[\d.,]++\Z)(.*)|="([^"]*)"\Z""", re.DOTALL)


def tidied(text: str) -> str:
    """A text without what cannot be seen, or the fences of a pasted block."""
    text = unicodedata.normalize("NFC", text)
    if text.startswith("```"):
        text = re.sub(r"(?m)^```\w*", "", text)
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


def split_text(text: str) -> Grid:
    """The cells of a text, with whichever delimiter gives the most regular rows."""
    grid = _split(text)
    # Opened in a spreadsheet that expects another delimiter, each line is saved as one cell.
    lines = grid.cells[:, :1].ravel()
    for mark in _DELIMITERS:
        if len(lines) and all(mark in line for line in lines) and not grid.cells[:, 1:].any():
            return _split("\n".join(lines))
    return grid


def _split(text: str) -> Grid:
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    delimiter = declared[1] if declared and declared[1] in _DELIMITERS else _delimiter(text)
    n_lines = max(text.count("\n"), text.count("\r"), 1)
    if (n_cells := n_lines + text.count(delimiter)) > LIMITS.table_cells:
        check_size(n_lines, math.ceil(n_cells / n_lines))
    if delimiter == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").splitlines())
    elif '" ' in text:
        text = _without_padding(text, delimiter)
    return _split_rows(text, delimiter)


def _split_rows(text: str, delimiter: str) -> Grid:
    """The cells of rows of any length, with exact errors."""
    flat: list[str] = []
    lengths, lines = [], [1]
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            flat += row
            lengths.append(len(row))
            lines.append(reader.line_num + 1)
            if lines[-1] - lines[-2] > 1 and _swallows_a_row(row, delimiter, lengths):
                raise csv.Error
    except csv.Error:
        # The row at fault is the one being read, unless it was read and found to swallow others.
        line = lines[-2] if lines[-1] > reader.line_num else lines[-1]
        raise InputError(
            f"a cell on line {line:,} opens a quotation mark and does not close it at the cell's "
            "end, or is far too long; mend that cell."
        ) from None
    if "'" in text or '="' in text:
        flat = [unguarded(cell) if cell[:1] in "'=" else cell for cell in flat]
    return Grid.of(flat, lengths, lines[:-1], delimiter)


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _delimiter(text: str) -> str:
    start = text[: 2**18]
    fits = {delimiter: _fit(_sample(start, delimiter)) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > 1:
        return best
    # Spaces also stand inside names, so they divide cells only in a full table with numbers.
    rows = _sample("\n".join(" ".join(line.split()) for line in start.splitlines()), " ")
    if _fit(rows) > 1.5 and len(rows[0]) > 1 and any(map(looks_numeric, rows[-1])):
        return " "
    return best if fits[best] > 0.5 else "\t"


def _sample(text: str, delimiter: str) -> list[list[str]]:
    lines = (line for line in _lines(text) if line.strip() and not line.startswith("# "))
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(csv.reader(lines, delimiter=delimiter), _SAMPLE_ROWS))
    return rows


def _fit(rows: list[list[str]]) -> float:
    """From 0 to 2: chiefly the share of rows that are divided, then the share of equal width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return (1.8 * widths.total() + 0.2 * max(widths.values())) / len(rows) if widths else 0


def _without_padding(text: str, delimiter: str) -> str:
    """Without spaces between a quoted cell and the delimiter after it."""
    edge = re.escape(delimiter) + r"\r\n"
    cell = rf'((?<![^{edge}]) *+"(?:[^"]++|"")*+")(?: ++(?![^{edge}]))?'
    return re.sub(cell, r"\1", text)


def _swallows_a_row(row: list[str], delimiter: str, lengths: list[int]) -> bool:
    """Whether two stray quotation marks, such as ditto marks, have made one cell of whole rows."""
    if len(lengths) < 2 or len(row) < 3 or delimiter == " ":
        return False
    spanning = (cell for cell in row if "\n" in cell or "\r" in cell)
    return any(cell.count(delimiter) >= len(row) - 1 for cell in spanning)


def unguarded(cell: str) -> str:
    """A cell without what kept it as text in a spreadsheet."""
    match = _GUARD.match(cell)
    return (match[1] or match[2] or "") if match else cell
