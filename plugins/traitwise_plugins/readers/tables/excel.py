"""Excel workbooks, .xlsx and .xls, whatever their extension."""

import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from traitwise import LIMITS, InputError, find_name, listing
from traitwise_plugins.readers.tables.grid import Grid, as_text, check_size
from traitwise_plugins.readers.tables.numbers import UNSAVED

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]++)(\d{1,18})["'][^<>]*+(?<!/)>""")
_SHARED_CELL = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w++:)?v>(\d{1,18})""")
_SHARED_END = re.compile(rb"</(?:\w++:)?si>")
_UNSAVED_FORMULA = re.compile(
    rb"""r=["']([A-Z]{1,3})(\d{1,7})["'](?![^<>]*t=["']str)[^<>]*+>\s*+<f\b[^<>]*+>(?:[^<]*+</f>)?"""
    rb"\s*+(?:<v\s*+/>|<v></v>)?\s*+</c>"
)
_UNREADABLE = "it is not an Excel workbook, or is damaged or locked; save it as .xlsx or CSV."


def is_workbook(path: Path) -> bool:
    """Whether a file starts as workbooks do."""
    with path.open("rb") as file:
        return file.read(4) in (_ZIP, _OLD_EXCEL)


def read_sheet(path: Path, name: str | None) -> Grid:
    """The cells of a sheet: the one named, or else the first visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            _check_expansion(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [find_name(name, book.sheet_names, "sheet")] if name else shown
        loaded = (book.get_sheet_by_name(each, load_merged_cells=True) for each in names)
        sheets = [sheet for sheet in loaded if sheet.height]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(_UNREADABLE) from None
    if not sheets:
        return Grid.of([], [], [], "")
    sheet = next((s for s in sheets if s.height > 1 and s.width > 1), sheets[0])
    rows = sheet.to_python(skip_empty_area=False)
    _repeat_merged_names(rows, sheet.merged_cell_ranges or [])
    findings = _mark_unsaved_formulas(path, sheet.name, rows) if zipfile.is_zipfile(path) else []
    flat = [as_text(cell) for row in rows for cell in row]
    grid = Grid.of(flat, list(map(len, rows)), range(1, len(rows) + 1), "")
    if others := [repr(other.name) for other in sheets if other is not sheet]:
        findings.append(f"The sheet {sheet.name!r} was read; --sheet chooses {listing(others)}.")
    if not name and (hidden := [repr(each) for each in book.sheet_names if each not in shown]):
        findings.append(f"Hidden sheets were passed over; --sheet chooses {listing(hidden)}.")
    return attrs.evolve(grid, findings=tuple(findings))


def _mark_unsaved_formulas(path: Path, sheet: str, rows: list[list[Any]]) -> list[str]:
    """Programs that write formulas do not work them out, and the cells would pass for empty."""
    with zipfile.ZipFile(path) as archive:
        cells = _UNSAVED_FORMULA.findall(_sheet_xml(archive, sheet))
    for letters, number in cells:
        row, column = int(number) - 1, _column_number(letters) - 1
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = UNSAVED
    if not cells:
        return []
    named = listing((letters + number).decode() for letters, number in cells)
    cure = "open the workbook in Excel or LibreOffice and save it again"
    return [f"The formulas in {named} were saved without their values; {cure}."]


def _sheet_xml(archive: zipfile.ZipFile, sheet: str) -> bytes:
    from lxml import etree

    def elements(part: str, tag: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False)
        return etree.fromstring(archive.read(part), parser).iter("{*}" + tag)

    with suppress(KeyError, ValueError, etree.XMLSyntaxError):
        [entry] = (e for e in elements("xl/workbook.xml", "sheet") if e.get("name") == sheet)
        [key] = (value for name, value in entry.items() if name.endswith("}id"))
        links = elements("xl/_rels/workbook.xml.rels", "Relationship")
        [target] = (link.get("Target", "") for link in links if link.get("Id") == key)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    return b""


def _repeat_merged_names(rows: list[list[Any]], merged: list[Any]) -> None:
    """A name merged down a column stands for each of its rows."""
    for (top, left), (bottom, right) in merged:
        inside = 0 < top < len(rows) and left == right < len(rows[top])
        if inside and isinstance(rows[top][left], str):
            for row in range(top + 1, min(bottom + 1, len(rows))):
                if rows[row][left] != "":
                    break
                rows[row][left] = rows[top][left] or " "


def _check_expansion(path: Path) -> None:
    """A sheet is loaded as a full rectangle with each shared text copied, so measure it first."""
    with zipfile.ZipFile(path) as archive:
        LIMITS.check_archive(path, archive)
        parts = {part.filename.lower(): part for part in archive.infolist()}
        if "xl/workbook.xml" not in parts:
            raise InputError(_UNREADABLE)

        def content(name: str) -> bytes:
            with archive.open(parts[name]) as file:
                return file.read(parts[name].file_size + 1)

        shared = content("xl/sharedstrings.xml") if "xl/sharedstrings.xml" in parts else b""
        sizes = dict(enumerate(map(len, _SHARED_END.split(shared))))
        cells = text = 0
        for xml in map(content, parts):
            last_row, letters = 0, {b""}
            for cell in _FILLED_CELL.finditer(xml):
                letters.add(cell[1])
                last_row = max(last_row, int(cell[2]))
            width = max(map(_column_number, letters))
            check_size(last_row, width)
            cells += last_row * width
            text += sum(sizes.get(int(cell[1]), 0) for cell in _SHARED_CELL.finditer(xml))
    if text > LIMITS.file_bytes or cells > LIMITS.table_cells:
        raise InputError("its sheets expand past the limit; save the one you need as CSV.")


def _column_number(letters: bytes) -> int:
    return sum(26**place * (code - 64) for place, code in enumerate(letters[:7].upper()[::-1]))
