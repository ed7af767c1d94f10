"""A long and regular text table: its layout is found from its two ends, and pandas reads the rest.

Whatever is irregular gives None, and is left to the general reader and its exact errors.
"""

import io
from collections.abc import Collection
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import InputError
from traitwise_plugins.readers.tables import headings, numbers
from traitwise_plugins.readers.tables.delimited import split_text, unguarded
from traitwise_plugins.readers.tables.grid import Texts, check_size
from traitwise_plugins.readers.tables.layout import Cells, find_table

_END_LINES = 120
_WORTH_PANDAS = 1_000
_GAPS = list(filter(numbers.is_gap, numbers.GAPS))


def read_bulk(text: str, header: bool | None, floats: bool) -> Cells | None:
    """The table in a text; with `floats`, columns of plain decimal numbers skip being text."""
    text = text.rstrip("\r\n")
    top = text.split("\n", _END_LINES)
    n_lines = text.count("\n") + 1
    if n_lines < _WORTH_PANDAS or "\0" in text:
        return None
    sample = top[:-1] + top[-1].rsplit("\n", _END_LINES)[1:]
    try:
        ends = find_table(split_text("\n".join(sample)), header)
    except InputError:
        return None
    first = len(sample) - len(ends.columns[0])
    is_unbroken = np.array_equal(np.arange(first, len(sample)) + 1, np.asarray(ends.lines))
    if not is_unbroken or first > _END_LINES or ends.delimiter == " " or len(ends.columns) < 2:
        return None
    names = ends.names or [""] * len(ends.columns)
    measured = {
        at for at, name in enumerate(names) if floats and _is_measured(name, ends.columns[at])
    }
    body = text[sum(len(line) + 1 for line in top[:first]) :]
    columns = _columns(body, ends.delimiter, (n_lines - first, len(names)), measured)
    if columns is None or not _all_rows_hold_values(names, columns):
        return None
    starts = zip(columns, ends.columns, strict=True)
    if any(read.dtype == object and read[0] != sampled[0] for read, sampled in starts):
        return None
    return attrs.evolve(ends, columns=columns, lines=np.arange(first, n_lines) + 1)


def _is_measured(name: str, cells: Texts) -> bool:
    named = (headings.is_heading, headings.names_identifier, headings.names_notes)
    is_trait = bool(name) and not any(test(name) for test in named)
    return is_trait and numbers.decimal_marks(cells[:20].tolist()) == {"."}


def _columns(
    body: str, delimiter: str, shape: tuple[int, int], measured: Collection[int]
) -> list[NDArray[Any]] | None:
    check_size(*shape)
    if body.count(delimiter) != shape[0] * (shape[1] - 1):
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=delimiter,
            header=None,
            dtype={at: float if at in measured else object for at in range(shape[1])},
            na_values=dict.fromkeys(measured, _GAPS),
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except ValueError:
        return _columns(body, delimiter, shape, ()) if measured else None
    if frame.shape != shape:
        return None
    columns = [column.to_numpy() for _, column in frame.items()]
    if any(np.isinf(columns[at]).any() for at in measured):
        return None
    for at in set(range(shape[1])).difference(measured):
        joined = "\0".join(columns[at].tolist())
        if delimiter in joined:
            return None
        if "'" in joined or "=" in joined or joined.split(maxsplit=1) != [joined]:
            codes, distinct = pd.factorize(columns[at])
            columns[at] = np.array([unguarded(cell).strip() for cell in distinct], object)[codes]
    return columns


def _all_rows_hold_values(names: list[str], columns: list[NDArray[Any]]) -> bool:
    """Whether no row is blank or a repeat of the header."""
    blank = np.arange(len(columns[0]))
    for column in columns:
        cells = column[blank]
        blank = blank[cells == "" if column.dtype == object else np.isnan(cells)]
    return not blank.size and not (columns[-1].dtype == object and names[-1] in columns[-1])
