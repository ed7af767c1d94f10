"""A whole-array scan of Newick that has no quotes, comments or spaces, as most large trees do."""

import numpy as np

from traitwise import Ints

_OPEN, _CLOSE, _COMMA, _COLON = b"(),:"
_IS_MARK = np.isin(np.arange(256), list(b"(),:"))
_IS_PLAIN = ~np.isin(np.arange(256), [*range(33), *b"[]{}'\"", *range(127, 256)])
_TO_COMMAS = str.maketrans("():", ",,,")


def scan_plain(text: str) -> tuple[list[int], list[str], list[str]] | None:
    """Each node's parent, label and branch text; None unless the text is one plain, sound tree."""
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    if not text.isascii() or not _IS_PLAIN.take(data).all():
        return None
    places = np.flatnonzero(_IS_MARK.take(data))
    marks = data[places]
    opens, closes, colons = marks == _OPEN, marks == _CLOSE, marks == _COLON
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8))
    starts = opens | (marks == _COMMA)
    misplaced = opens[1:] & ~(starts[:-1] & (np.diff(places) == 1)) | colons[1:] & colons[:-1]
    last = len(marks) - 1 - colons[-1]
    if misplaced.any() or depths[last] != 0 or depths[:last].min(initial=1) < 1:
        return None

    parents = _parents(np.append(0, depths[starts]))
    nodes = np.cumsum(starts)
    # Within a level, the nth ")" closes the node whose "(" was the nth.
    by_level = np.argsort(depths[opens], kind="stable")
    nodes[np.flatnonzero(closes)[np.argsort(depths[closes], kind="stable")]] = (
        nodes[opens][by_level] - 1
    )
    words = np.array(text.translate(_TO_COMMAS).split(",")[1:], dtype=object)
    labels, branches = np.full((2, len(parents)), "", dtype=object)
    named = ~colons & ~np.append(opens[1:], False)
    labels[nodes[named]] = words[named]
    branches[nodes[np.flatnonzero(colons) - 1]] = words[colons]
    return parents.tolist(), labels.tolist(), branches.tolist()


def _parents(depths: Ints) -> Ints:
    """The parents of nodes in preorder, from their depths."""
    order = np.argsort(depths, kind="stable")
    # Level by level, a first child follows its parent, and its siblings follow it.
    is_first = np.diff(depths, prepend=-1)[order] == 1
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(order)), 0))
    parents = np.empty_like(order)
    parents[order] = order[first] - 1
    return parents
