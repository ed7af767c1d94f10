"""The NEXUS commands that name sets of characters.

set   = range { range }
range = "all" | number [ "-" ( number | "." ) [ "\\" step ] ]
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from traitwise import InputError, name_key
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
    title, follows, linked = _key(matrix["title"].text) if "title" in matrix else "", True, True
    for command in given:
        name, rest = command.name, command.text
        defined = _DEFINITION.match(rest)
        link = _LINK.search(rest if name == "link" else defined[2] if defined else "")
        is_own = _key(link[1]) == title if link and title else linked
        if name == "matrix":
            follows = linked = command is matrix.get("matrix", command)
        elif name == "begin":
            linked = follows
        elif name == "link":
            linked = is_own
        elif is_own:
            yield command


def assumptions(given: Sequence[Command], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The characters that are declared ordered, and those that are excluded."""
    sets = {name_key(name): str(number) for number, name in enumerate(names, 1) if not is_set(name)}
    sets |= {name_key(name): listed for name, listed in named_sets(given)}

    def numbers(listed: str) -> list[int]:
        words = _spelt_out(listed.partition("/")[0], sets).split()
        return numbers_in(" ".join(filter(is_set, words)), len(names))

    default, types, excluded = "unord", dict[int, str](), dict[int, bool]()
    for name, rest in ((command.name, command.text) for command in given):
        if name in ("typeset", "exset") and rest.startswith("*"):
            name, rest = "ctype" if name == "typeset" else "exclude", _definition(rest)[1]
        if name == "options" and (stated := re.search(r"(?i)\bdeftype\s*+=\s*+(\w++)", rest)):
            default = stated[1]
        elif name == "ctype":
            for kind, listed in _SUBSET.findall(rest):
                types |= dict.fromkeys(numbers(listed), kind)
        elif name in ("exclude", "include"):
            excluded |= dict.fromkeys(numbers(rest), name == "exclude")
    numbered = list(enumerate(names, 1))
    return (
        [name for at, name in numbered if types.get(at, default).lower() in ("ord", "ordered")],
        [name for at, name in numbered if excluded.get(at)],
    )


def named_sets(given: Iterable[Command]) -> list[tuple[str, str]]:
    """The name and the set of each CHARSET, and of each part of a CHARPARTITION."""
    found: list[tuple[str, str]] = []
    for command in given:
        if command.name == "charset":
            found.append(_definition(command.text))
        elif command.name == "charpartition":
            found += _SUBSET.findall(_definition(command.text)[1])
    sets: dict[str, str] = {}
    named = []
    for name, listed in found:
        sets[_key(name)] = text = _spelt_out(listed, sets)
        named.append((unquote(name), text))
    return named


def _definition(rest: str) -> tuple[str, str]:
    """The two sides of ``name (qualifiers) = contents``; empty if it is no such thing."""
    name, qualifiers, contents = found.groups() if (found := _DEFINITION.match(rest)) else [""] * 3
    if re.search(r"(?i)\bvector\b", qualifiers):
        raise InputError(f"the set {name[:40]} is a VECTOR; list its characters, as in 1-14 20.")
    return name, contents


def _spelt_out(listed: str, sets: Mapping[str, str]) -> str:
    """A set with the names of others replaced. Repeats go, lest nested sets grow without bound."""
    words = [sets.get(_key(word), word) for word in re.findall(rf"{QUOTED}|\S++", listed)]
    joined = re.sub(r"\s*([-\\])\s*", r"\1", " ".join(words))
    return " ".join(dict.fromkeys(joined.split()))


def _key(word: str) -> str:
    return name_key(unquote(word.strip()))
