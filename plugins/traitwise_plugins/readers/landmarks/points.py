"""One specimen to a file and one point to a line, as many digitisers write them.

plain            [ heading or count ]  { [ label ] x y [ z ] }
Landmark Editor  "Version 1.0"  count  { label x y z }; C001-002 is a point on curve 1
Amira, Avizo     a header that defines "Markers", then "@1" and the points
MeshLab          <PickedPoints> of <point x= y= z= name= active= />
Fiji             <namedpointset> of <pointworld x= y= z= name= set= />
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from traitwise import InputError, Shapes, known_format, listing, read_format, read_head, read_text
from traitwise_plugins.readers.landmarks.base import LandmarkReader, noting
from traitwise_plugins.readers.landmarks.numbers import is_coordinate, to_numbers, whole_number

_ATTRIBUTE = re.compile(r'(\w++)="([^"]*+)"')
_IMAGE = re.compile(r"(?i)^(?:\d++ )?(.+?)\.(?:jpe?g|tiff?|png|bmp|gif)\b")
#: Lists of landmark numbers often lie among the specimens.
_SIDE_FILE = re.compile(r"(?i)slider|pairs|links|wireframe")


def fields(line: str) -> list[str]:
    """A line's words, also once a spreadsheet has quoted, divided or padded it."""
    line = line.strip().rstrip(",;\t")
    words = re.sub(r'[;"]|, ', " ", line).split()
    if "," not in line or (sum(map(is_coordinate, words)) > 1 and '",' not in line):
        return words
    return [word for cell in next(csv.reader([line[:10_000]])) for word in cell.split()]


def lines_of(text: str) -> list[list[str]]:
    """The words of each line that has any, and is no comment."""
    return [words for words in map(fields, text.splitlines()) if words and words[0][0] != "#"]


def specimen(
    reader: LandmarkReader,
    path: Path,
    rows: Sequence[Sequence[str]],
    dimensions: int,
    count: int | None = None,
) -> Shapes:
    """A specimen named after its file, from rows that each end in a point, after any label."""
    if not rows or count not in (None, len(rows)):
        promised = f" of the {count:,} that it promises" if count else ""
        raise InputError(f"{path} holds {len(rows):,} points{promised}; save it again.")
    if short := [number for number, row in enumerate(rows, 1) if len(row) < dimensions]:
        raise InputError(f"{path}, point {short[0]}: it lacks a coordinate; write NA for it.")
    words = [word for row in rows for word in row[-dimensions:]]
    numbers = to_numbers(words, lambda at: f"{path}, point {at // dimensions + 1}")
    points = numbers.reshape(1, -1, dimensions)
    findings = reader.mask(points)
    names = tuple(" ".join(row[:-dimensions]) for row in rows)
    names = names if all(names) else ()
    return Shapes(points, [path.stem], landmark_names=names, findings=tuple(findings))


@attrs.frozen
class PointListReader(LandmarkReader):
    """Reads one specimen's `Shapes` from plain text, as R, ImageJ and MorphoDig write it."""

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Path) or known_format(source) or _SIDE_FILE.search(source.stem):
            return False
        rows = lines_of(read_head(source))[:50]
        points = [row for row in rows if 2 <= sum(map(is_coordinate, row)) <= 9]
        is_headed = bool(rows) and {"x", "y"} <= {word.lower() for word in rows[0]}
        is_narrow = all(sum(map(is_coordinate, row)) <= 4 for row in points)
        is_bare = bool(rows) and (len(rows[0]) == 1 or rows[0] in points or _is_unnamed(rows[0]))
        return len(points) > max(2, len(rows) / 2) and (is_headed or (is_bare and is_narrow))

    def parse(self, source: Path) -> Shapes:
        head, *rows = lines_of(read_text(source)) or [[]]
        count = whole_number(head[0]) if len(head) == 1 else None
        headings = [word.lower() for word in head]
        if sum(map(is_coordinate, head)) > 1:
            rows.insert(0, head)
        widths = Counter(len(row) - _label_words(row) for row in rows)
        width = max(widths, key=widths.__getitem__, default=0)
        if odd := [n for n, row in enumerate(rows, 1) if len(row) - _label_words(row) != width]:
            raise InputError(
                f"{source}, point {odd[0]}: {' '.join(rows[odd[0] - 1])[:60]!r} is not {width} "
                "numbers like the rest; correct it, and write NA for a missing coordinate."
            )
        if {"x", "y"} <= set(headings):
            axes = [headings.index(axis) - len(headings) for axis in "xyz" if axis in headings]
            if all(len(row) >= -min(axes) for row in rows):
                return self._headed(source, headings, rows, axes)
        is_numbered = width > 1 and _counts([row[-width] for row in rows])
        dimensions = width - 1 if is_numbered else width
        if dimensions not in (2, 3):
            raise InputError(
                f"{source} has {width} numbers to a line; head the coordinates x, y, z."
            )
        return specimen(self, source, rows, dimensions, count)

    def _headed(
        self, source: Path, headings: list[str], rows: list[list[str]], axes: list[int]
    ) -> Shapes:
        """Columns are counted from the right. ImageJ's Label is the image, and so the specimen."""
        if len(rows[0]) > len(headings) and any(_counts([row[at] for row in rows]) for at in axes):
            raise InputError(f"{source} has a column without a heading; give each column one.")
        if "slice" in headings and "z" not in headings:
            at = headings.index("slice") - len(headings)
            if len({"".join(row[at:][:1]) for row in rows}) > 1:
                raise InputError(
                    f"{source} has points on several slices; head that column Z if it is their "
                    "depth in the units of X, or else save each specimen to a file of its own."
                )
        labels = [row[: _label_words(row)] for row in rows]
        points = [
            [*label, *(row[at] for at in axes)] for label, row in zip(labels, rows, strict=True)
        ]
        shapes = specimen(self, source, points, len(axes))
        images = [_IMAGE.search(" ".join(label)) for label in labels]
        if "label" not in headings or not all(images):
            return shapes
        names = [image[1] for image in images if image]
        sizes = Counter(names)
        if len(sizes) == 1:
            return attrs.evolve(shapes, landmark_names=())
        if len(set(sizes.values())) > 1:
            held = listing(f"{name} has {size}" for name, size in sizes.items())
            raise InputError(f"{source}: its images differ in their points ({held}); mend them.")
        order = np.argsort([list(sizes).index(name) for name in names], kind="stable")
        coordinates = shapes.coordinates[0, order].reshape(len(sizes), -1, len(axes))
        return Shapes(coordinates, list(sizes), findings=shapes.findings)


