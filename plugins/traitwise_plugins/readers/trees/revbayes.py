"""The trace that RevBayes' ``mnFile`` writes: a row per iteration, with its tree."""

import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from traitwise import InputError, known_format
from traitwise_plugins.readers.trees.newick import TreeReader
from traitwise_plugins.readers.trees.syntax import RawTree, scan_tree

_ROW = re.compile(r'(?<![^\r\n])"?(\d{1,18})"?[\t ,;][^(\r\n]*+(?=\()')


class TraceReader(TreeReader):
    """The first tree of each row."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "RevBayes trees"

    def scan(self, text: str) -> Iterator[RawTree]:
        position = 0
        while row := _ROW.search(text, position):
            if text.find(";", row.end()) < 0:
                raise InputError("the log breaks off inside this tree; delete its last line.")
            raw, position = scan_tree(text, row.end(), comments=False)
            yield attrs.evolve(raw, name=f"iteration {row[1]}")
