"""The Morphologika format.

file = { "[" section "]" lines }

[individuals], [landmarks] and [dimensions] give counts, and [rawpoints] a point to a line. [names],
[labels] with [labelvalues], and [groups] (each name, then its size) describe the specimens. An
apostrophe starts a comment line.
"""

import re
from pathlib import Path

import attrs

from traitwise import InputError, Shapes, known_format, read_format
from traitwise_plugins.readers.landmarks.base import LandmarkReader
from traitwise_plugins.readers.landmarks.numbers import (
    split_numbers,
    to_numbers,
    unix_lines,
    whole_number,
)

_SECTION = re.compile(r"^[ \t]*+\[[ \t]*+([A-Za-z ]++)\]", re.MULTILINE)


@attrs.frozen
class MorphologikaReader(LandmarkReader):
    """Reads `Shapes`, with their labels and groups."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "Morphologika"

    def parse(self, source: Path) -> Shapes:
        file = _Sections.read(source)
        count, landmarks, dimensions = map(file.count, ("individuals", "landmarks", "dimensions"))
        if dimensions not in (2, 3):
            raise InputError(f"{source}: [dimensions] is {dimensions}; it must be 2 or 3.")
        each = landmarks * dimensions
        words = split_numbers("\n".join(file.lines.get("rawpoints", [])), [count * each])
        file.require("rawpoints", len(words), count * each, "numbers")
        numbers = to_numbers(words, lambda at: f"{source}, [rawpoints], specimen {at // each + 1}")
        points = numbers.reshape(count, landmarks, dimensions)
        findings = self.mask(points)
        names = file.lines.get("names") or [str(row + 1) for row in range(count)]
        file.require("names", len(names), count, "lines")
        labels = file.groups(count) | file.labels(count)
        return Shapes(points, names, labels=labels, findings=tuple(findings))


@attrs.frozen
class _Sections:
    path: Path
    lines: dict[str, list[str]]

    @classmethod
    def read(cls, path: Path) -> "_Sections":
        _, *parts = _SECTION.split(unix_lines(read_format(path)))
        sections = {}
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            if (key := name.replace(" ", "").lower()) in sections:
                raise InputError(f"{path} has two [{key}] sections; keep one data set to a file.")
            lines = map(str.strip, text.split("\n"))
            sections[key] = [line for line in lines if line and not line.startswith("'")]
        return cls(path, sections)

    def count(self, section: str) -> int:
        number = whole_number(" ".join(self.lines.get(section, [])))
        if not number:
            raise InputError(f"{self.path} gives no count under [{section}]; add it.")
        return number

    def require(self, section: str, found: int, needed: int, what: str) -> None:
        if found != needed:
            raise InputError(
                f"{self.path}: [{section}] has {found:,} {what} where the counts call for "
                f"{needed:,}; correct the section or the counts."
            )

    def labels(self, count: int) -> dict[str, tuple[str, ...]]:
        names = " ".join(self.lines.get("labels", [])).split()
        lines = self.lines.get("labelvalues", [])
        if not names or not lines:
            return {}
        values = lines if len(names) == 1 and len(lines) == count else " ".join(lines).split()
        self.require("labelvalues", len(values), count * len(names), "values")
        return {name: tuple(values[at :: len(names)]) for at, name in enumerate(names)}

    def groups(self, count: int) -> dict[str, tuple[str, ...]]:
        words = " ".join(self.lines.get("groups", [])).split()
        if not words:
            return {}
        sizes = [whole_number(word) or 0 for word in words[1::2]]
        self.require("groups", sum(sizes), count, "specimens")
        runs = zip(words[::2], sizes, strict=False)
        return {"group": tuple(name for name, size in runs for _ in range(size))}
