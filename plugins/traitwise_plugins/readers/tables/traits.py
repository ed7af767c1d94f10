"""A table of individuals or species."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Floats,
    InputError,
    TraitTable,
    find_name,
    known_format,
    listing,
    match_names,
    split_unit,
)
from traitwise_plugins.readers.tables.cells import column_names, load_cells, naming, texts
from traitwise_plugins.readers.tables.columns import Column, ColumnReader, Kind, table_marks
from traitwise_plugins.readers.tables.grid import as_texts
from traitwise_plugins.readers.tables.layout import Cells
from traitwise_plugins.readers.tables.numbers import is_gap, looks_numeric
from traitwise_plugins.readers.tables.oddities import oddities
from traitwise_plugins.readers.tables.species import (
    name_species,
    read_synonyms,
    refuse_bare_total,
    refuse_non_species,
    species_columns,
)
from traitwise_plugins.readers.tables.uncertainty import find_uncertainty

_MARKS = {"point": ".", "comma": ","}


@attrs.frozen
class TableReader:
    """Reads a `TraitTable` from a file or a DataFrame. `TableOptions` explains its parameters."""

    species: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    individual: str | None = None
    synonyms: Path | pd.DataFrame | None = None
    sheet: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    decimal: str | None = None
    columns: Sequence[str] = attrs.field(default=(), converter=as_texts)
    missing: Sequence[str] = attrs.field(default=(), converter=as_texts)
    numbers: Sequence[str] = attrs.field(default=(), converter=as_texts)
    categories: Sequence[str] = attrs.field(default=(), converter=as_texts)
    labels: Sequence[str] = attrs.field(default=(), converter=as_texts)
    #: Like ``categories``, but from a saved model, so the table need not have them.
    known_categories: Sequence[str] = attrs.field(default=(), converter=as_texts)

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Path):
            return isinstance(source, pd.DataFrame)
        return source.is_file() and not known_format(source)

    def read(self, source: Path | pd.DataFrame) -> TraitTable:
        findings: list[str] = []
        synonyms = read_synonyms(self.synonyms, findings.append)
        cells = self.cells(source)
        with naming(source):
            names = self._header(cells, findings.append)
            raw = dict(zip(names, cells.columns, strict=True))
            parts = species_columns(raw, self.species, findings.append)
            if parts:
                refuse_non_species(parts[0], texts(raw[parts[0]]), cells)
            kinds = self._kinds(source, names)
            kinds.update(dict.fromkeys(parts, "label"))
            headed = set(self.columns or cells.names or ())
            unnamed = [n for n in names[1:] if n not in headed and n.startswith("column ")]
            unnamed = [name for name in unnamed if kinds.setdefault(name, "label") == "label"]
            decimal = self.decimal and _MARKS[find_name(str(self.decimal), _MARKS, "decimal mark")]
            reader = ColumnReader(cells, decimal, table_marks(cells))
            missing = self._missing(names)
            columns = {n: reader.read(n, raw[n], kinds.get(n), missing[n]) for n in names}
        findings += [*cells.findings, *reader.findings]
        species = None
        if parts:
            species, noted = name_species([columns[name].values for name in parts], synonyms)
            findings += noted
        if unnamed:
            findings.append(f"Not traits, as they have no heading: {listing(unnamed)}.")
        numeric = {n: column.values for n, column in columns.items() if column.kind == "number"}
        # One block serves the checks and the frame, as a wide table has too many columns to copy.
        block = np.array(list(numeric.values())).reshape(len(numeric), len(raw[names[0]]))
        reader.refuse_extremes(list(numeric), block)
        numeric = dict(zip(numeric, block, strict=True))
        if species and not species[-1] and any(species[-2:]):
            with naming(source):
                refuse_bare_total(block, cells)
        labels = tuple(name for name in names if columns[name].kind == "label")
        errors = find_uncertainty(numeric, [find_name(n, names, "column") for n in self.numbers])
        file = source.name if isinstance(source, Path) else ""
        frame, units = _frame(columns, block), _units(columns, cells)
        table = TraitTable(frame, species, labels, units, (), errors, reader.faults, file)
        if errors:
            findings.append(
                f"Read as the errors of means, unless named in --numbers: {listing(table.errors)}."
            )
        traits = {name: numeric[name] for name in table.numeric}
        findings += [*table.describe_faults(), *oddities(table, traits)]
        return attrs.evolve(table, findings=tuple(findings))

    def cells(self, source: Path | pd.DataFrame) -> Cells:
        """The table's columns, before they are given a meaning."""
        # These options may need a column of numbers as it was written.
        as_written = (self.species, self.individual, self.decimal, self.columns, self.missing)
        floats = not any((*as_written, self.categories, self.labels))
        cells = load_cells(source, None, self.sheet, floats)
        if cells.names is None and not self.columns:
            first = [column[0] for column in cells.columns]
            # Without numbers to go by, a first row of words is the header.
            if not any(map(looks_numeric, first)) or all(map(is_gap, first)):
                return load_cells(source, True, self.sheet)
        return cells

    def _header(self, cells: Cells, note: Callable[[str], object]) -> list[str]:
        width = len(cells.columns)
        if not len(cells.columns[0]):
            raise InputError("it has a header but no rows; check that it is the one you meant.")
        if cells.names is None and not self.columns:
            first = ", ".join(column[0][:20] for column in cells.columns[:8])
            raise InputError(
                f"it starts with values ({first}) and no header; add one, or name its {width:,} "
                "columns in order with --columns A,B,C."
            )
        if self.columns and len(self.columns) != width:
            raise InputError(
                f"it has {width:,} columns but --columns has {len(self.columns):,}; name each."
            )
        return column_names(list(self.columns or cells.names or ()), note)

    def _kinds(self, source: Path | pd.DataFrame, names: list[str]) -> dict[str, Kind]:
        asked: dict[Kind, Sequence[str]] = {
            "number": self.numbers,
            "category": self.categories,
            "label": self.labels,
        }
        kinds: dict[str, Kind] = {}
        for kind, given in asked.items():
            for name in (find_name(each, names, "column") for each in given):
                if kinds.setdefault(name, kind) != kind:
                    raise InputError(f"{name} cannot be a {kinds[name]} and a {kind}; choose one.")
        if self.individual and (at := match_names([self.individual], names)[0]) >= 0:
            kinds.setdefault(names[at], "label")
        for at in match_names(self.known_categories, names):
            if at >= 0:
                kinds.setdefault(names[at], "category")
        if isinstance(source, pd.DataFrame):
            for name, dtype in zip(source.columns.tolist(), source.dtypes.tolist(), strict=True):
                if isinstance(dtype, pd.CategoricalDtype):
                    kinds.setdefault(" ".join(str(name).split()), "category")
        return kinds

    def _missing(self, names: list[str]) -> dict[str, set[str]]:
        """Each column's own codes for a gap; ``wing=0.1`` is a code for one column only."""
        codes: dict[str, set[str]] = {name: set() for name in names}
        for entry in self.missing:
            column, _, code = entry.rpartition("=")
            for name in [find_name(column, names, "column")] if column else names:
                codes[name].add(code.strip())
        return codes


def _frame(columns: Mapping[str, Column], numbers: Floats) -> pd.DataFrame:
    """The columns in their order; ``numbers`` has a line for each numeric one."""
    words = {n: pd.array(c.values, "str") for n, c in columns.items() if c.kind != "number"}
    frame = pd.DataFrame(numbers.T, columns=[n for n in columns if n not in words], copy=False)
    return pd.concat([frame, pd.DataFrame(words)], axis=1)[list(columns)] if words else frame


def _units(columns: Mapping[str, Column], cells: Cells) -> dict[str, str]:
    """Each numeric column's unit: from its cells, a row of units, or else its heading."""
    units = {
        name: column.unit or cells.units.get(at) or split_unit(name)[1]
        for at, (name, column) in enumerate(columns.items())
        if column.kind == "number"
    }
    return {name: unit for name, unit in units.items() if unit and unit != "-"}