def _counts(column: list[str]) -> bool:
    """Whether a column only numbers its rows."""
    return any(column == [str(n + first) for n in range(len(column))] for first in (0, 1))


def _is_unnamed(headings: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[VX]\d", heading) for heading in headings)


def _label_words(row: Sequence[str]) -> int:
    """How many words come before a row's numbers."""
    return next((at for at in range(len(row), 0, -1) if not is_coordinate(row[at - 1])), 0)


@attrs.frozen
class PtsReader(LandmarkReader):
    """Reads one specimen's `Shapes` from Landmark Editor's .pts."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "Landmark Editor points"

    def parse(self, source: Path) -> Shapes:
        rows = lines_of(read_format(source))
        if len(rows) < 2 or not re.fullmatch(r"[0-9]{1,9}", "".join(rows[1])):
            raise InputError(f"{source} gives no count of points on its second line; add it.")
        if odd := [row[0] for row in rows[2:] if len(row) != 4]:
            raise InputError(f"{source}: {odd[0][:40]} needs a name and three numbers; mend it.")
        # Morpho writes one less than the count.
        count, points = int(rows[1][0]), rows[2:]
        shapes = specimen(self, source, points, 3, None if len(points) == count + 1 else count)
        curves = [name.partition("-")[0] for name in shapes.landmark_names if name[0] == "C"]
        is_last = all(name[0] == "C" for name in shapes.landmark_names[::-1][: len(curves)])
        return attrs.evolve(shapes, curves=tuple(Counter(curves).values()) if is_last else ())


@attrs.frozen
class AmiraReader(LandmarkReader):
    """Reads one specimen's `Shapes` from a landmark set saved as text."""

    def recognises(self, source: object) -> bool:
        # Its colour maps and surfaces start alike.
        if not isinstance(source, Path) or "Markers" not in read_head(source):
            return False
        return known_format(source) == "Amira"

    def parse(self, source: Path) -> Shapes:
        count = re.search(r"define\W++Markers\W++(\d{1,9})", read_head(source))
        if not count or "BINARY" in read_head(source)[:100]:
            raise InputError(f"{source} is no landmark set in text; save it as Landmark ASCII.")
        _, *sets = re.split(r'(?<![^\r\n])"?@\d++"?', read_format(source))
        shapes = specimen(self, source, lines_of("".join(sets[:1])), 3, int(count[1]))
        if len(sets) == 1:
            return shapes
        return noting(shapes, "Of several sets of landmarks in a file, the first was read.")


@attrs.frozen
class PickedPointsReader(LandmarkReader):
    """Reads one specimen's `Shapes` from MeshLab or Fiji; a point that is not set is missing."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "MeshLab or Fiji points"

    def parse(self, source: Path) -> Shapes:
        text, rows = read_format(source), list[list[str]]()
        for tag in re.findall(r"<point(?:world)?\s[^<>]*+>", text):
            point = dict(_ATTRIBUTE.findall(tag))
            if point.get("active") == "0" or point.get("set") == "false":
                point |= dict.fromkeys("xyz", "NA")
            rows.append([point.get("name", ""), *(point.get(axis, "") for axis in "xyz")])
        is_closed = re.search("</(?:PickedPoints|namedpointset)>", text)
        if not is_closed or any("" in row[1:] for row in rows):
            raise InputError(f"{source} is not a whole file of points; save it again.")
        return specimen(self, source, rows, 3)
