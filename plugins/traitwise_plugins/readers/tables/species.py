"""Finding the species of each row, in one spelling per species."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import (
    Floats,
    InputError,
    NameFinding,
    Suggestion,
    find_name,
    listing,
    match_names,
    name_key,
)
from traitwise_plugins.readers.tables import headings
from traitwise_plugins.readers.tables.cells import naming, read_cells, texts
from traitwise_plugins.readers.tables.columns import commonest_spellings
from traitwise_plugins.readers.tables.grid import Texts
from traitwise_plugins.readers.tables.layout import Cells
from traitwise_plugins.readers.tables.numbers import GAPS, looks_numeric

_NUMBERED = re.compile(r".* binomial|# species|species \d")
_DITTO = re.compile(r"(?i)ditto|idem|id\.|do\.|same( as above)?|as above|[\"'”“〃„]+")
_SUBTOTAL = re.compile(r".+ (Total|Average|Count)")
_INITIAL = re.compile(r"[A-Z][a-z]?\.")
_GENUS_AGAIN = re.compile(r"^(\S+) (?:\1|[A-Z][a-z]?\.(?=[ _]?[a-z]))(?:[ _]|(?<=\.))")

Note = Callable[[str], object]


def species_columns(
    columns: Mapping[str, Texts], given: str | None, note: Note | None = None
) -> list[str]:
    """The column that holds the species, or the genus and epithet that do; perhaps none."""
    names = list(columns)
    if given:
        parts = [given] if match_names([given], names)[0] >= 0 else given.split(",")
        return [find_name(part.strip(), names, "column") for part in parts]
    keys = {" ".join(headings.words(name)): name for name in reversed(names)}
    usual = [keys[key] for key in (*headings.SPECIES, *headings.EPITHET) if key in keys]
    usual += [name for key, name in keys.items() if _NUMBERED.fullmatch(key)]
    samples = {name: _sample(columns[name]) for name in [*usual, names[0]]}
    # Numbers under a heading such as "sp" or "tip" are measurements.
    usual = [n for n in usual if keys.get("species") == n or not _is_numbers(samples[n])]
    genus = next((keys[key] for key in headings.GENUS if key in keys), None)
    if whole := [name for name in usual if _are_binomials(samples[name])]:
        # Plain binomials go before names with a subspecies or an authority.
        whole.sort(key=lambda name: any(name_key(cell).count(" ") > 1 for cell in samples[name]))
        if note and whole[1:]:
            note(f"The species are those of {whole[0]}; --species chooses {listing(whole[1:])}.")
        if genus and _initials_clash(columns[genus], columns[whole[0]], samples[whole[0]]):
            return [genus, whole[0]]
        return whole[:1]
    if usual and genus:
        epithets = samples[usual[0]]
        if not any(cell[0].isupper() for cell in epithets[:1]) or all(map(str.isalpha, epithets)):
            return [genus, usual[0]]
    has_row_names = names[0] in ("column 1", "X", "Unnamed: 0") and _are_binomials(
        samples[names[0]]
    )
    return usual[:1] or (names[:1] if has_row_names else [])


def _initials_clash(genera: Texts, names: Texts, sample: Sequence[str]) -> bool:
    """Whether a name such as A. alba stands for species of two genera."""
    if not any(map(_INITIAL.match, sample)):
        return False
    pairs = set(zip(map(name_key, texts(genera)), texts(names), strict=True))
    short = [name for genus, name in pairs if genus and _INITIAL.match(name)]
    return len(short) > len(set(short))


def _sample(column: Texts) -> list[str]:
    return [cell for cell in texts(column[:: len(column) // 50 + 1]) if cell not in GAPS]


def _is_numbers(cells: Sequence[str]) -> bool:
    return all(map(looks_numeric, cells))


def _are_binomials(cells: Sequence[str]) -> bool:
    parts = [name_key(cell).replace(".", " ").split() for cell in cells]
    named = (len(p) > 1 and p[1].isalpha() and p[0] not in ("sp", "cf", "aff") for p in parts)
    return 2 * sum(named) > len(cells)


def refuse_non_species(name: str, column: Texts, cells: Cells) -> None:
    """Stop at subtotals and ditto marks, which would pass for species."""
    faults = []
    for cell in dict.fromkeys(column.tolist()):
        is_code = len(cell) < 4 and cell.isupper()
        if _DITTO.fullmatch(cell):
            fault = "names no species; write the name in every row"
        elif (headings.is_summary(cell) and not is_code) or _SUBTOTAL.fullmatch(cell):
            fault = "seems to sum up other rows; delete such rows"
        else:
            continue
        places = listing(map(cells.place, np.flatnonzero(column == cell).tolist()))
        faults.append(f"{cell!r} in {name}, {places}, {fault}.")
    if faults:
        raise InputError(" ".join(faults[:50]))


def refuse_bare_total(traits: Floats, cells: Cells) -> None:
    """Stop if the last row, which names no species, is each trait's sum or mean."""
    sums, counts = np.nansum(traits[:, :-1], axis=1), np.isfinite(traits[:, :-1]).sum(axis=1)
    if len(traits) < 2 or counts.min() < 3:
        return
    if any(np.allclose(traits[:, -1], made, 1e-3, 0) for made in (sums, sums / counts)):
        last = cells.place(traits.shape[1] - 1)
        raise InputError(f"{last} holds the totals or means of the rest; delete it.")


