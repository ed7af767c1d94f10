"""Newick.

tree    = subtree ";"
subtree = [ "(" subtree { "," subtree } ")" ] [ label ] [ ":" length ]

A label may be quoted, with '' for an apostrophe. Comments in [brackets] may stand anywhere.
"""

import re
from pathlib import Path

from traitwise import Tree, Trees, read_head, read_text

_TOKEN = re.compile(r"\[[^\]]*\]|'(?:[^']|'')*'|[(),:;]|[^\s(),:;\[']+")


class NewickReader:
    """One or more trees."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and read_head(source).lstrip().startswith("(")

    def read(self, source: Path) -> Trees:
        return Trees(parse_newick(read_text(source)))


def parse_newick(text: str) -> tuple[Tree, ...]:
    """The trees in a text. It does not recurse, so depth is no limit."""
    trees = []
    parents, lengths, names, node, previous = [-1], [0.0], [""], 0, ""
    for token in _TOKEN.findall(text):
        if token[0] == "[":
            continue
        if token in "(,":
            parents.append(node if token == "(" else parents[node])
            lengths.append(0.0)
            names.append("")
            node = len(parents) - 1
        elif token == ")":
            node = parents[node]
        elif token == ";":
            trees.append(Tree.from_parents(parents, lengths, names))
            parents, lengths, names, node = [-1], [0.0], [""], 0
        elif previous == ":":
            lengths[node] = float(token)
        elif token != ":":
            names[node] = token[1:-1].replace("''", "'") if token[0] == "'" else token
        previous = token
    return tuple(trees)
