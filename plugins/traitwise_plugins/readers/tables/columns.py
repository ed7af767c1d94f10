"""Deciding whether a column holds numbers, categories or labels, and reading it so."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import BadCell, Bools, Floats, Ints, listing, name_key, names_individuals
from traitwise_plugins.readers.tables import headings, numbers
from traitwise_plugins.readers.tables.cells import texts
from traitwise_plugins.readers.tables.grid import Texts
from traitwise_plugins.readers.tables.layout import Cells

Kind = Literal["number", "category", "label"]

_CONTINENTS = {"AF", "AN", "AS", "AU", "AUS", "EA", "EU", "OC", "SA"}
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d\d?:.*)?|\d\d?:\d\d(:\d\d)?( ?[APap][Mm])?"
)
_ZERO_PADDED = re.compile(r"0\d+")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
_LIST = re.compile(r"\d+(, \d+)+")
_WITH_ERROR = re.compile(r"[-−]?[\d.,]++\s*+\(?(±|\+/?-)\s*+[\d.]")
_DIGIT = re.compile(r"\d")
_GARBLED = (
    "is not a plain number like the rest; correct it, list it in --missing, or name the column in "
    "--categories"
)
_AMBIGUOUS = (
    "may hold a decimal mark or a thousands mark; say which with --decimal point or --decimal comma"
)
_MERGED = "Spellings that differ only in case, spaces or a final full stop are merged"
_LARGEST = 1e50
_EXTREME = "is too large or too near zero to compute with; change its unit, or take logarithms"
_UNSAVED = "is a formula saved without its value; open the workbook in Excel and save it again"


@attrs.frozen(eq=False)
class Column:
    """A column as read: floats or text, with NaN for gaps."""

    kind: Kind
    values: NDArray[Any]
    unit: str = ""


@attrs.define
class ColumnReader:
    """Reads the columns of one table, and gathers what it decided under a few headings.

    Attributes:
        cells: The table.
        decimal: The decimal mark, if the user gave it.
        marks: The decimal marks that the table's numbers are seen to use.
        faults: The bad cells of the columns read so far.
    """

    cells: Cells
    decimal: str | None
    marks: Collection[str]
    faults: dict[str, tuple[BadCell, ...]] = attrs.Factory(dict)
    _noted: dict[str, list[str]] = attrs.field(factory=lambda: defaultdict(list))

    @property
    def findings(self) -> list[str]:
        return [f"{heading}: {listing(items, 50)}." for heading, items in self._noted.items()]

    def read(
        self, name: str, raw: NDArray[Any], kind: Kind | None, missing: Collection[str]
    ) -> Column:
        """Read a column as a kind, or as what its name and content show it to be."""
        if not (kind or missing) and _is_plainly_measured(name, raw):
            return Column("number", raw)
        is_serial = headings.names_identifier(name) and "".join(texts(raw[:999])).isdecimal()
        if kind is None and (is_serial or headings.names_notes(name)):
            kind = "label"
        if kind is None and names_individuals(name) and _are_marks(name, texts(raw)):
            kind = "label"
        if kind != "label" and not self.cells.delimiter and raw.dtype == object:
            self._note_faults(name, raw, np.flatnonzero(raw == numbers.UNSAVED), _UNSAVED)
        if kind in (None, "number") and (column := self._numbers(name, raw, kind, missing)):
            return column
        return self._text(name, texts(raw), kind, missing)

    def refuse_extremes(self, names: Sequence[str], values: Floats) -> None:
        """Make bad cells of the values, by column, whose fourth powers a computer cannot hold."""
        sizes = np.abs(values)
        is_extreme = (sizes > _LARGEST) | ((sizes < 1 / _LARGEST) & (sizes > 0))
        for at in np.flatnonzero(is_extreme.any(axis=1)).tolist():
            self._note_faults(
                names[at], texts(values[at]), np.flatnonzero(is_extreme[at]), _EXTREME
            )
        values[is_extreme] = np.nan

    def _numbers(
        self, name: str, raw: NDArray[Any], kind: Kind | None, missing: Collection[str]
    ) -> Column | None:
        forced = kind == "number"
        if raw.dtype == object:
            column = self._parse(name, raw, forced, missing)
        else:
            self._note_strays(name, raw, np.flatnonzero(np.isinf(raw)))
            column = Column("number", np.where(np.isinf(raw), np.nan, raw))
        if column is None:
            return None
        values = column.values
        if missing:
            values[np.isin(values, numbers.parse(list(missing), self.decimal).values)] = np.nan
        coded = None if forced else _kind_of_whole_numbers(name, values, raw)
        if coded:
            if coded == "category":
                self._noted["Read as categories, unless named in --numbers"].append(name)
            return self._text(name, texts(raw), coded, missing)
        for code in numbers.missing_codes(values):
            count = np.count_nonzero(values == code)
            self._noted["Read as gaps"].append(f"{code:g} in {name} ({count:,})")
            values[values == code] = np.nan
        return column

    def _parse(
        self, name: str, raw: Texts, forced: bool, missing: Collection[str]
    ) -> Column | None:
        if not forced and _surely_text(raw):
            return None
        codes, distinct = pd.factorize(raw)
        # Only cells that do not end in a digit can be words for a gap.
        present = np.array([c[-1:].isdigit() or not numbers.is_gap(c) for c in distinct], bool)
        if missing:
            present &= [cell not in missing for cell in distinct]
        cells = distinct[present].tolist()
        if not (cells or forced or set(distinct) <= numbers.GAPS | set(missing)):
            return None
        parsed = numbers.parse(cells, self.decimal, self.marks)
        if self.cells.delimiter == ";" and not (self.decimal or self.marks):
            parsed = attrs.evolve(
                parsed, ambiguous=parsed.ambiguous | numbers.may_be_thousands(cells)
            )
        counts = np.bincount(codes, minlength=len(distinct))[present]
        is_text = ~np.isfinite(parsed.values) & ~parsed.ambiguous
        others = [cells[at] for at in np.flatnonzero(is_text)]
        if not forced and not self._mostly_numbers(name, counts, is_text, others, parsed.values):
            return None

        def rows(which: Bools) -> Ints:
            return np.flatnonzero(np.isin(codes, np.flatnonzero(present)[which]))

        unit, odd_units = _unit(name, parsed.units, ~is_text & ~parsed.ambiguous)
        # With a digit it holds a measurement of some kind, which a gap would lose.
        is_garbled = np.zeros_like(is_text)
        is_garbled[is_text] = [bool(_DIGIT.search(cell)) for cell in others]
        is_garbled[odd_units] = True
        for is_bad, fault in ((is_garbled, _GARBLED), (parsed.ambiguous, _AMBIGUOUS)):
            if is_bad.any():
                self._note_faults(name, raw, rows(is_bad), fault)
        if (is_stray := is_text & ~is_garbled).any():
            self._note_strays(name, raw, rows(is_stray))
        values = np.full(len(distinct), np.nan)
        values[present] = np.where(is_text | is_garbled, np.nan, parsed.values)
        return Column("number", values[codes], unit)

    def _mostly_numbers(
        self, name: str, counts: Ints, is_text: Bools, words: list[str], values: Floats
    ) -> bool:
        """Judge by the distinct cells: how often each occurs, and the words or values they hold."""
        n_text, n_numbers = counts[is_text].sum(), counts[~is_text].sum()
        if not n_numbers or not n_text:
            return not n_text
        if headings.names_identifier(name) or headings.names_codes(name):
            return False
        has_fractions = (values[~is_text] % 1 > 0).any()
        if all(map(_LIST.fullmatch, words)) and not has_fractions:
            return False
        own_gap_word = is_text.sum() <= 2 and (~is_text).sum() > 10
        measured = has_fractions and n_numbers >= n_text / 2
        if n_numbers >= 4 * n_text or (n_text == 1 and n_numbers > 1) or own_gap_word or measured:
            return True
        if n_numbers >= n_text / 10:
            self._noted["Part numbers, part text, so not read as numbers (see --numbers)"] += [name]
        return False

    def _note_faults(self, name: str, raw: Texts, rows: Ints, fault: str) -> None:
        for_rows = (BadCell(name, r, self.cells.place(r), raw[r], fault) for r in rows.tolist())
        if found := tuple(for_rows):
            self.faults[name] = self.faults.get(name, ()) + found

    def _note_strays(self, name: str, raw: NDArray[Any], rows: Ints) -> None:
        """Name each word once, with its first place."""
        words = texts(raw[rows])
        for word, first, count in zip(*np.unique(words, True, return_counts=True), strict=True):
            more = f" and {count - 1:,} more" if count > 1 else ""
            stray = f"{word[:30]!r} in {name}, {self.cells.place(rows[first])}{more}"
            self._noted["Not numbers, so read as gaps"].append(stray)

    def _text(self, name: str, raw: Texts, kind: Kind | None, missing: Collection[str]) -> Column:
        present, gaps = set(raw.tolist()), set(numbers.GAPS)
        if "NA" in present and _is_place_code(name, present - gaps):
            gaps.remove("NA")
            if "NA" not in missing:
                self._noted["NA is read as a place, unless listed in --missing, in"].append(name)
        if "+" in present:
            gaps.remove("-")
        gaps.update(missing)
        if kind == "label" and gaps.isdisjoint(present):
            return Column(kind, raw)
        codes, distinct = pd.factorize(raw)
        is_gap = np.array([cell in gaps for cell in distinct], dtype=bool)
        counts = np.bincount(codes, minlength=len(distinct))
        if kind is None and _are_means_with_errors(distinct[~is_gap]):
            kind = "label"
            self._noted["Left out; put the mean in a column without its ± error"].append(name)
        is_guessed = kind is None
        kind = kind or _kind_of_text(name, distinct[~is_gap], int(counts[~is_gap].sum()))
        if kind == "category":
            if is_guessed:
                is_gap |= self._unknown(name, distinct, is_gap)
            kept, ending = ~is_gap, "." if is_guessed else ""
            distinct[kept] = self._one_spelling(name, distinct[kept], counts[kept], ending)
        return Column(kind, np.where(is_gap, np.nan, distinct)[codes])

    def _unknown(self, name: str, distinct: Texts, is_gap: Bools) -> Bools:
        """The words that say only that a row's category is not known."""
        unknown = np.array(list(map(numbers.is_unknown, distinct)), bool)
        unknown &= numbers.OPPOSITES.isdisjoint(cell.lower().rstrip(".") for cell in distinct)
        for word in distinct[unknown & ~is_gap]:
            self._noted["Read as gaps, unless named in --categories"].append(f"{word!r} in {name}")
        return unknown

    def _one_spelling(self, name: str, distinct: Texts, counts: Ints, ending: str) -> Texts:
        # In short codes, case can be the meaning: genotypes AA, Aa and aa.
        is_sex = "sex" in headings.words(name)
        keys = [
            name_key(cell).rstrip(ending) if is_sex or len(cell) > 4 or _is_word(cell) else cell
            for cell in distinct
        ]
        merged = commonest_spellings(distinct, keys, counts)
        if (changed := np.flatnonzero(merged != distinct)).size:
            example = f"{distinct[changed[0]]!r} as {merged[changed[0]]!r} in {name}"
            self._noted[_MERGED].append(example)
        return merged


