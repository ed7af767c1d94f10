"""The trees of a NEXUS file.

command = "translate" key label { "," key label } | "tree" name "=" newick | anything else

Without a translate table, tips that are all numbers stand for the labels of the taxa block.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import attrs

from traitwise import InputError, known_format, listing
from traitwise_plugins.readers.tokens import (
    QUOTED,
    SKIPPED,
    Command,
    commands,
    fail,
    skip,
    unquote,
)
from traitwise_plugins.readers.trees.newick import TreeReader
from traitwise_plugins.readers.trees.syntax import RawTree, scan_tree

_HEADING = re.compile(rf"{SKIPPED}\*?{SKIPPED}((?:{QUOTED}|[^=;\[])*+){SKIPPED}=")


class NexusReader(TreeReader):
    """The trees of a NEXUS file, whatever else it holds."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "NEXUS"

    def scan(self, text: str) -> Iterator[RawTree]:
        return scan_nexus(text, comments=False)


def scan_nexus(text: str, comments: bool = True) -> Iterator[RawTree]:
    """Each tree command of a NEXUS text, with its tips translated."""
    translation: dict[str, str] = {}
    taxa: dict[str, str] = {}
    for command in commands(text):
        if command.name in ("tree", "utree") and (heading := _HEADING.match(text, command.start)):
            raw, _ = scan_tree(text, start := skip(text, heading.end()), comments)
            unrooted = command.name == "utree" or "[&U]" in text[command.start : start].upper()
            tips = _translated(raw.tip_names, translation, taxa)
            yield attrs.evolve(
                raw, tip_names=tips, name=unquote(heading[1].strip()), unrooted=unrooted
            )
        elif command.name == "translate":
            translation = _translation(command)
        elif command.name == "taxlabels":
            taxa = {str(number): unquote(word) for number, word in enumerate(command.words(), 1)}
        elif command.name == "begin":
            translation = {}


def _translation(command: Command) -> dict[str, str]:
    entries = command.entries()
    table = {unquote(key): " ".join(map(unquote, name)) for key, *name in entries}
    if len(table) < len(entries) or not all(table.values()):
        fail(command.source, command.start, "each key must stand once, with its name")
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
