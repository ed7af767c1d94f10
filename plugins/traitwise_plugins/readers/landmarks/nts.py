"""The NTSYS matrix format, of which Landmark Editor's .dta is a dialect.

file    = { comment }  "1" rows columns ( "0" | "1" code ) [ "DIM=" d ]  labels and numbers
comment = a line that starts with a quotation mark or an apostrophe

A row is a specimen or, with two or three columns, a landmark of the only specimen. A count that
ends in L has its labels listed before the numbers; B or E puts each at its row's beginning or end.
"""

import re
from pathlib import Path

import attrs
import numpy as np

from traitwise import InputError, Shapes, read_head, read_text
from traitwise_plugins.readers.landmarks.base import LandmarkReader, find_dimensions
from traitwise_plugins.readers.landmarks.numbers import to_numbers, unix_lines

_HEADER = re.compile(
    r"""(?:\s*+["'][^\n]*+)*+ \s*+ 1 [ \t]++
    (?P<rows>[0-9]{1,12})(?P<row_labels>[LBE]?) [ \t]++
    (?P<columns>[0-9]{1,12})(?P<column_labels>L?) [ \t]++
    (?:0 | 1 [ \t]++ (?P<code>(?!DIM)\S++))
    (?:[ \t]++ DIM [ \t]*+ = [ \t]*+ (?P<dimensions>[0-9]))? [ \t]*+ \n""",
    re.IGNORECASE | re.VERBOSE,
)
_COMMENT = re.compile(r"""^[ \t]*+["'].*""", re.MULTILINE)


@attrs.frozen
class NtsReader(LandmarkReader):
    """Reads `Shapes`; ``dimensions`` is for a header without DIM=."""

    dimensions: int | None = None

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and bool(_HEADER.match(unix_lines(read_head(source))))

    def parse(self, source: Path) -> Shapes:
        text = unix_lines(read_text(source))
        header = _HEADER.match(text)
        if header is None:
            raise InputError(f"{source} has no NTS header; start it like: 1 20L 36 0 DIM=3")
        columns = int(header["columns"])
        names, words = _labels_and_numbers(source, header, _COMMENT.sub("", text[header.end() :]))
        words = ["NA" if word == header["code"] else word for word in words]
        numbers = to_numbers(words, lambda at: f"{source}, row {at // columns + 1}")
        if header["code"]:
            [code] = to_numbers([header["code"]], lambda _: f"{source}, header")
            numbers[numbers == code] = np.nan
        if columns in (2, 3):
            points, ids, landmarks = numbers.reshape(1, -1, columns), [source.stem], names
        else:
            stated = int(header["dimensions"]) if header["dimensions"] else self.dimensions
            dimensions = find_dimensions(columns, stated, source, "nts")
            points = numbers.reshape(-1, columns // dimensions, dimensions)
            numbered = [str(row + 1) for row in range(len(points))]
            ids, landmarks = names or ([source.stem] if len(points) == 1 else numbered), []
        findings = self.mask(points)
        return Shapes(points, ids, landmark_names=tuple(landmarks), findings=tuple(findings))


def _labels_and_numbers(
    path: Path, header: re.Match[str], body: str
) -> tuple[list[str], list[str]]:
    rows, columns = int(header["rows"]), int(header["columns"])
    placed = header["row_labels"].upper()
    row_labels = rows if placed else 0
    column_labels = columns if header["column_labels"] else 0
    words, names = body.split(), []
    if placed == "L":
        names, words = words[:rows], words[rows:]
        lines = [line.strip() for line in body.split("\n") if line.strip()]
        # Landmark Editor writes a label to a line, spaces and all.
        below = " ".join(lines[rows:]).split()
        if len(below) == rows * columns + column_labels and all(map(_is_one_label, lines[:rows])):
            names, words = lines[:rows], below
    words = words[column_labels:]
    if not rows * columns or len(names) + len(words) != rows * columns + row_labels:
        raise InputError(
            f"{path}: the header promises {rows:,} rows of {columns:,} numbers and {row_labels:,} "
            f"row labels, but {len(names) + len(words):,} items follow; correct the header or the "
            "data."
        )
    if placed in ("B", "E"):
        labelled = slice(0 if placed == "B" else columns, None, columns + 1)
        names = words[labelled]
        del words[labelled]
    return names, words


def _is_one_label(line: str) -> bool:
    return len(line.split()) == 1 or not re.fullmatch(r"[-+.,\deE\s]+", line)
