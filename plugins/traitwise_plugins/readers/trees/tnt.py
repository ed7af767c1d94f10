"""The trees of a TNT file, which have no branch lengths.

trees = "tread" [ title ] tree { "*" tree } ";"
tree  = "(" { name | number | tree } ")"

A number stands for a row of the file's matrix, counted from 0.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import attrs

from traitwise import InputError, known_format
from traitwise_plugins.readers import tnt
from traitwise_plugins.readers.trees.newick import TreeReader
from traitwise_plugins.readers.trees.syntax import RawTree, scan_newick

_TAG = re.compile(r"=[^\s()]*+")
_BETWEEN_SIBLINGS = re.compile(r"(?<=[^\s(])(?:\s*+(?=\()|\s++(?=[^\s)]))|(?<=\))(?=[^\s)])")


class TntTreeReader(TreeReader):
    """The trees of every ``tread``."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "TNT"

    def scan(self, text: str) -> Iterator[RawTree]:
        taxa: list[str] = []
        for name, rest in tnt.commands(text):
            if name == "xread":
                taxa = tnt.first_matrix(text).taxa
            elif name == "tread":
                for written in filter(str.strip, tnt.untitled(rest).split("*")):
                    newick = _TAG.sub("", written).strip()
                    newick = newick if "," in newick else _BETWEEN_SIBLINGS.sub(",", newick)
                    for raw in scan_newick(newick, comments=False):
                        yield attrs.evolve(raw, tip_names=_named(raw.tip_names, taxa))


def _named(tips: list[str], taxa: list[str]) -> list[str]:
    if not all(map(str.isdecimal, tips)):
        return tips
    if max(map(int, tips)) >= len(taxa):
        raise InputError(
            "its tips are numbers, and the file has no matrix that names them; in TNT, give "
            "taxname=; before you save the trees."
        )
    return [taxa[int(tip)] for tip in tips]
