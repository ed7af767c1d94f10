"""The matrix of a NEXUS file's DATA or CHARACTERS block.

matrix = { name { cell } }, a row to a line; rows may wrap, or be interleaved
cell   = symbol | "(" symbols ")" | "{" symbols "}" | missing | gap | match

Names come from CHARSTATELABELS, CHARLABELS and STATELABELS.
"""

import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import attrs
import pandas as pd

from traitwise import Characters, InputError, listing, name_key, read_text
from traitwise_plugins.readers.characters.commands import assumptions, concerning, named_sets
from traitwise_plugins.readers.characters.screening import with_findings
from traitwise_plugins.readers.tables.cells import naming
from traitwise_plugins.readers.tables.species import read_synonyms
from traitwise_plugins.readers.tokens import QUOTED, Command, commands, holds, unquote

_WORD = re.compile(rf"{QUOTED}|[,/]|[^\s,/]++")
_ROW = re.compile(rf"({QUOTED}|\S++)(.*)")
_CELL = re.compile(r"[({][^(){}]*+[)}]|\S")
_SETTING = re.compile(r"""(\w++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S++))?""")
_BLOCK = re.compile(r"(?i)\bbegin\s++(data|characters)\b")

Block = dict[str, Command]


@attrs.frozen
class MatrixReader:
    """Reads `Characters` of the standard data type."""

    synonyms: Path | pd.DataFrame | None = None

    def recognises(self, source: object) -> bool:
        return holds(source, _BLOCK)

    def read(self, source: Path) -> Characters:
        findings: list[str] = []
        text, synonyms = read_text(source), read_synonyms(self.synonyms, findings.append)
        with naming(source):
            found = parse_matrix(text)
            species = [synonyms.get(name_key(name), name) for name in found.species]
            return attrs.evolve(found, species=species, findings=(*findings, *found.findings))


def parse_matrix(text: str) -> Characters:
    """The first matrix of discrete characters in a NEXUS text."""
    given = list(commands(text))
    matrices = _matrices(given)
    if not (block := _first_discrete(matrices)):
        held = f" (it has {listing(map(_kind, matrices))})" if matrices else ""
        raise InputError(f"it has no complete MATRIX of DATATYPE=STANDARD{held}; export one.")
    settings = _settings(block)
    if odd := [key for key in ("transpose", "tokens", "nolabels", "equate") if _on(settings, key)]:
        raise InputError(f"FORMAT {odd[0].upper()} is not read; export the matrix without it.")
    if not re.fullmatch(r"[1-9][0-9]{0,8}", settings.get("nchar", "")):
        raise InputError("DIMENSIONS gives no NCHAR; add the number of characters.")
    count, symbols = int(settings["nchar"]), _symbols(settings)
    rows = _rows(block["matrix"].text, count, _on(settings, "interleave"))
    if settings.get("ntax", str(len(rows))) != str(len(rows)):
        raise InputError(
            f"NTAX is {settings['ntax'][:20]} but there are {len(rows):,} rows; mend it."
        )
    columns = _columns(rows, settings, symbols)
    seen = [sorted(set().union(*filter(None, set(c))), key=symbols.index) for c in columns]
    names, labels = _labels(block, count)
    found = Characters.from_sets(list(rows), names, seen, columns)
    states = [_state_names(used, symbols, labels.get(at, [])) for at, used in enumerate(seen, 1)]
    ordered, excluded = assumptions(list(concerning(given, block)), names)
    notes = [f"The file has {len(matrices)} matrices; the first of discrete characters was read."]
    found = attrs.evolve(found, states=states, ordered=tuple(ordered), excluded=tuple(excluded))
    return with_findings(found, *notes[: len(matrices) > 1])


def parse_sets(text: str) -> list[tuple[str, str]]:
    """The named sets of characters in a NEXUS text, less those of its other matrices."""
    given = list(commands(text))
    return named_sets(concerning(given, _first_discrete(_matrices(given))))


def _matrices(given: Iterable[Command]) -> list[Block]:
    """The commands, by name, of each block with a matrix."""
    blocks: list[Block] = [{}]
    for command in given:
        if command.name == "begin":
            blocks.append({})
        blocks[-1][command.name] = command
    return [block for block in blocks if "matrix" in block and "dimensions" in block]


def _kind(block: Block) -> str:
    return _settings(block).get("datatype", "standard").lower()


def _first_discrete(matrices: Iterable[Block]) -> Block:
    return next((block for block in matrices if _kind(block) in ("standard", "restriction")), {})


