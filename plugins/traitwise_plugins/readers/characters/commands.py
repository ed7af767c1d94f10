"""The commands of a NEXUS file, and the sets of characters that they name.

set   = range { range }
range = "all" | number [ "-" ( number | "." ) [ "\\" step ] ]
"""

import re
from collections.abc import Iterable, Iterator

from traitwise_plugins.readers.trees.syntax import COMMENT, fail, unquote

# An apostrophe inside a word is not a quote.
QUOTED = r"(?<!\w)'(?:[^']++|'')*+'"
_PIECE = re.compile(rf"({COMMENT})|{QUOTED}|(?<=\w)'|[^\[';]++|;")
_RANGE = re.compile(r"(\d{1,9})(?:\s*+[-–]\s*+(\d{1,9}|\.)(?:\s*+\\\s*+([1-9]\d{0,8}))?)?")
_NAME = rf"{QUOTED}|[^\s=:,*(]++"
_DEFINITION = re.compile(rf"[\s*]*+({_NAME})[^=]*+=(.*)", re.DOTALL)
_SUBSET = re.compile(rf"(?:^|,)\s*+({_NAME})\s*+:([^,]*+)")

#: A command's name in lower case, and the rest of it.
Command = tuple[str, str]


def commands(text: str) -> Iterator[Command]:
    """Each command, without comments."""
    position, parts = 0, list[str]()
    while position < len(text):
        if (piece := _PIECE.match(text, position)) is None:
            fail(text, position, "a quote or comment is not closed")
        position = piece.end()
        if piece[0] == ";":
            name, *rest = "".join(parts).split(None, 1) or [""]
            yield name.lower(), "".join(rest)
            parts = []
        else:
            parts.append("" if piece[1] else piece[0])


def is_set(text: str) -> bool:
    """Whether a text holds ranges of numbers and nothing else."""
    return bool(text.strip(" ,;")) and not _RANGE.sub("", text).strip(" ,;")


def numbers_in(text: str, last: int) -> list[int]:
    """The numbers in a set. A range stops at ``last + 1``, which shows that it overran."""
    numbers: set[int] = set()
    for first, end, step in set(_RANGE.findall(re.sub(r"(?i)\ball\b", "1-.", text))):
        stop = last if end == "." else min(int(end or first), last + 1)
        numbers.update([int(first)], range(int(first), stop + 1, int(step or 1)))
    return sorted(numbers)


def ordered_numbers(given: Iterable[Command], count: int) -> list[int]:
    """The characters that the starred TYPESET, or MrBayes's CTYPE, declares to be ordered."""
    numbers: set[int] = set()
    for name, rest in given:
        if name == "ctype" or (name == "typeset" and rest.startswith("*")):
            for listed in re.findall(r"(?i)\bord(?:ered)?\s*+:([^,]*+)", rest):
                numbers.update(numbers_in(listed, count))
    return [number for number in sorted(numbers) if 1 <= number <= count]


def named_sets(given: Iterable[Command]) -> list[tuple[str, str]]:
    """The name and the set of each CHARSET, and of each part of a CHARPARTITION."""
    found: list[tuple[str, ...]] = []
    for name, rest in given:
        if name in ("charset", "charpartition") and (defined := _DEFINITION.match(rest)):
            found += [defined.groups()] if name == "charset" else _SUBSET.findall(defined[2])
    sets: dict[str, str] = {}
    named = []
    for name, listed in found:
        # A set may be made of earlier ones, and is then no longer than they are together.
        words = [sets.get(unquote(w).casefold(), w) for w in re.findall(rf"{QUOTED}|\S++", listed)]
        joined = re.sub(r"\s*([-\\])\s*", r"\1", " ".join(words))
        sets[unquote(name).casefold()] = text = " ".join(dict.fromkeys(joined.split()))
        named.append((unquote(name), text))
    return named
