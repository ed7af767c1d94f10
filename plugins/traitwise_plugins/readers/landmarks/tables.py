"""Tables whose headers name coordinates, as CSV, a spreadsheet or a DataFrame.

Wide: a row per specimen, and columns that join an axis to a landmark's number or name, in any
order: ``x1``, ``X_1``, ``1.x``, ``LM1x``, ``nasion_x``, ``x.nasion``. Long: a row per point, with
columns ``landmark``, ``x``, ``y`` and perhaps ``z``. Other columns name or label the specimens.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from traitwise import Floats, InputError, Shapes, name_key
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.base import LandmarkReader, origin
from traitwise_plugins.readers.landmarks.numbers import to_numbers
from traitwise_plugins.readers.landmarks.specimens import id_columns
from traitwise_plugins.readers.tables.top import top_rows

if TYPE_CHECKING:
    import pandas as pd

_AXIS_PATTERNS = [
    re.compile(r"(?P<landmark>.*\d|.+(?=[ .-]))[ .-]?(?P<axis>[xyz])"),
    re.compile(r"(?P<axis>[xyz])(?:[ .-]|(?=\d))(?P<landmark>.+)"),
]
_LANDMARK_COLUMNS = ("landmark", "landmarks", "lm", "point", "landmark id", "landmark number")


@attrs.frozen
class CoordinatesReader(LandmarkReader):
    """Reads `Shapes` from a wide or a long table."""

    sheet: str | None = None

    def recognises(self, source: object) -> bool:
        return any(_is_wide(row) or _long_columns(row) for row in top_rows(source, self.sheet))

    def parse(self, source: Source) -> Shapes:
        from traitwise_plugins.readers.tables.cells import read_cells

        findings: list[str] = []
        cells = read_cells(source, sheet=self.sheet, note=findings.append)
        long = _long_columns(list(cells))
        described, names, points = _long(cells, long, source) if long else _wide(cells, source)
        return labelled(points, described, findings + self.mask(points), names)


def cell_numbers(cells: "pd.DataFrame", source: Source) -> Floats:
    """Cells as a matrix of numbers, NaN for a gap."""
    if not cells.size:
        raise InputError(f"{origin(source)} holds no coordinates; check that it is the one.")
    width = cells.shape[1]

    def place(at: int) -> str:
        return f"{origin(source)}, data row {at // width + 1}, column {cells.columns[at % width]}"

    return to_numbers(cells.to_numpy(dtype=object).ravel().tolist(), place).reshape(-1, width)


def labelled(
    points: Floats, described: "pd.DataFrame", findings: list[str], names: Sequence[str] = ()
) -> Shapes:
    """Shapes from their points and the table's other columns, one of which may be the ids."""
    labels = {str(name): tuple(described[name]) for name in described}
    distinct = [name for name, values in labels.items() if len(set(values)) == len(values)]
    if named := id_columns(list(labels)):
        ids = labels.pop(named[0]) if name_key(named[0]) == "id" else labels[named[0]]
    else:
        ids = labels[distinct[0]] if distinct else tuple(map(str, range(1, len(points) + 1)))
    return Shapes(points, ids, labels=labels, landmark_names=tuple(names), findings=tuple(findings))


def _landmark_columns(header: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each landmark's column for each axis, leaving out names that have only one axis."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for column in header:
        key = name_key(column[:200])
        if match := next(filter(None, (p.fullmatch(key) for p in _AXIS_PATTERNS)), None):
            found[match["landmark"]].setdefault(match["axis"], column)
    return {name: axes for name, axes in found.items() if len(axes) > 1 or name.isdecimal()}


def _is_wide(header: Sequence[str]) -> bool:
    """A table of traits may hold a pair or two, such as ``utm_x`` and ``utm_y``, but not three."""
    return sum(axes.keys() >= {"x", "y"} for axes in _landmark_columns(header).values()) >= 3


def _long_columns(header: Sequence[str]) -> list[str]:
    by_key = {name_key(column): column for column in header}
    landmark = next((by_key[key] for key in _LANDMARK_COLUMNS if key in by_key), None)
    if landmark is None or not by_key.keys() >= {"x", "y"} or len(header) > 12:
        return []
    return [landmark, *(by_key[axis] for axis in "xyz" if axis in by_key)]


def _in_order(names: Sequence[str]) -> list[str]:
    """Numbered landmarks by number, whatever the order of the columns; others as they come."""
    stems = [name.rstrip("0123456789") for name in names]
    if len(set(stems)) > 1 or stems[0] in names:
        return list(names)
    return sorted(names, key=lambda name: name[len(stems[0]) :].zfill(12))


def _wide(cells: "pd.DataFrame", source: Source) -> tuple["pd.DataFrame", list[str], Floats]:
    columns = _landmark_columns(list(cells))
    if not columns:
        raise InputError(f"{origin(source)} has no coordinates; head them x1, y1, x2 and so on.")
    axes = "xyz" if any("z" in found for found in columns.values()) else "xy"
    names = _in_order(list(columns))
    for name in names:
        if absent := set(axes) - columns[name].keys():
            raise InputError(
                f"{origin(source)}: landmark {name} has no {min(absent)} column; add it, or "
                "remove the landmark."
            )
    chosen = [columns[name][axis] for name in names for axis in axes]
    points = cell_numbers(cells[chosen], source).reshape(len(cells), -1, len(axes))
    return cells.drop(columns=chosen), names, points


def _long(
    cells: "pd.DataFrame", columns: list[str], source: Source
) -> tuple["pd.DataFrame", list[str], Floats]:
    landmark, *axes = columns
    numbers = cell_numbers(cells[axes], source)
    others = cells.drop(columns=columns)
    naming = id_columns(list(others))[:1] or list(others)
    specimen = np.zeros(len(cells), dtype=int)
    if naming:
        specimen = others.groupby(naming, sort=False).ngroup().to_numpy()
    names = _in_order(list(dict.fromkeys(cells[landmark])))
    position = cells[landmark].map({name: at for at, name in enumerate(names)}).to_numpy()
    places = (specimen.max() + 1) * len(names)
    repeated = cells[[landmark]].assign(specimen_number=specimen).duplicated().to_numpy()
    if repeated.any() or places > 10 * len(cells):
        raise InputError(
            f"{origin(source)}, data row {repeated.argmax() + 1}: the rows do not give each "
            "specimen each landmark once; name the specimens in a column headed id."
        )
    points = np.full((specimen.max() + 1, len(names), len(axes)), np.nan)
    points[specimen, position] = numbers
    return others.iloc[np.unique(specimen, return_index=True)[1]], names, points
