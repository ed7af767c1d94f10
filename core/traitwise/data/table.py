"""A table of individuals, or of species, with their traits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import attrs
import numpy as np
import pandas as pd

from traitwise.data.arrays import Ints
from traitwise.errors import InputError
from traitwise.files import csv_text
from traitwise.names import find_name, listing, match_names, name_key
from traitwise.units import conversion, split_unit

_UNIT = re.compile(r"[(\[][^(\[]*+(?<=[)\]])$")
_TRANSFORMED = re.compile(
    r"(?i:(?<![a-z])(?:log|ln|sqrt|root))(?![a-z])|(?i:^log(?=mass|size|body))"
)
_MOST_CELLS_NAMED = 200


@attrs.frozen
class Uncertainty:
    """The columns that say how well a trait's means are known."""

    se: str | None = None
    sd: str | None = None
    n: str | None = None


@attrs.frozen
class BadCell:
    """A cell that holds a measurement of some kind, but not as a number that can be read.

    Attributes:
        row: Its position, from 0.
        place: Its row and line, in words.
        fault: What is wrong with it and the cure, to follow its name in a sentence.
    """

    column: str
    row: int
    place: str
    text: str
    fault: str


@attrs.frozen(eq=False)
class TraitTable:
    """A table as read, and what its columns are for.

    Attributes:
        frame: The rows and columns in their order. Numeric traits are floats, everything else is
            text, and gaps are NaN.
        species: Each row's species, in one spelling per species, or "" where it is not given;
            None if the table has no species.
        labels: The columns that name rows and are not traits: species, identifiers and notes.
        units: The units of those columns that state them.
        findings: What looked wrong, or was decided, in reading.
        uncertainty: For a trait, the columns of its errors. They are floats, but not traits.
        faults: The bad cells of each column that has any. They are NaN in ``frame``, and the
            column is not to be used: see `require`.
        file: The name of the file that it was read from, for messages.
    """

    frame: pd.DataFrame
    species: tuple[str, ...] | None = None
    labels: tuple[str, ...] = ()
    units: Mapping[str, str] = attrs.field(factory=dict)
    findings: tuple[str, ...] = ()
    uncertainty: Mapping[str, Uncertainty] = attrs.field(factory=dict)
    faults: Mapping[str, tuple[BadCell, ...]] = attrs.field(factory=dict)
    file: str = ""

    suffix: ClassVar[str] = ".csv"

    @staticmethod
    def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
        """A DataFrame with what its index says as columns; unnamed text is taken for species."""
        if frame.index.names == [None] and frame.index.inferred_type != "string":
            return frame
        taken = set(map(name_key, frame.columns.tolist()))
        for level in reversed(range(frame.index.nlevels)):
            values = frame.index.get_level_values(level)
            name = values.name
            if name is None and values.inferred_type == "string":
                name = "id" if taken & {"species", "taxon", "binomial"} else "species"
            if name is not None and name_key(name) not in taken:
                frame = frame.copy(deep=False)
                frame.insert(0, name, values)
                taken.add(name_key(name))
        return frame

    @property
    def numeric(self) -> list[str]:
        """The numeric traits."""
        dtypes, others = self.frame.dtypes.items(), {*self.labels, *self.errors}
        return [name for name, dtype in dtypes if dtype.kind in "fiu" and name not in others]

    @property
    def errors(self) -> list[str]:
        """The columns of standard errors, standard deviations and sample sizes."""
        named = {name for each in self.uncertainty.values() for name in attrs.astuple(each)}
        return [name for name in self.frame if name in named] if named else []

    @property
    def categorical(self) -> list[str]:
        """The traits that are categories."""
        others = {*self.labels, *self.errors, *self.numeric}
        return [name for name in self.frame if name not in others]

    def column(self, name: str) -> str:
        """The column that a user means by a name, which may leave out its unit."""
        columns = list(self.frame)
        bare = [column for column in columns if name_key(_UNIT.sub("", column)) == name_key(name)]
        if not bare:
            bare = [c for c in columns if name_key(split_unit(c)[0]) == name_key(name)]
        return bare[0] if len(bare) == 1 else find_name(name, columns, "column")

    def traits(self, columns: Sequence[str]) -> pd.DataFrame:
        """Some columns as estimators take them: indexed by species, if there are any."""
        self.require(columns)
        return self._by_species(self.frame[list(columns)])

    def require(self, columns: Iterable[str]) -> None:
        """Stop if any of some columns has a bad cell, and name all those of the table."""
        if any(name in self.faults for name in columns):
            raise InputError(f"{self.file}: " * bool(self.file) + " ".join(self.describe_faults()))

    def describe_faults(self) -> list[str]:
        """A sentence for each kind of bad cell, which names them."""
        kinds: dict[str, list[str]] = {}
        for cell in (cell for cells in self.faults.values() for cell in cells):
            kinds.setdefault(cell.fault, []).append(
                f"{cell.text[:40]!r} in {cell.column}, {cell.place}"
            )
        return [
            f"{'Each of ' * (len(cells) > 1)}{listing(cells, _MOST_CELLS_NAMED)}, {fault}."
            for fault, cells in kinds.items()
        ]

    def standard_errors(self, traits: Sequence[str]) -> pd.DataFrame:
        """Beside `traits`, each value's standard error, or else sd / √n; NaN where not known."""
        se, sd, n = (self._errors(traits, part) for part in ("se", "sd", "n"))
        return se.where(se.notna(), sd / n**0.5)

    def sample_sizes(self, traits: Sequence[str]) -> pd.DataFrame:
        """Beside `traits`, the number of individuals behind each value; NaN where not known."""
        return self._errors(traits, "n")

    def _errors(self, traits: Sequence[str], part: str) -> pd.DataFrame:
        values = np.full((len(self.frame), len(traits)), np.nan)
        for at, trait in enumerate(traits):
            if column := getattr(self.uncertainty.get(trait), part, None):
                self.require([column])
                values[:, at] = self.frame[column]
                if part == "n":
                    values[values[:, at] < 1, at] = np.nan
                elif column in self.units and trait in self.units:
                    values[:, at] *= self._conversion(column, self.units[trait])[0]
        return self._by_species(pd.DataFrame(values, self.frame.index, list(traits)))

    def _by_species(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.species is None:
            return frame
        return frame.set_axis(pd.Index(self.species, name="species"))

    def in_units(self, units: Mapping[str, str]) -> "TraitTable":
        """The table with some columns under the names and in the units of another, such as a model.

        ``units`` gives each name its unit, or "" if that is not known. A name finds its column
        whatever unit either states. Units that cannot be converted are an `InputError`.

        >>> table = TraitTable(pd.DataFrame({"svl_cm": [1.5]}), units={"svl_cm": "cm"})
        >>> table.in_units({"svl_mm": "mm"}).frame.to_dict("list")
        {'svl_mm': [15.0]}
        """
        frame, stated, names = self.frame.copy(), dict(self.units), dict[str, str]()
        converted, assumed = [], []
        for name, unit in units.items():
            if (column := self._counterpart(name, units)) is None:
                continue
            names[column], own = name, self.units.get(column)
            unit = unit or split_unit(name)[1]
            if own and unit and (change := self._conversion(column, unit)) != (1, 0):
                # Rounding keeps 2.61 cm from becoming 26.099999999999998 mm.
                values = (frame[column] * change[0] + change[1]).tolist()
                frame[column], stated[column] = [float(f"{v:.15g}") for v in values], unit
                converted.append(f"{column} from {own} to {unit}")
                for error in attrs.astuple(self.uncertainty.get(column, Uncertainty()))[:2]:
                    stated |= {error: stated.get(error, own)} if error else {}
            elif bool(own) != bool(unit) and column in self.numeric:
                assumed.append(f"{column} ({own or unit})")
        notes = {
            "Converted to the model's units, in which the results are given": converted,
            "Only one of the table and the model gives a unit; both are taken to use it": assumed,
        }
        findings = (f"{what}: {listing(items)}." for what, items in notes.items() if items)
        return TraitTable(
            frame.rename(columns=names),
            self.species,
            tuple(names.get(label, label) for label in self.labels),
            {names.get(column, column): unit for column, unit in stated.items()},
            (*self.findings, *findings),
            {names.get(column, column): each for column, each in self.uncertainty.items()},
            {names.get(column, column): cells for column, cells in self.faults.items()},
            self.file,
        )

    def _counterpart(self, name: str, wanted: Iterable[str]) -> str | None:
        """The column of a name, or else the only spare one that differs from it by a unit."""
        columns: list[str] = self.frame.columns.tolist()
        if (at := match_names([name], columns)[0]) >= 0:
            return columns[at]
        taken, bare = set(map(name_key, wanted)), name_key(split_unit(name)[0])
        spare = (column for column in columns if name_key(column) not in taken)
        alike = [column for column in spare if name_key(split_unit(column)[0]) == bare]
        return alike[0] if len(alike) == 1 else None

    def _conversion(self, column: str, unit: str) -> tuple[float, float]:
        change = conversion(own := self.units[column], unit)
        if change is None or (change != (1, 0) and _TRANSFORMED.search(column)):
            raise InputError(
                f"{column} is in {own}, which cannot be converted to {unit}; give it in {unit}."
            )
        return change

    def describe(self) -> list[str]:
        rows, columns = self.frame.shape
        species = "no" if self.species is None else f"{len(set(self.species) - {''}):,}"
        kinds = {"Numbers": self.numeric, "Categories": self.categorical, "Labels": self.labels}
        kinds["Errors of the means, not traits"] = self.errors
        size = f"{rows:,} row{'s' * (rows != 1)}, {columns:,} column{'s' * (columns != 1)}"
        gaps = self.frame.isna().sum().to_dict()

        def described(name: str) -> str:
            unit = "" if split_unit(name)[1] else self.units.get(name)
            facts = [unit, gaps[name] and f"{gaps[name]:,} missing"]
            return f"{name} ({', '.join(filter(None, facts))})" if any(facts) else name

        return [f"{size}, {species} species."] + [
            f"{kind}: {listing(map(described, names), 50)}."
            for kind, names in kinds.items()
            if names
        ]

    def as_written(self) -> pd.DataFrame:
        """``frame`` with the text of its bad cells put back, for a copy that loses nothing."""
        frame = self.frame.astype(dict.fromkeys(self.faults, object))
        for name, cells in self.faults.items():
            frame.loc[frame.index[[cell.row for cell in cells]], name] = [c.text for c in cells]
        return frame

    def to_text(self) -> str:
        return csv_text(self.as_written())


def species_codes(X: object) -> tuple[Ints, list[str]] | None:
    """Each row's species as a number, and the species' names, from a DataFrame's index of names.

    A row whose species is "" counts as a species of its own. Input without names gives None.
    """
    if not isinstance(X, pd.DataFrame | pd.Series):
        return None
    codes, names = pd.factorize(X.index, use_na_sentinel=False)
    if not len(names) or not any(isinstance(name, str) for name in names[:2]):
        return None
    unnamed = np.asarray(pd.isna(names) | (names == ""))
    lone = unnamed[codes]
    codes = (np.cumsum(~unnamed) - 1)[codes]
    codes[lone] = (~unnamed).sum() + np.arange(lone.sum())
    return codes, [*map(str, names[~unnamed].tolist()), *[""] * int(lone.sum())]
