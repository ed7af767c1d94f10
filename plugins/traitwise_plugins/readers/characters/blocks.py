"""The DATA and CHARACTERS blocks of a NEXUS file, with their cells as they were written.

matrix = { name { cell } }, a row to a line; rows may wrap, or be interleaved
cell   = symbol | "(" symbols ")" | "{" symbols "}", or a word if they are continuous or TOKENS
"""

import re
from collections.abc import Sequence
from functools import cached_property

import attrs

from traitwise import InputError, listing
from traitwise_plugins.readers.characters.sets import key, numbers_in
from traitwise_plugins.readers.tokens import QUOTED, Command, unquote

_ROW = re.compile(rf"({QUOTED}|\S++)(.*)")
_CELL = re.compile(r"[({][^(){}]*+[)}]|\S")
_TOKEN = re.compile(rf"{QUOTED}|[({{][^(){{}}]*+[)}}]|\S++")
_LABEL = re.compile(rf"{QUOTED}|[,/]|[^\s,/]++")
_SETTING = re.compile(r"""(\w++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\w*+\s*+\([^()]*+\)|\S++))?""")
DISCRETE = ("standard", "restriction")


@attrs.frozen(slots=False)
class Block:
    """A block's commands by name, and the last list of taxa before its matrix."""

    commands: dict[str, Command]
    taxa: list[str]

    @cached_property
    def settings(self) -> dict[str, str]:
        """Those of DIMENSIONS and FORMAT."""
        text = " ".join(c.text for n, c in self.commands.items() if n in ("dimensions", "format"))
        return {key.lower(): value.strip("\"'") for key, value in _SETTING.findall(text)}

    def is_on(self, setting: str) -> bool:
        return self.settings.get(setting, "no").lower() != "no"

    @property
    def count(self) -> int:
        """The number of characters."""
        if not re.fullmatch(r"[1-9][0-9]{0,8}", self.settings.get("nchar", "")):
            raise InputError("DIMENSIONS gives no NCHAR; add the number of characters.")
        return int(self.settings["nchar"])

    @property
    def data_types(self) -> list[tuple[str, str]]:
        """Each type of data with its set of characters; MrBayes mixes several in one matrix."""
        stated = self.settings.get("datatype", "standard").lower()
        return re.findall(r"([a-z]++)\s*+:([^a-z)]*+)", stated) or [(stated, "all")]

    def others(self) -> dict[int, str]:
        """The type of each character that is not discrete morphology, by number."""
        # The rows have shown by now that the count is true.
        named = [(kind, listed) for kind, listed in self.data_types if kind not in DISCRETE]
        return {
            n: kind
            for kind, listed in named
            for n in numbers_in(listed, self.count)
            if 0 < n <= self.count
        }

    def rows(self) -> dict[str, list[str]]:
        """Each taxon's cells."""
        cell = _TOKEN if self.is_on("tokens") or self.data_types[0][0] == "continuous" else _CELL
        text, count, taxa = self.commands["matrix"].text, self.count, self.taxa
        form = self.settings.get("statesformat", "").upper()
        if form in ("COUNT", "FREQUENCY"):
            raise InputError(f"STATESFORMAT={form} is not read; export plain states.")
        is_labelled = not self.is_on("nolabels") and self.settings.get("labels", "") != "no"
        if (self.is_on("transpose") or not is_labelled) and not taxa:
            raise InputError("with TRANSPOSE or NOLABELS it needs TAXLABELS; add them.")
        if self.is_on("transpose"):
            numbers = None if is_labelled else list(map(str, range(min(count, len(text)))))
            columns = _rows(text, cell, len(taxa), self.is_on("interleave"), numbers)
            if len(columns) != count:
                raise InputError(f"NCHAR is {count:,} but there are {len(columns):,}; mend it.")
            return dict(zip(taxa, map(list, zip(*columns.values(), strict=True)), strict=True))
        rows = _rows(text, cell, count, self.is_on("interleave"), None if is_labelled else taxa)
        if (stated := self.settings.get("ntax", str(len(rows)))) != str(len(rows)):
            raise InputError(f"NTAX is {stated[:20]} but there are {len(rows):,} rows; mend it.")
        numbered = {str(number): taxon for number, taxon in enumerate(taxa, 1)}
        if rows.keys() <= numbered.keys() - set(taxa):
            return {numbered[number]: cells for number, cells in rows.items()}
        return rows

    def labels(self) -> tuple[dict[int, str], dict[int, list[str]]]:
        """The names of the characters, and of their states, by number."""
        listed = self.commands.get("charlabels")
        names = dict(enumerate(map(_label, listed.words()), 1)) if listed else {}
        states = {}
        for command in filter(None, map(self.commands.get, ("statelabels", "charstatelabels"))):
            for first, *words in command.entries(_LABEL):
                if not re.fullmatch(r"[0-9]{1,9}", first):
                    raise InputError(
                        f"{command.name.upper()} has {first[:20]!r} for a number; mend it."
                    )
                if command.name == "charstatelabels":
                    slash = [*words, "/"].index("/")
                    names[int(first)] = " ".join(map(_label, words[:slash]))
                    words = words[slash + 1 :]
                states[int(first)] = list(map(_label, words))
        return names, states


def blocks(commands: Sequence[Command]) -> list[Block]:
    """The blocks that have a matrix of characters."""
    found, block, taxa = [], dict[str, Command](), list[str]()
    for command in commands:
        if command.name == "begin":
            block = {}
        elif command.name == "taxlabels":
            taxa = list(map(unquote, command.words()))
        block[command.name] = command
        is_distances = "begin" in block and block["begin"].text.lower() == "distances"
        if command.name == "matrix" and "dimensions" in block and not is_distances:
            found.append(Block(block, taxa))
    return found


def first_of(found: Sequence[Block], kinds: Sequence[str]) -> Block | None:
    """The first block with some data of certain types."""
    return next((b for b in found if any(kind in kinds for kind, _ in b.data_types)), None)


def _label(word: str) -> str:
    return "" if word == "_" else unquote(word).strip().replace("\t", " ")


def _rows(
    matrix: str, cell: re.Pattern[str], count: int, interleaved: bool, names: Sequence[str] | None
) -> dict[str, list[str]]:
    """Rows of so many cells, which start with their names unless those are given."""
    rows: dict[str, list[str]] = {}
    name, started, wrong = "", 0, dict[str, int]()
    spellings: dict[str, str] = {}
    for line in filter(None, map(str.strip, matrix.splitlines())):
        before = len(rows[name]) if rows else count
        if not interleaved and before < count:
            if before + len(cells := cell.findall(line)) <= count:
                rows[name] += cells
                continue
            wrong[name] = before
        if names:
            name, started = names[started % len(names)], started + 1
        elif row := _ROW.match(line):
            name, line = unquote(row[1]), row[2]
            if interleaved:
                name = spellings.setdefault(key(row[1]), name)
        if len(rows.setdefault(name, [])) >= count and not wrong:
            raise InputError(f"{name} has two rows in the matrix; keep one.")
        rows[name] += cell.findall(line)
    wrong |= {name: len(cells) for name, cells in rows.items() if len(cells) != count}
    if wrong or not rows:
        faults = listing((f"{name} has {size:,} cells" for name, size in wrong.items()), 20)
        raise InputError(
            f"NCHAR is {count:,} but in the matrix {faults or 'it is empty'}; mend each such row, "
            "or quote its name."
        )
    return rows
