"""A table with a row for each species and a column for each character.

cell = state | state { ("&" | "/" | "|") state } | "{" states "}" | "(" states ")" | gap

A dash is inapplicable; an empty cell, "?" and the other usual codes are missing.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import attrs
import pandas as pd

from traitwise import Characters, InputError, find_name, known_format, listing, name_key
from traitwise_plugins.readers.characters.assumptions import Cell
from traitwise_plugins.readers.characters.columns import DATE, WHOLE
from traitwise_plugins.readers.characters.screening import with_findings
from traitwise_plugins.readers.tables.cells import column_names, load_cells, naming, texts
from traitwise_plugins.readers.tables.headings import names_notes
from traitwise_plugins.readers.tables.numbers import GAPS, UNSAVED, is_gap
from traitwise_plugins.readers.tables.species import (
    name_species,
    read_synonyms,
    refuse_non_species,
    species_columns,
)

_INAPPLICABLE = {"-", "--", "–", "—", "inapplicable"}
_MISSING = {gap.casefold() for gap in GAPS} | {"-9", "-99", "missing", "unknown"}
_BRACKETED = re.compile(r"[({\[]([^(){}\[\]]*+)[)}\]]")
_FRACTION = re.compile(r"[-+]?[0-9]*+\.[0-9]++")
_RANKS = {"order", "family", "subfamily", "tribe", "genus", "id", "specimen"}


@attrs.frozen
class CharacterTableReader:
    """Reads `Characters`. The species are in a column with a usual name, or else in the first."""

    species: str | None = None
    synonyms: Path | pd.DataFrame | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    labels: Sequence[str] = ()

    def recognises(self, source: object) -> bool:
        if isinstance(source, Path) and source.is_file():
            return not known_format(source)
        return isinstance(source, pd.DataFrame)

    def read(self, source: Path | pd.DataFrame) -> Characters:
        cells = load_cells(source, True, self.sheet)
        findings = list(cells.findings)
        synonyms = read_synonyms(self.synonyms, findings.append)
        with naming(source):
            names = column_names(cells.names or [], findings.append)
            raw = dict(zip(names, map(texts, cells.columns), strict=True))
            parts = species_columns(raw, self.species, findings.append) or names[:1]
            refuse_non_species(parts[0], raw[parts[0]], cells)
            species, noted = name_species([raw[name] for name in parts], synonyms)
            if "" in species:
                raise InputError(f"{cells.place(species.index(''))} names no species; name it.")
            asked = {find_name(name, names, "column") for name in self.labels}
            labels = [n for n in names if n not in parts and (n in asked or _is_label(n, raw[n]))]
            names = [name for name in names if name not in (*parts, *labels)]
            if not names or not species:
                raise InputError("it needs a row for each species and a column for each character.")
            missing = _MISSING | {str(code).casefold() for code in self.missing}
            faults: dict[str, list[str]] = defaultdict(list)
            read = [_column(name, raw[name].tolist(), species, missing, faults) for name in names]
            if faults:
                said = (f"{listing(places, 100)}, {fault}." for fault, places in faults.items())
                raise InputError(" ".join(said))
            states, columns = zip(*read, strict=True)
            found = Characters.from_sets(species, names, states, columns)
        if labels:
            noted.append(f"Not read as characters: {listing(labels)}.")
        return with_findings(found, *findings, *noted)


def _is_label(name: str, column: Collection[str]) -> bool:
    """Ranks, identifiers, notes and row numbers stand beside the characters in many tables."""
    counted = len(column) > 5 and all(cell == str(row) for row, cell in enumerate(column, 1))
    worded = names_notes(name) and not any(cell.isdecimal() for cell in column)
    return counted or worded or name_key(name) in _RANKS


def _tidied(cells: list[str], missing: set[str]) -> list[str]:
    plain = {cell: unicodedata.normalize("NFKC", cell) for cell in set(cells)}
    # 1,0 is two states beside a plain 1, but a number if every cell is written so.
    codes = [cell for cell in plain.values() if cell.casefold() not in missing]
    if all(re.fullmatch(r"-?\d++,\d++", cell) for cell in codes):
        plain = {cell: text.replace(",", ".") for cell, text in plain.items()}
    return [plain[cell] for cell in cells]


def _column(
    name: str,
    cells: list[str],
    species: Sequence[str],
    missing: set[str],
    faults: dict[str, list[str]],
) -> tuple[list[str], list[Cell]]:
    """A character's states and cells. Its bad cells are added to ``faults``, under their fault."""
    cells = _tidied(cells, missing)
    counts = Counter(cells)

    def refuse(cell: str, fault: str) -> None:
        rows = (taxon for taxon, each in zip(species, cells, strict=True) if each == cell)
        faults[fault] += (f"{taxon} has {cell[:40]!r} for {name}" for taxon in rows)

    # Among other two-letter codes, NA is North America.
    codes = [cell for cell in counts if cell.casefold() not in missing]
    no_gap = "NA" if codes and all(re.fullmatch("[A-Z]{2,3}", c) for c in codes) else None
    numbered = any(map(WHOLE.fullmatch, codes))
    spelling: dict[str, str] = {}
    sets: dict[str, Cell] = {}
    for cell, _ in counts.most_common():
        if cell == UNSAVED:
            refuse(cell, "a formula saved without its value; save the workbook again in Excel")
        elif cell.casefold() in _INAPPLICABLE:
            sets[cell] = None
        elif cell != no_gap and (cell.casefold() in missing or (numbered and is_gap(cell))):
            sets[cell] = frozenset()
        elif DATE.fullmatch(cell):
            refuse(cell, "which a spreadsheet may have made of 1/2; write 1&2")
        elif _FRACTION.fullmatch(cell) and not WHOLE.fullmatch(cell):
            refuse(cell, "a measurement; code it in classes, or name the column in --labels")
        else:
            parts = _parts(cell, counts)
            vague = any(part in ("?", "-") for part in parts)
            known = (spelling.setdefault(name_key(part).rstrip("."), part) for part in parts)
            sets[cell] = frozenset(() if vague else known)
    states = sorted(spelling.values(), key=_natural)
    digits = {state for state in states if len(state) == 1 and state.isdecimal()}
    for state in states:
        # 12 among 0, 1 and 2 is not the thirteenth state.
        run_together = len(set(state)) == len(state) > 1 and set(state) <= digits
        if run_together and state in counts and (state[0] == "0" or "9" not in digits):
            refuse(state, f"which may be one state or several; write {'&'.join(state)}")
    words = [state for state in states if not WHOLE.fullmatch(state)]
    if len(words) == 1 and 1 < len(digits) < 10 and 0 < 5 * counts[words[0]] < len(cells):
        refuse(words[0], "a word among numbers; mend it, or name it in --missing")
    return states, [sets.get(cell) for cell in cells]


def _parts(cell: str, alone: Collection[str]) -> list[str]:
    if WHOLE.fullmatch(cell):
        parts = [cell]
    elif bracketed := _BRACKETED.fullmatch(cell):
        inner = bracketed[1].strip()
        parts = re.split(r"[&/|,]" if re.search(r"[&/|,]", inner) else r"\s+", inner)
        if len(parts) == 1 and all(symbol.isdecimal() or symbol in alone for symbol in inner):
            parts = list(inner)
    elif re.fullmatch(r"\d(?:(?:[\s+;,]++|and\b|or\b)++\d)++", cell):
        parts = re.findall(r"\d", cell)
    else:
        parts = re.split(r"[&/|]", cell)
    stripped = filter(None, map(str.strip, parts))
    return [whole[1] if (whole := WHOLE.fullmatch(part)) else part for part in stripped]


def _natural(state: str) -> tuple[int, int, str]:
    return (0, int(state), state) if WHOLE.fullmatch(state) else (1, 0, name_key(state))
