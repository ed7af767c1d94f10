"""Rohlf's TPS format.

file   = { record }
record = ("LM=" | "LM3=") n  n points  [ "CURVES=" m { "POINTS=" n  n points } ]  { key "=" text }
key    = "IMAGE" | "ID" | "SCALE" | "VARIABLES" | "COMMENT", in any order and letter case

Outlines and radii, whose points are not homologous, are left out.
"""

import csv
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NoReturn

import attrs
import numpy as np

from traitwise import InputError, Shapes, known_format, listing, read_format
from traitwise_plugins.readers.landmarks.base import LandmarkReader
from traitwise_plugins.readers.landmarks.numbers import (
    split_numbers,
    to_numbers,
    unix_lines,
    whole_number,
)

_KEY_LINE = re.compile(r"\n[ \t]*+([A-Za-z][A-Za-z0-9]*+)[ \t]*+=([^\n]*)")
_UNMATCHED = {"OUTLINES", "RADII", "RADIIXY"}


@attrs.frozen
class TpsReader(LandmarkReader):
    """Reads `Shapes`, multiplied by their SCALE.

    Attributes:
        curves: Whether to read the points of curves as well as the fixed landmarks.
    """

    curves: bool = True

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "TPS"

    def parse(self, source: Path) -> Shapes:
        records = _Parser(source, self.curves).records()
        _require_alike(source, records)
        words = [word for record in records for word in record.words]
        each = len(records[0].words)
        numbers = to_numbers(words, lambda at: records[at // each].place(source))
        points = numbers.reshape(len(records), -1, records[0].dimensions)
        findings = self.mask(points)
        scales = np.array([record.scale(source) for record in records])
        labels = [record.labels() for record in records]
        names = dict.fromkeys(name for found in labels for name in found)
        return Shapes(
            points * np.nan_to_num(scales, nan=1)[:, None, None],
            [record.name for record in records],
            images=[record.keys.get("IMAGE", "") for record in records],
            curves=tuple(records[0].curves),
            labels={name: tuple(found.get(name, "") for found in labels) for name in names},
            unscaled=np.isnan(scales),
            findings=(*findings, *_remarks(records, self.curves)),
        )


@attrs.define
class _Record:
    number: int
    line: int
    dimensions: int
    fixed: int = 0
    words: list[str] = attrs.Factory(list)
    curves: list[int] = attrs.Factory(list)
    keys: dict[str, str] = attrs.Factory(dict)
    in_outlines: bool = False

    @property
    def name(self) -> str:
        image = self.keys.get("IMAGE")
        return self.keys.get("ID") or (image and PureWindowsPath(image).stem) or str(self.number)

    def place(self, path: Path) -> str:
        return f"{path}, record {self.number} ({self.name[:60]}, from line {self.line})"

    def scale(self, path: Path) -> float:
        text = self.keys.get("SCALE", "")
        [scale] = to_numbers([text], lambda _: f"{self.place(path)}, SCALE")
        if scale < 0 or scale > 1e30:
            raise InputError(f"{self.place(path)}: SCALE={text[:40]} is impossible; correct it.")
        return float(scale) or np.nan

    def labels(self) -> dict[str, str]:
        with suppress(csv.Error, KeyError):
            [cells] = csv.reader([self.keys["VARIABLES"]], skipinitialspace=True)
            pairs = (cell.partition("=") for cell in cells)
            return {name.strip(): value.strip() for name, equals, value in pairs if equals}
        return {}


@attrs.define
class _Parser:
    path: Path
    keep_curves: bool
    line: int = 0

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"{self.path}, line {self.line}: {problem}")

    def records(self) -> list[_Record]:
        title, *parts = _KEY_LINE.split("\n" + unix_lines(read_format(self.path)))
        self.line = title.count("\n") + 1
        records: list[_Record] = []
        for key, value, below in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            key, value = key.upper(), value.strip()
            if key in ("LM", "LM3"):
                records.append(_Record(len(records) + 1, self.line, 3 if key == "LM3" else 2))
                records[-1].fixed = self.add_points(records[-1], key, value, below)
            elif records:
                self.add_key(records[-1], key, value, below)
            elif key != "COMMENT":
                self.fail(f"{key}= comes before any LM=; start each specimen with its LM= line.")
            self.line += below.count("\n") + 1
        if not any(record.words for record in records):
            if any(_UNMATCHED & record.keys.keys() for record in records):
                raise InputError(
                    f"{self.path} holds only outlines, whose points do not correspond between "
                    "specimens; resample them as curves of equal length in tpsDig or tpsUtil."
                )
            raise InputError(f"{self.path} holds no landmarks; check that it was digitised.")
        return records

    def add_key(self, record: _Record, key: str, value: str, below: str) -> None:
        if key in ("CURVES", "OUTLINES"):
            record.in_outlines = key == "OUTLINES"
        if key == "POINTS":
            if self.keep_curves and not record.in_outlines:
                record.curves.append(self.add_points(record, key, value, below))
            return
        if key in record.keys and key in ("ID", "IMAGE", "SCALE") and record.keys[key] != value:
            self.fail(f"a second {key}= in one record; remove it, or add the missing LM= line.")
        if below.strip() and key in ("ID", "IMAGE", "SCALE", "CURVES"):
            self.fail(f"unexpected text follows {key}=; remove it, or add the missing LM= line.")
        record.keys[key] = value

    def add_points(self, record: _Record, key: str, value: str, below: str) -> int:
        count = whole_number(value)
        if count is None:
            self.fail(f"{key}={value[:40]} is not a count; give the number of points.")
        words = split_numbers(below, (2 * count, 3 * count))
        lines = below.strip().count("\n") + 1
        # Some programs write three columns under a plain LM=.
        if not record.words and lines == count and len(words) == 3 * count:
            record.dimensions = 3
        if len(words) != count * record.dimensions or 1 < lines < count:
            self.fail(
                f"{key}={count} in {record.dimensions}D needs {count * record.dimensions:,} "
                f"numbers, a point to a line, but {len(words):,} follow; correct the count or the "
                "points, and write NA for a missing coordinate."
            )
        record.words += words
        return count


def _require_alike(path: Path, records: list[_Record]) -> None:
    first = records[0]
    for record in records:
        if (record.fixed, record.dimensions) != (first.fixed, first.dimensions):
            raise InputError(
                f"{record.place(path)} has {record.fixed} landmarks in {record.dimensions}D, but "
                f"record 1 has {first.fixed} in {first.dimensions}D; give all the same landmarks, "
                "with NA for a missing one."
            )
        if record.curves != first.curves:
            raise InputError(
                f"{record.place(path)} has curves of {listing(record.curves) or 'no'} points, but "
                f"record 1 has {listing(first.curves) or 'none'}; resample them alike, or leave "
                'them out with --reader "tps(curves=false)".'
            )


def _remarks(records: list[_Record], keep_curves: bool) -> list[str]:
    remarks = []
    held = len(records[0].curves)
    miscounted = [r for r in records if whole_number(r.keys.get("CURVES", "0")) != held]
    if miscounted and keep_curves:
        remarks.append(
            f"The CURVES= line of {listing(record.name for record in miscounted)} does not match "
            f"the {held} curves that follow it; all {held} were read."
        )
    if any(_UNMATCHED & record.keys.keys() for record in records):
        remarks.append("Outlines and radii were left out; only landmarks and curves are read.")
    return remarks
