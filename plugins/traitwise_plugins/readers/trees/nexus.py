"""The trees of a NEXUS file.

file      = "#NEXUS" { statement ";" }
statement = "translate" key label { "," key label } | "tree" name "=" newick | anything else

Without a translate table, tips that are all numbers stand for the labels of the taxa block.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from traitwise import InputError, Trees, listing, read_head
from traitwise_plugins.readers.trees.newick import read_trees
from traitwise_plugins.readers.trees.syntax import (
    COMMENT,
    QUOTED,
    SKIPPED,
    RawTree,
    fail,
    scan_tree,
    skip,
    unquote,
)

_START = re.compile(r"\s*+#nexus", re.IGNORECASE)
_WORD = rf"""{QUOTED}|[^\s,;=\['"][^\s,;=\[]*+"""
_STATEMENT = re.compile(rf"([a-zA-Z]*+)((?:[\s,=]++|{COMMENT}|{_WORD})*+)(?:;|\Z)")
_TREE_START = re.compile(rf"(?i:u?tree)\b{SKIPPED}\*?{SKIPPED}((?:{QUOTED}|[^=;\[])*+){SKIPPED}=")
_TOKEN = re.compile(rf"{COMMENT}|({_WORD}|,)")


class NexusReader:
    """The trees of a NEXUS file, whatever else it holds."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and is_nexus(read_head(source))

    def read(self, source: Path) -> Trees:
        return read_trees(source, scan_nexus)


def is_nexus(text: str) -> bool:
    """Whether a text says that it is NEXUS."""
    return _START.match(text) is not None


def scan_nexus(text: str, comments: bool = True) -> Iterator[RawTree]:
    """Each tree statement of a NEXUS text, with its tips translated."""
    start = _START.match(text)
    position = skip(text, start.end() if start else 0)
    translation: dict[str, str] = {}
    taxa: dict[str, str] = {}
    while position < len(text):
        if heading := _TREE_START.match(text, position):
            raw, position = scan_tree(text, skip(text, heading.end()), comments)
            name = unquote(heading[1].strip() or " ")
            tips = _translated(raw.tip_names, translation, taxa)
            yield attrs.evolve(raw, tip_names=tips, name=name)
        elif statement := _STATEMENT.match(text, position):
            command = statement[1].lower()
            if command == "translate":
                translation = _translation(statement)
            elif command == "taxlabels":
                taxa = {str(n): word for n, word in enumerate(_words(statement[2]), 1)}
            elif command == "begin":
                translation = {}
            position = statement.end()
        else:
            fail(text, position, "a quote or comment in this statement is not closed")
        position = skip(text, position)


def _words(text: str) -> list[str]:
    return [unquote(word) for word in _TOKEN.findall(text) if word]


def _translation(statement: re.Match[str]) -> dict[str, str]:
    entries: list[list[str]] = [[]]
    for word in filter(None, _TOKEN.findall(statement[2])):
        if word == ",":
            entries.append([])
        else:
            entries[-1].append(unquote(word))
    table = {entry[0]: " ".join(entry[1:]) for entry in entries if entry}
    if len(table) < sum(map(bool, entries)) or not all(table.values()):
        fail(statement.string, statement.start(), "each key must stand once, with its name")
    return table


def _translated(tips: list[str], translation: dict[str, str], taxa: dict[str, str]) -> list[str]:
    with suppress(KeyError):
        return list(map(translation.__getitem__, tips))
    if not translation and set(tips) <= taxa.keys() and not set(tips) <= set(taxa.values()):
        translation = taxa
    unknown = set(tips).difference(translation, translation.values()) if translation else ()
    if numbers := sorted(filter(str.isdecimal, unknown)):
        raise InputError(
            f"The translate table has no name for {listing(numbers)}; add it, or a missing comma."
        )
    return [translation.get(tip, tip) for tip in tips]
