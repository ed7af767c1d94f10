"""Finding the table in a grid: its header, and the titles, units and totals around it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from traitwise import Bools, InputError, Ints, listing
from traitwise_plugins.readers.tables.grid import Grid, Texts
from traitwise_plugins.readers.tables.headings import heads, is_heading, is_summary
from traitwise_plugins.readers.tables.numbers import UNIT, is_gap, looks_numeric

_TOP_ROWS, _TOP_COLUMNS = 80, 100
_STATISTIC = re.compile(r"(?i)(n|count|s\.?e\.?m?|cv|var(iance)?|range):?")
_REMARK = re.compile(r"[#*†] ?[^\W\d]|(?i:notes?|sources?)\b.*:|(\S++\s++){6}")
_SPLIT_NUMBER = re.compile(r"(?<![^,])-?\d++,\d++(?![^,])")


@attrs.frozen(eq=False)
class Cells:
    """A table's columns, before they are given a meaning.

    Attributes:
        names: The header, with "" where a column has no name; None if there is no header.
        columns: Arrays of text or of floats.
        lines: Where each row is in its file, if there is one.
        units: From a row of units, by the column's position.
        findings: What was skipped or assumed.
        delimiter: What stood between the cells of a text file.
    """

    names: list[str] | None
    columns: list[NDArray[Any]]
    lines: Ints | None = None
    units: Mapping[int, str] = attrs.field(factory=dict)
    findings: Sequence[str] = ()
    delimiter: str = ""

    def place(self, row: int) -> str:
        """A row, for a message."""
        line = "" if self.lines is None else f" (line {self.lines[row]:,})"
        return f"row {row + 1:,}{line}"


def find_table(grid: Grid, header: bool | None) -> Cells:
    """The table in a grid. With ``header=None``, whether it has one is judged by its content."""
    filled = grid.cells.astype(bool)
    rows = np.flatnonzero(filled.any(axis=1))
    if not rows.size:
        raise InputError("it is empty; check that it is the file you meant.")
    findings = list(grid.findings)
    first_used = int(filled.any(axis=0).argmax())
    top = _Top.of(grid.cells[rows[:_TOP_ROWS], first_used:][:, :_TOP_COLUMNS], rows[:_TOP_ROWS])
    start = top.first_row()
    if start:
        findings.append(f"Skipped as a title: {_quote(grid, rows[:start])}.")
    head, body = rows[start], rows[start:]
    names, units = None, dict[int, str]()
    if top.is_header(start) if header is None else header:
        names, body = [" ".join(name.split()) for name in grid.cells[head]], body[1:]
        if top.is_units(start + 1):
            names, units = _with_second_line(names, grid.cells[body[0]].tolist())
            what = "units" if units else "more of the header"
            findings.append(f"Read as {what}: {_quote(grid, body[:1])}.")
            body = body[1:]
        if (repeats := _header_repeats(grid, head, body)).size:
            findings.append(f"Skipped as a repeat of the header: {_quote(grid, repeats)}.")
            body = np.setdiff1d(body, repeats)
    if footer := _footer_size(grid.cells, body[-_TOP_ROWS:], bool(top.numeric.any())):
        findings.append(f"Skipped as notes or totals: {_quote(grid, body[-footer:])}.")
        body = body[:-footer]
    _refuse_second_table(grid, body, first_used + np.flatnonzero(top.numeric))
    if names is not None and _has_row_names(grid, head, body):
        names, units = ["", *names[:-1]], {}
    elif names is not None:
        findings += _check_lengths(grid, filled, head, body)
    has_values = np.asarray(filled[body].any(axis=0)).tolist()
    kept = [at for at, is_used in enumerate(has_values) if is_used or (names and names[at])]
    # A slice spares copying the cells.
    unbroken = body.size and body[-1] - body[0] + 1 == body.size
    taken = slice(body[0], body[-1] + 1) if unbroken else body
    return Cells(
        None if names is None else [names[at] for at in kept],
        [grid.cells[:, at][taken] for at in kept],
        grid.lines[body],
        {new: units[at] for new, at in enumerate(kept) if at in units},
        findings,
        grid.delimiter,
    )


@attrs.frozen(eq=False)
class _Top:
    """The first rows that are not blank, their places, and which cells and columns are numbers."""

    cells: Texts
    places: Ints
    is_number: Bools
    is_word: Bools
    numeric: Bools

    @classmethod
    def of(cls, cells: Texts, places: Ints) -> "_Top":
        is_number = np.vectorize(looks_numeric, otypes=[bool])(cells)
        is_word = ~is_number & ~np.vectorize(is_gap, otypes=[bool])(cells)
        lower = slice(len(cells) // 2, None)
        # Over a single row of values, a row of units is half of these.
        is_unit = np.array([bool(UNIT.fullmatch(cell.strip("()[]"))) for cell in cells[lower][0]])
        words = is_word[lower].sum(axis=0) - (is_unit & is_word[lower][0])
        numeric = is_number[lower].sum(axis=0) > words
        return cls(cells, places, is_number, is_word, numeric)

    def first_row(self) -> int:
        """The row after any titles."""
        counts = self.cells.astype(bool).sum(axis=1)
        usual = np.median(counts[len(counts) // 2 :])
        for row in range(len(counts) - 1):
            alone = counts[row] == 1 and self.cells[row, 0] and counts[row + 1 :].max() > 1
            sparse = counts[row] < 0.5 * usual and not self._is_data(row + 1)
            keys = [cell.endswith(":") for cell in self.cells[row] if cell]
            is_detail = keys == [True, False] and not is_heading(self.cells[row, 0])
            if not (alone or sparse or is_detail or self._yields_to_next(row, counts)):
                return row
        return len(counts) - 1 if len(counts) > 1 and counts[-1] > counts[:-1].max() == 1 else 0

    def _is_data(self, row: int) -> bool:
        return bool(self.is_number[row, self.numeric].sum() > self.numeric.sum() / 2)

    def _yields_to_next(self, row: int, counts: Ints) -> bool:
        """Whether a row of several cells is a title, since one of the next is a better header."""
        if self._is_data(row) and counts[row] >= counts.max():
            return False
        headings = sum(map(is_heading, self.cells[row]))
        for later in range(row + 1, min(row + 6, len(counts) - 1)):
            if self._is_data(later) or self.is_units(later):
                return False
            fuller, apart = counts[later] > counts[row], self.places[later] - self.places[row]
            set_off = apart > later - row and self.places[later + 1] == self.places[later] + 1
            if self.numeric.any():
                better = self.is_word[later, self.numeric].all()
                if better and (fuller or set_off or self._has_heading(later) > headings):
                    return True
            elif self._has_heading(later) and (fuller or set_off) and counts[later] == counts.max():
                return True
        return False

    def _has_heading(self, row: int) -> bool:
        below = self.cells[row + 1 :]
        return any(heads(cell, below[:, at]) for at, cell in enumerate(self.cells[row]))

    def is_header(self, row: int) -> bool:
        if self.is_word[row, self.numeric].any():
            return not self._is_data(row) or self._has_heading(row) or self.numeric.sum() < 3
        if self._has_heading(row) and not self.is_number[row].any():
            return True
        # Years or wavelengths may head columns, in order, after a usual heading.
        numbers = [int(cell) for cell in self.cells[row] if cell.isdecimal() and len(cell) < 9]
        ordered = len(numbers) == self.is_number[row].sum() and numbers == sorted(set(numbers))
        counted = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[-1] + 1))
        is_corner = counted and numbers[0] <= 1 and not self.is_number[row + 1 :, 0].any()
        return ordered and (
            is_heading(self.cells[row, 0]) or (is_corner and not self.cells[row, 0])
        )

    def is_units(self, row: int) -> bool:
        if row >= len(self.cells) - 1 or self.is_number[row].any():
            return False
        if set(self.cells[row]) <= {"", "-"}:
            return True
        over_numbers = self.cells[row, self.numeric & self.is_word[row]]
        known = [cell[0] in "([" or bool(UNIT.fullmatch(cell.lower())) for cell in over_numbers]
        others = self.cells[row, ~self.numeric & self.is_word[row]]
        unnamed = all(cell[0] in "([" or cell.lower().startswith("unit") for cell in others)
        if (
            len(set(over_numbers)) == self.numeric.sum() > 1
            and self._has_heading(row - 1)
            and self._has_heading(row)
        ):
            return True  # A second line of headings.
        if unnamed and not self.numeric.all():
            return any(known) or len(known) > max(1, self.numeric.sum() / 2)
        return sum(known) > len(known) / 2 and not self._has_heading(row)


def _with_second_line(upper: list[str], lower: list[str]) -> tuple[list[str], dict[int, str]]:
    """The names and units of a header of two lines.

    The second holds units if the first will do alone. Otherwise, Head over length and width gives
    Head length and Head width.
    """
    needed = [name for name, below in zip(upper, lower, strict=True) if below]
    if all(needed) and len(set(needed)) == len(needed):
        return upper, {at: unit.strip("()[]") for at, unit in enumerate(lower) if unit}
    spanning: Iterator[str] = accumulate(upper, lambda last, name: name or last)
    columns = zip(upper, spanning, lower, strict=True)
    names = [" ".join(f"{span} {below}".split()) if below else own for own, span, below in columns]
    return names, {}


def _last_heading(grid: Grid, head: int) -> int:
    return int(np.flatnonzero(grid.cells[head].astype(bool))[-1])


def _header_repeats(grid: Grid, head: int, body: Ints) -> Ints:
    """The rows that are the header again. In a single column, such a row may be a value."""
    if not (last := _last_heading(grid, head)):
        return body[:0]
    alike = body[grid.cells[body, last] == grid.cells[head, last]]
    return np.asarray(alike[(grid.cells[alike] == grid.cells[head]).all(axis=1)])


def _footer_size(cells: Texts, rows: Ints, has_numbers: bool) -> int:
    """How many of the last rows are remarks or totals."""
    last, set_off = cells[rows], np.diff(rows) > 1
    starts = [next(cell for cell in row if cell) for row in last]
    counts = Counter(starts)
    size = 0
    upwards = zip(last[:0:-1], starts[:0:-1], set_off[::-1], strict=True)
    for count, (row, start, apart) in enumerate(upwards, 1):
        is_prose = _REMARK.match(start) or (apart and set_off.mean() < 1 and start.count(" ") > 2)
        is_remark = is_prose and np.count_nonzero(row) == 1 < len(row)
        is_lone = has_numbers and counts[start] == 1
        if _REMARK.match(starts[0]):
            break
        if is_remark or (is_lone and is_summary(start)):
            size = count
        # N and SE may as well be sites, unless a row such as Mean stands above them.
        elif not (is_lone and _STATISTIC.fullmatch(start)):
            break
    return size


def _refuse_second_table(grid: Grid, body: Ints, numeric: Ints) -> None:
    for row in body[1:][np.diff(body) > 1][:_TOP_ROWS]:
        over_numbers = [cell for cell in grid.cells[row, numeric] if not is_gap(cell)]
        is_varied = len(set(over_numbers)) >= min(2, len(numeric)) > 0
        if is_varied and not any(map(looks_numeric, over_numbers)):
            raise InputError(
                f"a second table seems to start at {_quote(grid, row[None])}; keep one table to "
                "a file or sheet."
            )


def _has_row_names(grid: Grid, head: int, body: Ints) -> bool:
    """R writes no heading over row names, so that every row is one cell longer than the header."""
    width = grid.lengths[head] + 1
    if not body.size or (grid.lengths[body] != width).any():
        return False
    first, last = grid.cells[body, 0], grid.cells[body, width - 1]
    # With commas between cells, a decimal comma in every row would look the same.
    plausible = grid.delimiter != "," or not all(map(str.isdecimal, last))
    return plausible and bool(last.astype(bool).all()) and len(set(first)) == len(first)


def _check_lengths(grid: Grid, filled: Bools, head: int, body: Ints) -> list[str]:
    width = grid.lengths[head]
    long = body[filled[body, width:].any(axis=1)]
    short = body[grid.lengths[body] <= _last_heading(grid, head)]
    if not long.size and body.size and np.median(grid.lengths[body]) == width:
        # A decimal comma makes one cell too many, which is empty if the row ends in a gap.
        long = body[(grid.lengths[body] > width) & (grid.delimiter == ",")]
        long = long[[bool(_SPLIT_NUMBER.search(",".join(grid.cells[row]))) for row in long]]
    if (wrong := np.append(long, short) if grid.delimiter == " " else long).size:
        others = listing(grid.lines[wrong[1:]].tolist(), 50)
        also = f" So too for lines {others}." if others else ""
        raise InputError(
            f"line {grid.lines[wrong[0]]:,} has {grid.lengths[wrong[0]]:,} cells but the header "
            f"has {width:,}; look for a missing heading, or quote cells that hold "
            f"{grid.delimiter!r}.{also}"
        )
    if not short.size:
        return []
    lines = listing(grid.lines[short].tolist(), 4)
    return [f"Lines with fewer cells than the header were taken to end in gaps: {lines}."]


def _quote(grid: Grid, rows: Ints) -> str:
    text = " ".join(filter(None, grid.cells[rows[0]]))
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return f"line {grid.lines[rows[0]]:,} ({text[:40]!r}){more}"
