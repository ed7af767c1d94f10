"""The Newick grammar, scanned without recursion so that depth is no limit.

tree    = subtree ";"
subtree = [ "(" subtree { "," subtree } ")" ] [ label ] [ ":" branch ]

Quotes and comments are those of NEXUS. A branch is a word or, in SIMMAP, in {braces}.
"""

import re
from collections import Counter
from collections.abc import Iterator

import attrs
import numpy as np

from traitwise import LIMITS, Floats, InputError, Ints, listing
from traitwise_plugins.readers.tokens import QUOTED, SKIPPED, fail, skip, unquote

_NODE = re.compile(
    rf"""([(),;])({SKIPPED})({QUOTED}|(?!['"])[^(),;:\[\]]*+)({SKIPPED})"""
    rf"(?::({SKIPPED})(\{{[^{{}}]*+\}}|[^(),;\[\]\s]*+)({SKIPPED}))?+(?=[(),;]|\Z)"
)
#: Extended Newick writes a node with two parents twice, each time with a tag such as #H1.
_HYBRID = re.compile(r"#(?:H|LGT|R)\d++(?=\s*+[:,)\[])")
#: Python scans this many characters in the time that it takes to load the compiled scan.
_WORTH_COMPILING = 200_000
_scanned = 0


@attrs.frozen(eq=False)
class RawTree:
    """A tree as it was written. Its nodes are in the preorder of `Tree`.

    Attributes:
        parents: Each node's parent; -1 for the root.
        tip_names: The tips' labels, without quotes.
        branches: The text after each node's colon, or "".
        comments: Each node's comments, brackets and all, or ""; none unless they were asked for.
        name: The tree's name in a NEXUS file, or its iteration in a log.
        unrooted: Whether the file says that it has no root.
        lengths: The branches as numbers, in place of their text.
    """

    parents: Ints
    tip_names: list[str]
    branches: list[str]
    comments: list[str]
    name: str = ""
    unrooted: bool = False
    lengths: Floats | None = None


def scan_newick(text: str, comments: bool = True) -> Iterator[RawTree]:
    """Each tree of a Newick text."""
    position = 0
    while (start := skip(text, position)) < len(text):
        unrooted = "[&U]" in text[position:start].upper()
        raw, position = scan_tree(text, start, comments)
        yield attrs.evolve(raw, unrooted=unrooted)


def scan_tree(text: str, position: int, comments: bool) -> tuple[RawTree, int]:
    """The tree that starts at a position, and the position after its semicolon."""
    if not text.startswith("(", position):
        fail(text, position, "a tree must start with '('")
    end = text.find(";", position)
    tree = text[position : end if end >= 0 else None]
    _refuse_network(tree)
    if not comments and end >= 0 and _is_worth_compiling(tree, text):
        from traitwise_plugins.readers.trees.plain import scan_plain

        if tree.count(",") + tree.count("(") < LIMITS.tree_nodes and (plain := scan_plain(tree)):
            parents, tip_names, lengths = plain
            return RawTree(parents, tip_names, [], [], lengths=lengths), end + 1
    return scan_any(text, position)


def _is_worth_compiling(tree: str, text: str) -> bool:
    """Whether this file is long, or the trees that this process has read are so together."""
    global _scanned
    _scanned += len(tree)
    return max(len(text), _scanned) > _WORTH_COMPILING


def _refuse_network(tree: str) -> None:
    tags = Counter(_HYBRID.findall(tree))
    if hybrids := [tag for tag, count in tags.items() if count > 1]:
        raise InputError(
            f"This is a network in extended Newick, with hybrid nodes ({listing(hybrids, 4)}), and "
            "only trees can be used; export its major tree."
        )


def scan_any(text: str, position: int) -> tuple[RawTree, int]:
    """`scan_tree` a node at a time, for the whole grammar and for exact errors."""
    parents, labels, branches, comments = [-1], [""], [""], [""]
    node, fresh, most = 0, True, LIMITS.tree_nodes
    while position < len(text) and text[position] != ";":
        if (match := _NODE.match(text, position)) is None:
            fault = "a quote or comment is not closed, or a mark is out of place"
            fail(text, skip(text, position + 1), fault)
        mark, before, label, after, leading, branch, trailing = match.groups("")
        if mark == "(" and not fresh:
            fail(text, position, "a comma or semicolon is missing, or a name needs quotes")
        if mark != "(" and node == 0:
            fail(text, position, "there are more ')' than '('")
        if mark == ")":
            node = parents[node]
        else:
            parents.append(node if mark == "(" else parents[node])
            node = len(labels)
            if node > most:
                raise InputError(f"The tree has over {most:,} nodes, the limit; prune it.")
            labels.append("")
            branches.append("")
            comments.append("")
        fresh = mark != ")" and not label and not branch
        labels[node], branches[node] = label and unquote(label), branch
        if before or after or leading or trailing:
            comments[node] += "".join(map(str.strip, (before, after, leading, trailing)))
        position = match.end()
    if node != 0:
        fail(text, max(position - 30, 0), "the tree ends with a '(' still open")
    inner = set(parents)
    tip_names = [label for node, label in enumerate(labels) if node not in inner]
    return RawTree(np.array(parents), tip_names, branches, comments), position + 1
