"""A compiled scan of Newick without quotes or braces, as most large trees are written."""

import numpy as np
from numpy.typing import NDArray

from traitwise import Bools, Floats, Ints, kernel

Bytes = NDArray[np.uint8]

_OPEN, _CLOSE, _COMMA, _COLON, _LEFT, _RIGHT, _SPACE, _TAB, _CR, _END = b"(),:[] \t\r;"
_POINT, _ZERO, _NINE = b".09"
_POWERS = np.array([float(10**power) for power in range(16)])
_IN_WORDS = ~np.isin(np.arange(256), [*range(33), *b"(),:;[]{}'\"", *range(127, 256)])


def scan_plain(text: str) -> tuple[Ints, list[str], Floats] | None:
    """The parents, tip names and lengths; None unless the text is one plain, sound tree."""
    data = np.frombuffer(f"{text};".encode(errors="replace"), np.uint8)
    parents = np.full(text.count(",") + text.count("(") + 1, -1)
    labels, branches = np.zeros((2, len(parents), 2), np.int64)
    nodes = _scan(data, _IN_WORDS, parents, labels, branches) if text.isascii() else 0
    if not nodes:
        return None
    is_tip = np.append(parents[1:nodes] != np.arange(nodes - 1), True)
    lengths = np.zeros(nodes)
    _short_numbers(data, branches[1:nodes], _POWERS, lengths[1:])
    others = np.flatnonzero(np.isnan(lengths))
    try:
        if others.size:
            words = _words(data, branches[others]) if branches[1:nodes, 1].any() else []
            lengths[others] = np.fromiter(map(float, words), float, len(words)) if words else 0
    except ValueError:
        return None
    return parents[:nodes], _words(data, labels[:nodes][is_tip]), lengths


def _words(data: Bytes, spans: Ints) -> list[str]:
    joined = np.empty(len(data) + len(spans), np.uint8)
    return joined[: _join(data, spans, joined) - 1].tobytes().decode().split(",")


@kernel
def _scan(data: Bytes, in_words: Bools, parents: Ints, labels: Ints, branches: Ints) -> int:
    """Record where each node's words start and stop. Returns the count of nodes, or 0."""
    at, node, count, may_open = 0, 0, 1, True
    while at < len(data) - 1:
        mark = data[at]
        if mark == _OPEN and may_open:
            parents[count], node, count = node, count, count + 1
        elif mark == _COMMA and node:
            parents[count], node, count = parents[node], count, count + 1
        elif mark == _CLOSE and node:
            node = parents[node]
        else:
            return 0
        at = _word(data, in_words, at + 1, labels, node)
        may_open = mark != _CLOSE and labels[node, 0] == labels[node, 1] and data[at] != _COLON
        if data[at] == _COLON:
            at = _word(data, in_words, at + 1, branches, node)
    return 0 if node else count


@kernel
def _word(data: Bytes, in_words: Bools, at: int, spans: Ints, node: int) -> int:
    """Record a word, and return the position after it and any spaces and comments around it."""
    spans[node, 0] = at = _skip(data, at)
    while in_words[data[at]]:
        at += 1
    spans[node, 1] = at
    return _skip(data, at)


@kernel
def _skip(data: Bytes, at: int) -> int:
    """Pass spaces and comments, but stop at a comment that holds another or is not closed."""
    while True:
        last = at
        if data[at] == _LEFT:
            last += 1
            while data[last] != _RIGHT:
                if data[last] == _LEFT or data[last] == _END:
                    return at
                last += 1
        elif data[at] != _SPACE and not _TAB <= data[at] <= _CR:
            return at
        at = last + 1


@kernel
def _short_numbers(data: Bytes, spans: Ints, powers: Floats, values: Floats) -> None:
    """Decimals of up to 15 digits, which one division rounds rightly; NaN for other words."""
    for word in range(len(spans)):
        start, stop = spans[word, 0], spans[word, 1]
        whole, digits, point = 0, 0, stop - 1
        for at in range(start, min(stop, start + 16)):
            if _ZERO <= data[at] <= _NINE:
                whole, digits = 10 * whole + (data[at] - _ZERO), digits + 1
            elif data[at] == _POINT:
                point = at
        is_plain = 0 < digits < 16 and digits + (data[point] == _POINT) == stop - start
        values[word] = whole / powers[stop - 1 - point] if is_plain else np.nan


@kernel
def _join(data: Bytes, spans: Ints, joined: Bytes) -> int:
    size = 0
    for word in range(len(spans)):
        for at in range(spans[word, 0], spans[word, 1]):
            joined[size] = data[at]
            size += 1
        joined[size] = _COMMA
        size += 1
    return size