def name_species(
    parts: Sequence[Texts], synonyms: Mapping[str, str]
) -> tuple[tuple[str, ...], list[str]]:
    """Each row's species from its column or columns, and what was merged, renamed or absent."""
    filled = [np.where(pd.isna(part), "", part) for part in parts]
    joined = filled[0]
    for position, part in enumerate(filled[1:]):
        # A genus alone, or an epithet alone, names no species; a subspecies is optional.
        known = (joined != "") & ((part != "") | (position > 0))
        joined = np.where(known, joined + " " + part, "")
    codes, distinct = pd.factorize(joined)
    written = [" ".join(name.split()) for name in distinct]
    if len(parts) > 1:
        written = [_GENUS_AGAIN.sub(r"\1 ", name) for name in written]
    findings: list[str] = []
    renamed = rename(written, synonyms, findings.append)
    names = commonest_spellings(renamed, list(map(name_key, renamed)), np.bincount(codes))
    if merged := {f"{a} as {b}": None for a, b in zip(renamed, names, strict=True) if a != b}:
        findings.append(f"Read as the same species: {listing(merged, 4)}.")
    if (unnamed := np.flatnonzero(joined == "")).size:
        findings.append(f"These rows name no species: {listing((unnamed + 1).tolist(), 4)}.")
    return tuple(names[codes]), findings


def rename(names: Sequence[str], synonyms: Mapping[str, str], note: Note) -> list[str]:
    """Each name as the synonyms have it, or else as a rule such as ``*`` to ``*_mt`` makes it."""
    if not synonyms:
        return list(names)
    rules = [(old[1:], new[1:]) for old, new in synonyms.items() if old[:1] == new[:1] == "*"]

    def renamed(name: str) -> str:
        if (key := name_key(name)) in synonyms or not name:
            return synonyms.get(key, name)
        for old, new in rules:
            if key.endswith(old) and not (new and key.endswith(name_key(f"*{new}")[1:])):
                return name[: len(name) - len(old)] + new
        return name

    found = list(map(renamed, names))
    if pairs := {a: b for a, b in zip(names, found, strict=True) if a != b}:
        said = listing((f"{old} as {new}" for old, new in pairs.items()), 4)
        note(
            NameFinding(
                f"Renamed by the synonyms: {said}.",
                [Suggestion(*pair, why="your synonym") for pair in pairs.items()],
                settled=True,
            )
        )
    return found


def read_synonyms(source: Path | pd.DataFrame | None, note: Note | None = None) -> dict[str, str]:
    """The name to use for each `name_key`, from a table of old names and new ones."""
    if source is None:
        return {}
    cells = read_cells(source, header=None, note=note)
    synonyms: dict[str, str] = {}
    with naming(source):
        if cells.shape[1] < 2:
            raise InputError("it needs two columns: the name in the table, then the name to use.")
        for old, new in cells.iloc[:, :2].itertuples(index=False):
            if old in GAPS or new in GAPS:
                continue
            if name_key(first := synonyms.setdefault(name_key(old), new)) != name_key(new):
                raise InputError(f"{old} is renamed both {first} and {new}; keep one.")
    return synonyms
