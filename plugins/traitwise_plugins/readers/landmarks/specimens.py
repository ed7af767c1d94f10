"""Matching specimens to the rows of a table that describes them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from traitwise import (
    Context,
    InputError,
    Shapes,
    describe_unmatched,
    find_name,
    listing,
    match_names,
    name_key,
)
from traitwise.option import Source
from traitwise_plugins.readers.landmarks.base import origin

if TYPE_CHECKING:
    import pandas as pd

_ID_NAMES = (
    *("id", "specimen id", "specimenid", "specimen", "voucher", "catalog number"),
    *("catalogue number", "catalognumber", "catalog no", "catalogue no", "cat no"),
    *("specimen number", "specimen no", "museum number", "museum no"),
    *("sample id", "sample", "name", "label", "image", "file", "filename"),
)


def id_columns(header: Sequence[str]) -> list[str]:
    """The columns with a usual name for specimens' ids, the likeliest first."""
    by_key = {name_key(str(column).replace(".", " ")): column for column in header}
    return [by_key[key] for key in _ID_NAMES if key in by_key]


def describe_specimens(
    context: Context, shapes: Shapes, table: Source, id_column: str | None = None
) -> tuple[tuple[str, ...], "pd.DataFrame"]:
    """The specimens' names, and as text the labels of their file and their rows of any table."""
    import pandas as pd

    labels = pd.DataFrame(dict(shapes.labels), index=range(len(shapes)), dtype=str)
    if table is None:
        return shapes.distinct_names(), labels
    names, rows = matched_rows(context, shapes.namings(), table, id_column)
    if names == shapes.ids and shapes.ids_are_counters and len(set(names)) < len(names):
        raise InputError(
            "The specimens' ids are counters that start again, so they cannot be matched to "
            f"{origin(table)}; give each specimen an id of its own, or list their images there."
        )
    replaced = set(map(name_key, rows))
    kept = [name for name in labels if name_key(name) not in replaced]
    return names, pd.concat([rows, labels[kept]], axis=1)


def matched_rows(
    context: Context,
    namings: Sequence[tuple[str, ...]],
    table: Source,
    id_column: str | None = None,
) -> tuple[tuple[str, ...], "pd.DataFrame"]:
    """Each specimen's row, through whichever of its names and the id columns match best."""
    from traitwise_plugins.readers.tables.cells import read_cells

    cells = read_cells(getattr(table, "frame", table), note=context.note)
    columns = dict.fromkeys([*id_columns(list(cells)), *cells.columns[:1]])
    if id_column is not None:
        columns = {find_name(id_column, list(cells), "column for --id-column"): None}
    trials = [(n, c, _match_ids(n, list(cells[c]))) for n in namings for c in columns]
    if id_column is None and all(-1 in rows for _, _, rows in trials):
        # A column of whole numbers could match counted ids by chance, so needs a usual name.
        others = [c for c in cells if c not in columns and not all(map(str.isdecimal, cells[c]))]
        trials += [(n, c, _match_ids(n, list(cells[c]))) for n in namings for c in others]
    names, column, rows = max(trials, key=lambda trial: len(set(trial[2]) - {-1}))
    known, place = list(cells[column]), f"{origin(table)} (column {column!r})"
    spelt = [name if row < 0 else known[row] for name, row in zip(names, rows, strict=True)]
    unmatched = describe_unmatched(spelt, known, "the data", "the specimens table")
    if -1 in rows:
        raise InputError(
            f"Some specimens are absent from {place}; give each a row under its id, with empty "
            f"cells for what is not known, or name another column with --id-column. "
            f"{' '.join(unmatched)}"
        )
    counts = Counter(known)
    if twice := sorted({known[row] for row in rows if counts[known[row]] > 1}):
        raise InputError(f"{place} has more than one row for {listing(twice)}; keep one for each.")
    pairs = dict.fromkeys(zip(names, spelt, strict=True))
    if loose := [f"{a} to {b}" for a, b in pairs if a != b and name_key(a) != name_key(b)]:
        context.note(f"Ids matched in spite of punctuation or leading zeros: {listing(loose)}.")
    if column not in columns:
        context.note(f"The specimens' ids were found in the column {column!r}.")
    context.note(*unmatched)
    return names, cells.iloc[rows].reset_index(drop=True)


def _match_ids(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """`match_names`; then, among the ids left over, those with one counterpart in their parts."""
    rows = match_names(names, known)
    if -1 not in rows:
        return rows
    wanted = {name: _parts(name) for name, row in zip(names, rows, strict=True) if row < 0}
    free = {row: _parts(known[row]) for row in set(range(len(known))) - set(rows)}
    asked, offered = Counter(wanted.values()), Counter(free.values())
    sole = {parts: row for row, parts in free.items() if asked[parts] == offered[parts] == 1}
    return [
        row if row >= 0 else sole.get(wanted[n], -1) for n, row in zip(names, rows, strict=True)
    ]


def _parts(name: str) -> tuple[str, ...]:
    """The runs of letters and of digits; of a plain number, what a spreadsheet leaves of it."""
    key = name_key(name)
    return (key.lstrip("0"),) if key.isdecimal() else tuple(re.findall(r"\d+|[^\W\d]+", key))
