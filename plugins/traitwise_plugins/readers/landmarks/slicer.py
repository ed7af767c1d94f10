"""3D Slicer's markups, one specimen to a file, read into the LPS frame and millimetres.

.fcsv      "#" lines that state the frame and the columns, then a CSV row per point
.mrk.json  {"markups": [{"coordinateSystem", "coordinateUnits", "controlPoints": [...]}]}

A point that was never placed, or was skipped, is missing.
"""

import csv
import json
import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from traitwise import Floats, InputError, Shapes, known_format, listing, read_head, read_text
from traitwise_plugins.readers.landmarks.base import LandmarkReader, noting
from traitwise_plugins.readers.landmarks.numbers import to_numbers

_TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
_MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "µm": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1e3}
_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
#: Slicer 5 adds each point's status after the named columns; these mean that it has no position.
_UNPLACED = ("0", "1", "3")
#: Markups whose control points only place a box, a plane or a measurement.
_TOOLS = ("ROI", "Plane", "Line", "Angle")
_STATUSES = ("defined", "undefined", "preview", "missing")


@attrs.frozen
class FcsvReader(LandmarkReader):
    """Reads one specimen's `Shapes` from a fiducial list."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "3D Slicer markups"

    def parse(self, source: Path) -> Shapes:
        text = read_text(source)
        # Slicer can leave a carriage return inside a row.
        lines = text.replace("\r", "").split("\n") if "\n" in text.strip() else text.split("\r")
        try:
            rows = [row for line in lines for row in csv.reader([line]) if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(f"{source} is not an .fcsv file ({error}); save it again.") from None
        comments = (",".join(row).partition("=") for row in rows if row[0].startswith("#"))
        header = {key.strip("# ").lower(): value.strip(", ") for key, _, value in comments}
        columns = [name.strip() for name in header.get("columns", _COLUMNS).split(",")]
        rows = [row for row in rows if not row[0].startswith("#")]
        points = [dict(zip([*columns, "status"], row, strict=False)) for row in rows]
        for number, point in enumerate(points, 1):
            if not {"x", "y", "z", *columns[:11]} <= point.keys():
                raise InputError(
                    f"{source}, point {number}: the row is cut short; save it again from Slicer."
                )
        words = ["" if p.get("status") in _UNPLACED else p[a] for p in points for a in "xyz"]
        names = [point.get("label", "") for point in points]
        positions = _positions(source, words, header.get("coordinatesystem", "RAS"), self)
        return _specimen(source, [positions], names)


@attrs.frozen
class MarkupsReader(LandmarkReader):
    """Reads one specimen's `Shapes` from all the point lists of a markups file."""

    def recognises(self, source: object) -> bool:
        head = read_head(source) if isinstance(source, Path) else ""
        return head.lstrip().startswith("{") and '"markups"' in head

    def parse(self, source: Path) -> Shapes:
        text = read_text(source)
        try:
            markups = json.loads(text, strict=False)["markups"]
            tools = [m["type"] for m in markups if m.get("type") in _TOOLS]
            markups = [m for m in markups if m.get("type") not in _TOOLS]
            lists = [self._point_list(source, markup) for markup in markups]
            names = [str(p.get("label", "")) for m in markups for p in m["controlPoints"]]
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{source} is not a whole markups file ({type(error).__name__}: {error}); "
                "save it again from Slicer."
            ) from None
        if tools and not names:
            raise InputError(f"{source} holds only markups of type {tools[0]}; move it away.")
        shapes = _specimen(source, lists, names)
        if not tools:
            return shapes
        said = f"Markups that are not landmarks were left out: {listing(dict.fromkeys(tools))}."
        return noting(shapes, said)

    def _point_list(self, path: Path, markup: Any) -> tuple[Floats, list[str]]:
        words: list[str] = []
        for point in markup["controlPoints"]:
            status = str(point.get("positionStatus", "defined")).strip().lower()
            if status not in _STATUSES:
                raise InputError(f"{path}: the status {status[:40]!r} is unknown; save it again.")
            x, y, z = map(str, point["position"] if status == "defined" else [None] * 3)
            words += (x, y, z)
        unit = markup.get("coordinateUnits", "mm")
        unit = unit[0] if isinstance(unit, list) else unit
        if unit not in _MILLIMETRES:
            raise InputError(f"{path}: the unit {unit!r} is unknown; save it in mm.")
        frame = markup.get("coordinateSystem", "LPS")
        points, findings = _positions(path, words, frame, self)
        return points * _MILLIMETRES[unit], findings


def _positions(
    path: Path, words: list[str], frame: str, reader: LandmarkReader
) -> tuple[Floats, list[str]]:
    if frame.upper() not in _TO_LPS:
        raise InputError(f"{path}: the frame {frame[:40]!r} is unknown; save it as LPS or RAS.")
    points = to_numbers(words, lambda at: f"{path}, point {at // 3 + 1}").reshape(-1, 3)
    findings = reader.mask(points)
    signs = _TO_LPS[frame.upper()]
    if min(signs) < 0:
        findings.append("Coordinates in Slicer's RAS frame were turned to LPS (x and y negated).")
    return points * signs, findings


def _specimen(path: Path, lists: list[tuple[Floats, list[str]]], names: list[str]) -> Shapes:
    if not names:
        raise InputError(f"{path} holds no points; check that it was digitised.")
    # Slicer names points after their list, such as "skull-7", and lists after their specimen.
    stems, _, numbers = zip(*(name.strip().rpartition("-") for name in names), strict=True)
    automatic = len(set(stems)) == 1 and all(map(str.isdecimal, numbers))
    return Shapes(
        np.concatenate([points for points, _ in lists])[None],
        [re.sub(r"(\.mrk)?\.\w+$", "", path.name, flags=re.IGNORECASE)],
        landmark_names=numbers if automatic else tuple(map(str.strip, names)),
        findings=tuple(dict.fromkeys(note for _, notes in lists for note in notes)),
    )
