"""Tables of landmark numbers: bilateral pairs, curve sliders and surface semilandmarks.

Each is a file, with or without a header, or the same numbers in memory. Users count landmarks
from 1; the arrays returned count from 0.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import InputError, Ints, find_name, match_names, option
from traitwise_methods.morphometrics.alignment import positions
from traitwise_methods.morphometrics.sliding import CRITERIA, Sliders
from traitwise_plugins.readers.tables.cells import read_cells


def read_pairs(source: option.Source, landmarks: int) -> Ints:
    """Rows of (left, right)."""
    pairs = read_numbers(source, landmarks, ("left", "right"))
    pairs = pairs.compress(pairs[:, 0] != pairs[:, 1], axis=0)
    counts = np.bincount(pairs.ravel(), minlength=1)
    if counts.max() > 1:
        raise InputError(f"{_name(source)}: landmark {counts.argmax() + 1} is in two pairs.")
    return pairs


def read_sliders(
    curves: option.Source, surfaces: option.Source, landmarks: int, criterion: str = CRITERIA[0]
) -> Sliders:
    """Rows of (before, slide, after), and one column of surface points; either may be None."""
    return Sliders(
        read_numbers(curves, landmarks, ("before", "slide", "after")),
        read_numbers(surfaces, landmarks, ("landmark",))[:, 0],
        find_name(criterion, CRITERIA, "sliding criterion"),
    )


def read_numbers(source: option.Source, landmarks: int, columns: tuple[str, ...]) -> Ints:
    """A table of landmark numbers with some columns; None is a table without rows."""
    if source is None:
        return np.empty((0, len(columns)), dtype=np.int64)
    if isinstance(source, np.ndarray) and (*source.shape, 1)[1:2] == (len(columns),):
        return positions(source, landmarks, len(columns))
    cells = _cells(source, columns)
    if cells.shape[1] != len(columns):
        has = "1 column" if cells.shape[1] == 1 else f"{cells.shape[1]} columns"
        raise InputError(
            f"{_name(source)} has {has}; give it {len(columns)} ({', '.join(columns)})."
        )
    numbers = cells.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=np.float64)
    if (wrong := np.argwhere(~np.isin(numbers, np.arange(1, landmarks + 1)))).size:
        row, column = wrong[0]
        raise InputError(
            f"{_name(source)}, row {row + 1}: {str(cells.iat[row, column])!r} is not a landmark; "
            f"use numbers from 1 to {landmarks}."
        )
    found: Ints = numbers.astype(np.int64) - 1
    return found


def _cells(source: option.Source, columns: tuple[str, ...]) -> pd.DataFrame:
    """The table's columns: by name if its header has them all, otherwise as they stand."""
    if isinstance(source, str | os.PathLike):
        cells = _from_file(Path(source))
    elif isinstance(source, pd.DataFrame):
        cells = source
    else:
        cells = pd.DataFrame(
            np.atleast_1d(source) if np.size(source) else np.empty((0, len(columns)))
        )
    places = match_names(columns, list(map(str, cells.columns)))
    return cells if -1 in places else cells.iloc[:, places]


def _from_file(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"There is no file {path}; check the path.")
    cells = read_cells(path, header=False)
    if pd.to_numeric(cells.iloc[0], errors="coerce").notna().any():
        return cells
    if len(cells) == 1:
        raise InputError(f"{path} has no landmark numbers; check that it is the file you meant.")
    # R writes row names under an empty heading, or under none, which leaves the last cell empty.
    header = cells.iloc[0].tolist()
    header = ["", *header[:-1]] if header[0] and not header[-1] else header
    return cells.set_axis(header, axis=1).iloc[1:, int(header[0] == "") :]


def _name(source: option.Source) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "The list of landmarks"