def _symbols(settings: Mapping[str, str]) -> str:
    """The symbols in their order, with ranges such as 0~5 written out."""
    symbols = re.sub(
        r"(?a)(\w)~(\w)",
        lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))),
        "".join(settings.get("symbols", "").split()),
    )
    symbols = symbols if _on(settings, "respectcase") else symbols.upper()
    return "".join(dict.fromkeys(symbols + string.digits + string.ascii_uppercase * (not symbols)))


def _settings(block: Block) -> dict[str, str]:
    text = " ".join(block[name].text for name in ("dimensions", "format") if name in block)
    return {key.lower(): value.strip("\"'") for key, value in _SETTING.findall(text)}


def _on(settings: Mapping[str, str], key: str) -> bool:
    return settings.get(key, "no").lower() != "no"


def _rows(matrix: str, count: int, interleaved: bool) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    name, written = "", 0
    for line in filter(None, map(str.strip, matrix.splitlines())):
        if rows and not interleaved and len(rows[name]) < count:
            written = len(rows[name])
        elif row := _ROW.match(line):
            name, line, written = unquote(row[1]), row[2], 0
            if len(rows.setdefault(name, [])) >= count:
                raise InputError(f"{name} has two rows in the matrix; keep one.")
        rows[name] += _CELL.findall(line)
        if len(rows[name]) > count:
            break
    wrong = [name] if len(rows.get(name, ())) > count else [n for n in rows if len(rows[n]) < count]
    if wrong or not rows:
        fault = (
            f"{wrong[0]} has {written or len(rows[wrong[0]]):,} cells" if wrong else "it is empty"
        )
        raise InputError(
            f"NCHAR is {count:,} but in the matrix {fault}; mend that row, or quote its name."
        )
    return rows


def _columns(
    rows: Mapping[str, list[str]], settings: Mapping[str, str], symbols: str
) -> list[list[frozenset[str] | None]]:
    missing, gap = settings.get("missing", "?"), settings.get("gap", "-")
    match = settings.get("matchchar", ".")
    meanings: dict[str, frozenset[str] | None] = {"?": frozenset(), missing: frozenset(), gap: None}
    columns = []
    for number, cells in enumerate(zip(*rows.values(), strict=True), 1):
        column = [cells[0] if cell == match else cell for cell in cells]
        for cell in set(column) - meanings.keys():
            text = cell if _on(settings, "respectcase") else cell.upper()
            states = frozenset(re.sub(r"[\s,/&]", "", text[1:-1]) if len(text) > 1 else text)
            # "Inapplicable or 1" says nothing certain about the state.
            vague = states & {missing, gap}
            if not states or not states - vague <= set(symbols):
                raise InputError(
                    f"{list(rows)[column.index(cell)]} has {cell[:20]!r} for character {number:,}, "
                    "which is not among the SYMBOLS; mend the cell, or the length of its row."
                )
            meanings[cell] = frozenset() if vague else states
        columns.append([meanings[cell] for cell in column])
    return columns


def _labels(block: Block, count: int) -> tuple[list[str], dict[int, list[str]]]:
    """The characters' names, made distinct, and the names of their states by character number."""
    names = dict(enumerate(block["charlabels"].words() if "charlabels" in block else (), 1))
    states = {}
    for command in filter(block.__contains__, ("statelabels", "charstatelabels")):
        for first, *words in block[command].entries(_WORD):
            if not re.fullmatch(r"[0-9]{1,9}", first):
                raise InputError(f"{command.upper()} has {first[:20]!r} for a number; mend it.")
            if command == "charstatelabels":
                slash = [*words, "/"].index("/")
                names[int(first)], words = " ".join(words[:slash]), words[slash + 1 :]
            states[int(first)] = words
    given = [_label(names.get(number, "")) or f"C{number}" for number in range(1, count + 1)]
    times = Counter(map(name_key, given))
    distinct = [n if times[name_key(n)] == 1 else f"{n} ({at})" for at, n in enumerate(given, 1)]
    return distinct, states


def _label(word: str) -> str:
    return "" if word == "_" else unquote(word).strip()


def _state_names(used: list[str], symbols: str, labels: list[str]) -> tuple[str, ...]:
    known = dict(zip(symbols, map(_label, labels), strict=False))
    names = tuple(known.get(symbol) or symbol for symbol in used)
    return names if len(set(names)) == len(names) else tuple(used)
