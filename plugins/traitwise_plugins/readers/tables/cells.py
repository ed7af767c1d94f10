"""Any table as text, before its columns are given a meaning."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import LIMITS, InputError, TraitTable, known_format, listing, read_text
from traitwise_plugins.readers.tables.bulk import read_bulk
from traitwise_plugins.readers.tables.delimited import split_text, tidied
from traitwise_plugins.readers.tables.excel import is_workbook, read_sheet
from traitwise_plugins.readers.tables.grid import Texts, as_text, check_size
from traitwise_plugins.readers.tables.layout import Cells, find_table


def read_cells(
    source: Path | pd.DataFrame,
    header: bool | None = True,
    sheet: str | None = None,
    note: Callable[[str], object] | None = None,
) -> pd.DataFrame:
    """The cells of a table as stripped text, "" where empty.

    Titles, blank rows, a row of units and totals are left out, and `note` is given a finding for
    each. Columns are numbered from 0 if there is no header; with ``header=None``, whether there is
    one is judged from the content.
    """
    cells = load_cells(source, header, sheet)
    if note and isinstance(source, Path):
        for finding in cells.findings:
            note(f"{source.name}: {finding}")
    names = None if cells.names is None else column_names(cells.names, note)
    frame = pd.DataFrame(np.column_stack(list(map(texts, cells.columns))), dtype=str)
    return frame if names is None else frame.set_axis(names, axis=1)


def load_cells(
    source: Path | pd.DataFrame, header: bool | None, sheet: str | None, floats: bool = False
) -> Cells:
    """The columns of a file or DataFrame, with what was decided in finding them.

    With `floats`, a file's columns of plain decimal numbers may come as floats and not as text.
    """
    if not isinstance(source, Path | pd.DataFrame):
        raise InputError(f"Expected a table's path or a DataFrame, got a {type(source).__name__}.")
    with naming(source):
        if isinstance(source, pd.DataFrame):
            return _of_frame(source)
        LIMITS.check_file(source)
        if is_workbook(source):
            return find_table(read_sheet(source, sheet), header)
        if known := known_format(source):
            raise InputError(
                f"its format is {known}, which is not a table; check that it is the one."
            )
        text = tidied(read_text(source))
        return read_bulk(text, header, floats) or find_table(split_text(text), header)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start any error raised inside with the name of the source."""
    name = str(source) if isinstance(source, Path) else "The DataFrame"
    try:
        yield
    except InputError as error:
        if str(error).startswith(name):
            raise
        raise InputError(f"{name}: {error}") from None


def column_names(header: list[str], note: Callable[[str], object] | None = None) -> list[str]:
    """A header with a name for each column that lacks one, and a number after each repeat."""
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    taken, seen, renamed = set(names), Counter[str](), []
    for at, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[at] = next(n for k in count(seen[name]) if (n := f"{name}_{k}") not in taken)
            taken.add(names[at])
            renamed.append(f"{name} in column {at + 1:,} as {names[at]}")
    if renamed and note:
        note(f"Repeated headings were renamed: {listing(renamed)}.")
    return names


def texts(column: NDArray[Any]) -> Texts:
    """Any column as text, "" where it is empty."""
    return column if column.dtype == object else _as_texts(column)


def _as_texts(values: Any) -> Texts:
    codes, distinct = pd.factorize(values)
    found: Texts = np.array([*map(as_text, distinct.tolist()), ""], dtype=object)[codes]
    return found


def _of_frame(frame: pd.DataFrame) -> Cells:
    frame = TraitTable.with_index_as_columns(frame)
    check_size(*frame.shape)
    if not frame.shape[1]:
        raise InputError("it has no columns; check that it is the one you meant.")
    # Floats are taken in one block, as a wide table has too many columns to take singly.
    is_float = [dtype == np.float64 for dtype in frame.dtypes.tolist()]
    floats = iter((frame if all(is_float) else frame.iloc[:, is_float]).to_numpy(float).T)
    columns = [
        next(floats) if it else _of_series(frame.iloc[:, at]) for at, it in enumerate(is_float)
    ]
    return Cells([" ".join(str(name).split()) for name in frame.columns.tolist()], columns)


def _of_series(column: pd.Series) -> Any:
    if column.dtype == np.int32:
        # The least integer is R's NA.
        return np.where(column == np.iinfo(np.int32).min, np.nan, column)
    if column.dtype == np.float32:
        # By way of text, so that 0.1 stays 0.1.
        return column.to_numpy().astype(str).astype(float)
    if column.dtype.kind == "f" or (
        column.dtype.kind in "iu" and not (column.abs() >= 2**53).any()
    ):
        return column.to_numpy(float, na_value=np.nan)
    try:
        return _as_texts(column)
    except TypeError:
        raise InputError(f"{column.name} holds lists or the like; drop that column.") from None
