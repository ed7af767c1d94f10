"""The syntax of TNT, and of Hennig86 and NONA before it. Characters and taxa count from 0.

file   = { command ";" }, up to "proc /"
matrix = "xread" [ 'title' ] nchar ntax { [ "&" [ "[" type "]" ] ] { name cells } }
cell   = symbol | "[" symbols "]", or a word if the type is continuous

A command's name may be cut short. A block may leave taxa out, which are then missing in it.
"""

import re
from collections.abc import Iterator

import attrs

from traitwise import InputError

#: Where two begin alike, TNT takes the first.
_COMMANDS = ("ccode", "cnames", "costs", "nstates", "procedure", "tread", "taxcode", "xread")
_NAME = re.compile(r"[\s;$]*+([A-Za-z]*+)")
_TITLE = re.compile(r"""\s*+(?:[/*!=+-]\S*+\s*+)?(?:'[^']*+'|\u2018[^\u2019]*+\u2019|"[^"]*+")?""")
_SIZE = re.compile(r"\s*+(\d{1,9})\s++(\d{1,9})\s")
_BLOCK = re.compile(r"(?<!\S)&[ \t]*+(?:\[\s*+(\w*+)[^\]]*+\])?")
_WORD = re.compile(r"(?:\[[^\[\]\r\n]*+\]|\S)++")
_CELL = re.compile(r"\[[^\[\]]*+\]|\S")
_NAMES = re.compile(r"\{\s*+(\d{1,9})([^;]*+);")
_END = re.compile(";|$")
#: Each name in cnames has a semicolon of its own.
_END_OF_NAMES = re.compile(r";(?!\s*+\{)")
_TYPES = {"n": "standard", "c": "continuous", "d": "dna", "p": "protein", "l": "landmark"}


@attrs.frozen
class Matrix:
    """Each taxon's cells as written, and each character's type of data."""

    rows: dict[str, list[str]]
    types: list[str]

    @property
    def taxa(self) -> list[str]:
        return list(self.rows)


def commands(text: str) -> Iterator[tuple[str, str]]:
    """Each command's full name, if it is one that is read, and the rest of it."""
    position = 0
    while (start := _NAME.match(text, position)) and start.end() < len(text):
        name = _full_name(start[1].lower())
        title = _TITLE.match(text, start.end()) if name in ("xread", "tread", "") else None
        ending = _END_OF_NAMES if name == "cnames" else _END
        end = ending.search(text, (title or start).end())
        stop = end.start() if end else len(text)
        if not name and title and title[0].startswith("'"):
            position = title.end()
            continue
        yield name, text[start.end() : stop]
        position = stop + 1


def _full_name(given: str) -> str:
    """Of single letters, only p stands for a command that is read."""
    if len(given) < 2 and given != "p":
        return given
    return next((name for name in _COMMANDS if name.startswith(given)), given)


def untitled(rest: str) -> str:
    """The rest of a command, after any title."""
    return _TITLE.sub("", rest, count=1)


def read_matrix(rest: str, default: str = "standard") -> Matrix:
    """The matrix of an ``xread``, whose blocks are of a default type unless they say."""
    if not (size := _SIZE.match(body := untitled(rest))):
        raise InputError("xread gives no numbers of characters and taxa; add them after its title.")
    count, rows, types = int(size[1]), dict[str, list[str]](), list[str]()
    first, *others = _BLOCK.split(body[size.end() :])
    for stated, text in zip([None, *others[::2]], [first, *others[1::2]], strict=True):
        kind = data_type(stated) if stated else default
        if kind == "landmark":
            raise InputError("it holds TNT's landmarks, which are not read; export them as TPS.")
        block = _block(text, kind, None if others else count)
        width = len(next(iter(block.values()), ()))
        needed = width if others else count
        if wrong := [f"{n} has {len(row):,}" for n, row in block.items() if len(row) != needed]:
            raise InputError(
                f"rows need {needed:,} cells, but {', '.join(wrong[:20])}; "
                "mend them, and write names without spaces."
            )
        for name in dict.fromkeys([*rows, *block]):
            rows.setdefault(name, ["?"] * len(types)).extend(block.get(name, ["?"] * width))
        types += [kind] * width
    if (len(types), len(rows)) != (count, int(size[2])):
        raise InputError(
            f"xread promises {count:,} characters and {int(size[2]):,} taxa, but {len(types):,} "
            f"and {len(rows):,} follow; correct the numbers or the rows."
        )
    return Matrix(rows, types)


def data_type(word: str) -> str:
    """The type of data that a word of ``nstates`` or of a block's heading stands for."""
    return _TYPES.get(word.strip()[:1].lower(), "standard")


def first_matrix(text: str) -> Matrix:
    """The first matrix of a file."""
    default = "standard"
    for name, rest in commands(text):
        if name == "nstates" and rest.strip().lower()[:3] in ("num", "dna", "pro", "con"):
            default = data_type(rest)
        elif name == "xread":
            return read_matrix(rest, default)
    raise InputError("it has no xread, and so no matrix; check that it is the file you meant.")


def labels(text: str) -> tuple[dict[int, str], dict[int, list[str]]]:
    """The names that ``cnames`` gives to characters and their states, by number from 1."""
    named = " ".join(rest + ";" for name, rest in commands(text) if name == "cnames")
    entries = {int(at) + 1: words.split() for at, words in _NAMES.findall(named) if words.strip()}
    return {at: e[0] for at, e in entries.items()}, {at: e[1:] for at, e in entries.items()}


def _block(text: str, kind: str, width: int | None) -> dict[str, list[str]]:
    """A row ends with its line or, if its width is known, when it is full."""
    rows: dict[str, list[str]] = {}
    cells: list[str] | None = None
    for line in text.splitlines():
        for at, word in enumerate(_WORD.findall(line)):
            if cells is None or (len(cells) >= width if width else not at and cells):
                name = word.partition("@")[0]
                if name in rows:
                    raise InputError(f"{name} has two rows in the matrix; keep one.")
                cells = rows[name] = []
            elif not word.startswith("@"):
                cells += [word] if kind == "continuous" else _CELL.findall(word)
    return rows