def commonest_spellings(spellings: Sequence[str] | Texts, keys: list[str], counts: Ints) -> Texts:
    """For each spelling, the commonest of those with its key."""
    best = {keys[at]: spellings[at] for at in np.argsort(-counts, kind="stable")[::-1].tolist()}
    return np.array([best[key] for key in keys], dtype=object)


def table_marks(table: Cells) -> set[str]:
    """The decimal marks seen in those columns that are mostly numbers."""
    is_parsed = table.delimiter and any(column.dtype != object for column in table.columns)
    marks = {"."} if is_parsed else set()
    for column in table.columns:
        sample = set(column[:: len(column) // numbers.SAMPLE + 1]) if column.dtype == object else ()
        cells = [cell for cell in sample if not numbers.is_gap(cell)]
        seen = {mark for mark in ".," if mark in "".join(cells)} - marks
        if seen and 2 * sum(map(numbers.looks_numeric, cells)) > len(cells):
            marks |= numbers.decimal_marks(cells)
    return marks


def _is_plainly_measured(name: str, raw: NDArray[Any]) -> bool:
    """Whether floats need no closer look: they start with a fraction and hold no code for a gap."""
    if raw.dtype == object or not (abs(raw[0]) < 99 and raw[0] % 1):
        return False
    is_named = headings.names_identifier(name) or headings.names_notes(name)
    return not is_named and not np.count_nonzero(np.abs(raw) >= 99)


def _are_marks(name: str, cells: Texts) -> bool:
    """Whether a column such as ``animal`` or ``ring`` names individuals, and counts nothing."""
    marks = set(cells.tolist()) - numbers.GAPS
    if len(marks) < min(4, len(cells) // 3) or any(_FRACTION.fullmatch(mark) for mark in marks):
        return False
    words = set(headings.words(name))
    is_plain = not words.isdisjoint(("individual", "animal", "subject", "ring", "tag"))
    if not all(map(str.isdecimal, marks)):
        return is_plain or any(map(_DIGIT.search, marks))
    is_share = all(mark[-1] in "05" and len(mark) <= 3 for mark in marks)
    is_count = "0" in marks and np.count_nonzero(cells == "0") > 2 * len(cells) / len(marks)
    # A ring number may be that of the growth rings; a bird's is longer, or one of a series.
    if words == {"ring", "number"} and len(marks) < 0.8 * max(map(int, marks), default=0) < 80:
        return False
    return (is_plain or len(marks) == len(cells) > 9) and not is_share and not is_count


def _is_word(cell: str) -> bool:
    return cell.lower() in ("yes", "no", "true", "male", "wet", "dry", "low", "high", "none")


def _surely_text(raw: Texts) -> bool:
    sample = set(raw[:: len(raw) // numbers.SAMPLE + 1])
    return len(sample) > 20 and not any(map(numbers.looks_numeric, sample))


def _unit(name: str, units: Sequence[str], is_number: Bools) -> tuple[str, list[int]]:
    """The unit written in a column's cells, and the cells whose unit cannot be the column's."""
    written = [unit for unit, is_kept in zip(units, is_number, strict=False) if is_kept]
    if not any(written):
        return "", []
    stated = [unit for unit in set(written) if unit and unit.lower() in headings.words(name)]
    unit = stated[0] if stated else max(dict.fromkeys(written), key=written.count)
    allowed = (unit, "") if stated else (unit,)
    return unit, [at for at, each in enumerate(units) if is_number[at] and each not in allowed]


def _kind_of_whole_numbers(name: str, values: Floats, raw: NDArray[Any]) -> Kind | None:
    """Whether numbers are identifiers or codes. Their values alone never make them so."""
    found = values[~np.isnan(values)]
    is_whole = found == np.round(found)
    if not found.size or is_whole.mean() < 0.9:
        return None
    if headings.names_identifier(name):
        return "label"
    if not is_whole.all():
        return None
    if headings.names_codes(name):
        return "category"
    padded = raw.dtype == object and any(map(_ZERO_PADDED.fullmatch, raw[: numbers.SAMPLE]))
    if not (padded or headings.may_name_identifier(name) or name == "column 1"):
        return None
    distinct = len(np.unique(found)) == len(values) > 2
    counts_up = distinct and found[0] in (0, 1) and (np.diff(found) > 0).all()
    is_serial = distinct and (name == "column 1" or counts_up or found.min() >= 10_000)
    # A lone x is more often a variable than R's name for row numbers.
    if is_serial and (name != "x") and (name != "X" or counts_up):
        return "label"
    return "label" if padded and distinct and len(set(map(len, raw))) == 1 else None


def _are_means_with_errors(distinct: Texts) -> bool:
    sample = distinct[: numbers.SAMPLE]
    return 2 * sum(bool(_WITH_ERROR.match(cell)) for cell in sample) > len(sample)


def _kind_of_text(name: str, distinct: Texts, count: int) -> Kind:
    all_differ = count >= 10 and len(distinct) > 0.95 * count
    is_dates = len(distinct) > 0 and all(map(_DATE.fullmatch, distinct[:20]))
    is_named = headings.names_identifier(name) and headings.words(name) != ("museum",)
    return "label" if is_named or all_differ or is_dates else "category"


def _is_place_code(name: str, others: set[str]) -> bool:
    """Whether NA stands among codes like it for continents or countries."""
    codes = {cell for cell in others if len(cell) <= 3 and cell.isupper()}
    if headings.names_places(name):
        return 2 * len(codes) >= len(others) and (bool(codes) or "continent" in name.lower())
    return len(codes & _CONTINENTS) >= max(2, len(others) / 2)
