"""The discrete characters of a NEXUS file."""

import re
import string
from pathlib import Path

import attrs
import pandas as pd

from traitwise import Characters, InputError, listing, read_format
from traitwise_plugins.readers.characters import sets
from traitwise_plugins.readers.characters.assumptions import Assumptions
from traitwise_plugins.readers.characters.blocks import DISCRETE, Block, blocks, first_of
from traitwise_plugins.readers.characters.cells import Alphabet, spelt_out
from traitwise_plugins.readers.characters.declarations import Declarations
from traitwise_plugins.readers.tables.cells import naming
from traitwise_plugins.readers.tables.species import read_synonyms, rename
from traitwise_plugins.readers.tokens import QUOTED, commands, holds

_BLOCK = re.compile(r"(?i)\bbegin\s++(data|characters)\b")
_OTHER_USE = re.compile(r"(?i)\bdatatype\s*+=\s*+continuous|\bbegin\s++trees\b")


@attrs.frozen
class MatrixReader:
    """Reads `Characters` of the standard data type."""

    synonyms: Path | pd.DataFrame | None = None

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Path) or not holds(source, _BLOCK):
            return False
        # A file that is good for nothing else is told what it lacks.
        if not holds(source, _OTHER_USE):
            return True
        with naming(source):
            return first_of(blocks(list(commands(read_format(source)))), DISCRETE) is not None

    def parse(self, text: str) -> Characters:
        return parse_matrix(text)

    def read(self, source: Path) -> Characters:
        findings: list[str] = []
        text, synonyms = read_format(source), read_synonyms(self.synonyms, findings.append)
        with naming(source):
            found = self.parse(text)
            species = rename(found.species, synonyms, findings.append)
            return attrs.evolve(found, species=species, findings=(*findings, *found.findings))


def parse_matrix(text: str) -> Characters:
    """The first matrix of discrete characters in a NEXUS text."""
    given = list(commands(text))
    if not (block := first_of(matrices := blocks(given), DISCRETE)):
        kinds = listing(kind for each in matrices for kind, _ in each.data_types)
        held = f" (it has {kinds})" if matrices else ""
        raise InputError(f"it has no complete MATRIX of DATATYPE=STANDARD{held}; export one.")
    rows, alphabet = block.rows(), _alphabet(block)
    assumed = Assumptions(*block.labels(), others=block.others())
    if block.is_on("tokens"):
        rows = {taxon: _as_symbols(cells, assumed, alphabet) for taxon, cells in rows.items()}
    columns = alphabet.columns(rows, assumed.others)
    if len(matrices) > 1:
        assumed.findings.append(
            f"The file has {len(matrices)} matrices; the first of discrete characters was read."
        )
    own = list(sets.concerning(given, block.commands))
    Declarations(assumed, list(rows), columns, block.count).obey(own)
    return assumed.matrix(list(rows), columns, alphabet.symbols)


def parse_sets(text: str) -> list[tuple[str, str]]:
    """The named sets of a NEXUS text's discrete characters, as `parse_matrix` numbers them."""
    given = list(commands(text))
    block = first_of(blocks(given), DISCRETE)
    named = sets.named_sets(sets.concerning(given, block.commands if block else {}))
    if not block or len(block.data_types) == 1 or not block.rows():
        return named
    kept = sorted(set(range(1, block.count + 1)) - block.others().keys())
    places = {number: str(place) for place, number in enumerate(kept, 1)}
    members = ((name, sets.numbers_in(listed, block.count)) for name, listed in named)
    renumbered = ((name, " ".join(filter(None, map(places.get, of)))) for name, of in members)
    return [(name, listed) for name, listed in renumbered if listed]


def _as_symbols(cells: list[str], assumed: Assumptions, alphabet: Alphabet) -> list[str]:
    """A row whose states are written out by name."""
    found = []
    for number, cell in enumerate(cells, 1):
        symbols = dict(
            zip(map(sets.key, assumed.labels.get(number, ())), alphabet.symbols, strict=False)
        )
        words = re.findall(rf"{QUOTED}|[^\s,(){{}}]++", cell)
        states = [symbols.get(sets.key(word), word) for word in words]
        is_known = states and all(len(state) == 1 for state in states)
        if not is_known:
            raise InputError(
                f"{cell[:40]!r} is not among the states of character {number:,}; mend it."
            )
        found.append(states[0] if len(states) == 1 else f"({''.join(states)})")
    return found


def _alphabet(block: Block) -> Alphabet:
    settings, respect_case = block.settings, block.is_on("respectcase")
    symbols = spelt_out(settings.get("symbols", ""))
    symbols = symbols if respect_case else symbols.upper()
    # Digits are always allowed, and so are letters unless the file lists its symbols.
    symbols = symbols + string.digits if symbols else string.digits + string.ascii_uppercase
    return Alphabet(
        "".join(dict.fromkeys(symbols)),
        settings.get("missing", "?"),
        settings.get("gap", "-"),
        settings.get("matchchar", "."),
        dict(re.findall(r"(\S)\s*+=\s*+([({][^(){}]*+[)}]|\S)", settings.get("equate", ""))),
        respect_case,
    )
