"""A table of individuals or species, with a header row."""

from contextlib import suppress
from pathlib import Path

import attrs
import pandas as pd

from traitwise import TraitTable, find_name
from traitwise_plugins.readers.tables.cells import read_cells


@attrs.frozen
class TableReader:
    """Reads a `TraitTable`."""

    species: str | None = None

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path | pd.DataFrame)

    def read(self, source: Path | pd.DataFrame) -> TraitTable:
        cells = read_cells(source)
        column = find_name(self.species, list(cells), "column") if self.species else "species"
        labels = tuple(name for name in cells if name in (column, "id", "specimen"))
        frame = cells.where(cells != "")
        for name in frame.columns.difference(labels):
            with suppress(ValueError):
                frame[name] = frame[name].astype(float)
        return TraitTable(frame, tuple(cells[column]) if column in cells else None, labels)
