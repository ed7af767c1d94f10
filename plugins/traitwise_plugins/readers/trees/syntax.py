"""The Newick grammar, scanned without recursion so that depth is no limit.

tree    = subtree ";"
subtree = [ "(" subtree { "," subtree } ")" ] [ label ] [ ":" branch ]

Quotes and comments are those of NEXUS. A branch is a word or, in SIMMAP, in {braces}.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from traitwise import LIMITS, InputError, Ints, Tree, listing, name_key
from traitwise_plugins.readers.tokens import QUOTED, SKIPPED, fail, skip, unquote

_NODE = re.compile(
    rf"""([(),;])({SKIPPED})({QUOTED}|(?!['"])[^(),;:\[\]]*+)({SKIPPED})"""
    rf"(?::({SKIPPED})(\{{[^{{}}]*+\}}|[^(),;\[\]\s]*+)({SKIPPED}))?+(?=[(),;]|\Z)"
)
#: Characters of text from which loading compiled code pays.
_WORTH_COMPILING = 20_000


@attrs.frozen(eq=False)
class RawTree:
    """A tree as it was written. Its nodes are in the preorder of `Tree`.

    Attributes:
        parents: Each node's parent; -1 for the root.
        tip_names: The tips' labels, without quotes.
        branches: The text after each node's colon, or "".
        comments: Each node's comments, brackets and all, or ""; none unless they were asked for.
        name: The tree's name in a NEXUS file.
    """

    parents: Ints
    tip_names: list[str]
    branches: list[str]
    comments: list[str]
    name: str = ""

    def tree(self, lengths: Sequence[float] | None = None) -> Tree:
        """The tree, with the same node numbers; its lengths are `branches` unless given."""
        _refuse_bad_names(self.tip_names)
        below_root = self._lengths() if lengths is None else lengths[1:]
        return Tree(self.parents, np.append(0.0, below_root), self.tip_names)

    def _lengths(self) -> list[float]:
        lengths: list[float] = []
        try:
            lengths.extend(map(float, self.branches[1:]))
        except ValueError:
            if not any(self.branches[1:]):
                raise InputError(
                    "The tree has no branch lengths; use a dated tree, or add lengths first."
                ) from None
            node = len(lengths) + 1
            place = Tree(self.parents, [0] * len(self.parents), self.tip_names).describe_node(node)
            text = self.branches[node]
            fault = f"{text[:40]!r} for its length" if text else "no length"
            raise InputError(f"The branch above {place} has {fault}; give it a number.") from None
        return lengths


def _refuse_bad_names(names: Sequence[str]) -> None:
    # Names that differ even without spaces, underscores and case need no closer look.
    rough = "\n".join(names).lower().replace("_", "").replace(" ", "")
    is_simple = rough.isascii() and rough.replace("\n", "", len(names) - 1).isprintable()
    if is_simple and len(set(rough.split())) == len(names):
        return
    keys = list(map(name_key, names))
    counts = Counter(keys)
    if "" in counts:
        raise InputError(
            f"Tip {keys.index('') + 1:,} has no name; name it, or look for a stray comma "
            "or a decimal comma."
        )
    if len(counts) < len(names):
        shared = dict.fromkeys(n for n, key in zip(names, keys, strict=True) if counts[key] > 1)
        raise InputError(f"Tips share a name: {listing(shared)}; rename or remove one of each.")


def scan_newick(text: str, comments: bool = True) -> Iterator[RawTree]:
    """Each tree of a Newick text."""
    position = skip(text, 0)
    while position < len(text):
        raw, position = scan_tree(text, position, comments)
        yield raw
        position = skip(text, position)


def scan_tree(text: str, position: int, comments: bool) -> tuple[RawTree, int]:
    """The tree that starts at a position, and the position after its semicolon."""
    if not text.startswith("(", position):
        fail(text, position, "a tree must start with '('")
    end = text.find(";", position)
    tree = text[position : max(end, position)]
    if not comments and len(text) > _WORTH_COMPILING and tree:
        from traitwise_plugins.readers.trees.plain import scan_plain

        if tree.count(",") + tree.count("(") < LIMITS.tree_nodes and (plain := scan_plain(tree)):
            return RawTree(*plain, []), end + 1
    return scan_any(text, position)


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
