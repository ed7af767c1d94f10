"""The NEXUS commands that name sets of characters.

set   = range { range }
range = "all" | number [ "-" ( number | "." ) [ "\\" step ] ]
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from traitwise import name_key
from traitwise_plugins.readers.tokens import QUOTED, Command, unquote

_RANGE = re.compile(r"(\d{1,9})(?:\s*+[-–]\s*+(\d{1,9}|\.)(?:\s*+\\\s*+([1-9]\d{0,8}))?)?")
_NAME = rf"{QUOTED}|[^\s=:,*(]++"
_DEFINITION = re.compile(rf"[\s*]*+({_NAME})((?:[^=(]++|\([^()]*+\)|\()*+)=(.*)", re.DOTALL)
_LINK = re.compile(rf"(?i)\bcharacters\s*+=\s*+({QUOTED}|[^\s)]++)")
_SUBSET = re.compile(rf"(?:^|,)\s*+({_NAME})\s*+:([^,]*+)")


def is_set(text: str) -> bool:
    """Whether a text holds ranges of numbers and nothing else."""
    return bool(text.strip(" ,;")) and _RANGE.sub("", text).strip(" ,;").lower() in ("", "all")


def numbers_in(text: str, last: int) -> list[int]:
    """The numbers in a set. A range stops at ``last + 1``, which shows that it overran."""
    numbers: set[int] = set()
    for first, end, step in set(_RANGE.findall(re.sub(r"(?i)\ball\b", "1-.", text))):
        stop = last if end == "." else min(int(end or first), last + 1)
        numbers.update([int(first)], range(int(first), stop + 1, int(step or 1)))
    return sorted(numbers)


def concerning(given: Iterable[Command], matrix: Mapping[str, Command]) -> Iterator[Command]:
    """The commands about the block ``matrix``: linked to its title, or else following it."""
    title, follows, linked = key(matrix["title"].text) if "title" in matrix else "", True, True
    for command in given:
        name = command.name
        rest = "" if name in ("matrix", "tree", "utree", "translate") else command.text
        defined = _DEFINITION.match(rest)
        link = _LINK.search(rest if name == "link" else defined[2] if defined else "")
        is_own = key(link[1]) == title if link and title else linked
        if name == "matrix":
            follows = linked = command is matrix.get("matrix", command)
        elif name == "begin":
            linked = follows
            yield command
        elif name == "link":
            linked = is_own
        elif is_own:
            yield command


def named_sets(given: Iterable[Command]) -> list[tuple[str, str]]:
    """The name and the set of each CHARSET, and of each part of a CHARPARTITION."""
    found: list[tuple[str, str]] = []
    for command in given:
        if command.name == "charset":
            name, listed, is_vector = definition(command.text)
            found.append((name, vector_sets(listed).get("1", "") if is_vector else listed))
        elif command.name == "charpartition":
            _, listed, is_vector = definition(command.text)
            found += vector_sets(listed).items() if is_vector else subsets(listed)
    sets: dict[str, str] = {}
    named = []
    for name, listed in found:
        sets[key(name)] = text = spelt_out(listed, sets)
        named.append((unquote(name), text))
    return named


def definition(rest: str) -> tuple[str, str, bool]:
    """The sides of ``name (qualifiers) = contents``, and whether those are a VECTOR; or nothing."""
    name, qualifiers, contents = found.groups() if (found := _DEFINITION.match(rest)) else [""] * 3
    return name, contents, bool(re.search(r"(?i)\bvector\b", qualifiers))


def subsets(listed: str) -> list[tuple[str, str]]:
    """The parts of ``a: 1-3, b: 4``."""
    return _SUBSET.findall(listed)


def vector_sets(vector: str) -> dict[str, str]:
    """For each value in a list of one to a character, the set of those that have it."""
    words = vector.split()
    is_flags = set("".join(words)) <= {"0", "1"}
    found: dict[str, list[str]] = {}
    for number, value in enumerate("".join(words) if is_flags or len(words) == 1 else words, 1):
        found.setdefault(value, []).append(str(number))
    return {value: " ".join(numbers) for value, numbers in found.items()}


def spelt_out(listed: str, sets: Mapping[str, str]) -> str:
    """A set with the names of others replaced. Repeats go, lest nested sets grow without bound."""
    words = [
        sets[key(word)]
        if key(word) in sets
        else "-".join(sets.get(key(end), end) for end in word.split("-"))
        for word in re.findall(rf"{QUOTED}|\S++", listed)
    ]
    joined = re.sub(r"\s*([-\\])\s*", r"\1", " ".join(words))
    return " ".join(dict.fromkeys(joined.split()))


def key(word: str) -> str:
    """The form in which the names of sets, characters and taxa are compared."""
    return name_key(unquote(word.strip()))
