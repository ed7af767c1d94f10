"""A glance at the top of a table, which tells readers of its dialects whether it is theirs."""

from pathlib import Path

from traitwise import read_head
from traitwise_plugins.readers.tables.excel import is_workbook

#: Title rows may come before the header.
_TOP_ROWS = 20


def top_rows(source: object, sheet: str | None) -> list[list[str]]:
    """The first rows of what may be a table, roughly split."""
    if not isinstance(source, Path):
        return [list(map(str, getattr(source, "columns", [])))]
    if source.is_file() and is_workbook(source):
        from traitwise_plugins.readers.tables.cells import read_cells

        return [list(map(str, read_cells(source, None, sheet)))]
    lines = [line for line in read_head(source).splitlines() if line.strip(" ,;\t")][:_TOP_ROWS]
    split = (line.split(next((mark for mark in "\t;,|" if mark in line), None)) for line in lines)
    return [[cell.strip(" \"'") for cell in row] for row in split]
