"""Stochastic maps, as phytools and RevBayes write them.

version 1    branch = "{" state "," duration { ":" state "," duration } "}"
version 1.5  branch = "[&map={" state { "," duration "," state } "}]" length

The trees stand one after another, or in a NEXUS block, or in the last column of a RevBayes log. A
branch's stays are written latest first, unless the other order joins the branches up better.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import attrs
import numpy as np

from traitwise import Histories, InputError, Ints, Maps, Tree, read_head, read_text
from traitwise_plugins.readers.tables.cells import naming
from traitwise_plugins.readers.tokens import holds, is_nexus
from traitwise_plugins.readers.trees.mending import mended
from traitwise_plugins.readers.trees.nexus import scan_nexus
from traitwise_plugins.readers.trees.syntax import RawTree, scan_newick

_MAPPED = re.compile(r":\s*+(?:\{|\[&map=)")
_MAP_COMMENT = re.compile(r"\[&map=\{([^{}]*+)\}")
_CHARACTER = re.compile(r"^\[character=([^\]\s]*+)\]", re.MULTILINE)
_MOST_STATES = 255

#: For each node, the states on its branch with their durations.
Stays = list[list[tuple[str, float]]]


class SimmapReader:
    """Reads the `Histories` of a character, which is named after the file."""

    def recognises(self, source: object) -> bool:
        head = read_head(source).lstrip() if isinstance(source, Path) else ""
        return bool(head.startswith(("(", "[")) and _MAPPED.search(head)) or holds(source, _MAPPED)

    def read(self, source: Path) -> Histories:
        text = read_text(source)
        with naming(source):
            return parse_simmap(text, source.stem)


@attrs.frozen
class RevBayesReader:
    """Reads the log of ``mnStochasticCharacterMap``.

    Attributes:
        burn_in: The share of its rows to skip.
    """

    burn_in: float = 0.0

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and bool(re.match(r"Iteration\t\d+\t", read_head(source)))

    def read(self, source: Path) -> Histories:
        if not isinstance(self.burn_in, int | float) or not 0 <= self.burn_in < 1:
            raise InputError(f"burn_in must be from 0 to below 1, got {self.burn_in!r}.")
        lines = [line for line in map(str.strip, read_text(source).splitlines()) if line]
        with naming(source):
            if len(lines) < 2 or not lines[0].endswith("simmap"):
                raise InputError("it has no maps in a simmap column; log with include_simmap=true.")
            skipped = int(self.burn_in * (len(lines) - 1))
            trees = (line.rpartition("\t")[2] for line in lines[1 + skipped :])
            found = _histories(source.stem, itertools.chain.from_iterable(map(scan_newick, trees)))
        if skipped:
            return found
        note = "No burn-in was skipped; for one, give --reader 'revbayes(burn_in=0.25)'."
        return attrs.evolve(found, findings=(*found.findings, note))


def parse_simmap(text: str, name: str) -> Histories:
    """The maps in a text. Lines that start with ``[character=NAME]`` are of that character."""
    if is_nexus(text):
        return _histories(name, scan_nexus(text))
    first, *rest = _CHARACTER.split(text)
    texts = defaultdict(list, {name: [first]} if first.strip() or not rest else {})
    for character, trees in zip(rest[::2], rest[1::2], strict=True):
        texts[unquote(character)].append(trees)
    return join([_histories(each, scan_newick("".join(texts[each]))) for each in texts])


def join(parts: Sequence[Histories]) -> Histories:
    """The characters of several sets of histories on one tree, with as many maps as all have."""
    tree, count = parts[0].tree, min(part.n_maps for part in parts)
    findings = [finding for part in parts for finding in part.findings]
    if any(part.n_maps > count for part in parts):
        findings.append(
            f"The characters have unequal numbers of maps; the first {count:,} are used."
        )
    joined = []
    for part in parts:
        numbers = _numbers_in(tree, part.tree, f"The maps of {part.names[0]} are")
        for maps in part.maps:
            offsets = maps.offsets[: count + 1]
            nodes = numbers[maps.nodes[: offsets[-1]]].astype(np.int32)
            order = np.lexsort((nodes, np.repeat(np.arange(count), np.diff(offsets))))
            changes = nodes[order], maps.positions[order], maps.states[order]
            joined.append(Maps(maps.roots[:count], offsets, *changes))
    names = [name for part in parts for name in part.names]
    states = [states for part in parts for states in part.states]
    return Histories(tree, names, states, joined, tuple(dict.fromkeys(findings)))


def _numbers_in(tree: Tree, other: Tree, subject: str) -> Ints:
    """The number in a tree of each node of the same tree written in another order."""
    numbers = np.arange(tree.n_nodes)
    same = other.n_nodes == tree.n_nodes
    if same and other.tip_names != tree.tip_names:
        numbers[other.tips] = tree.tips[places := tree.locate(other.tip_names)]
        for node in range(other.n_nodes - 1, 0, -1):
            numbers[other.parents[node]] = max(tree.parents[numbers[node]], 0)
        same = places.min() >= 0 and len(set(numbers.tolist())) == tree.n_nodes
    if not (
        same
        and np.array_equal(tree.parents[numbers[1:]], numbers[other.parents[1:]])
        and np.allclose(tree.lengths[numbers], other.lengths, atol=1e-4 * tree.height)
    ):
        raise InputError(f"{subject} on another tree than the first; map all on one tree.")
    return numbers


def _stays(raw: RawTree) -> Stays:
    stays: Stays = [[]]
    for branch, comment in zip(raw.branches[1:], raw.comments[1:], strict=True):
        try:
            if mapped := _MAP_COMMENT.search(comment):
                words = mapped[1].split(",")
                spent = [float(word) for word in words[1::2]]
                spent.append(max(float(branch) - sum(spent), 0))
            else:
                words = re.split("[,:]", branch[1:-1]) if branch.startswith("{") else [""]
                spent = [float(word) for word in words[1::2]]
            if not all(0 <= duration < math.inf for duration in spent):
                raise ValueError
            stays.append(list(zip(map(str.strip, words[::2]), spent, strict=True)))
        except ValueError:
            raise InputError(
                f"the branch {(comment + branch)[:60]!r} is not a list of states and durations; "
                "write the maps again."
            ) from None
    return stays


def _jumps_at_nodes(parents: Sequence[int], stays: Stays, start: int, end: int) -> int:
    """How many branches do not begin as their parent ends, taking these ends of their stays."""
    ends = [stays[1][start][0], *(branch[end][0] for branch in stays[1:])]
    return sum(stays[node][start][0] != ends[parents[node]] for node in range(1, len(stays)))


def _changes(state: str, stays: Sequence[tuple[str, float]]) -> Iterator[tuple[float, str]]:
    """Each new state on a branch that starts in one, after the share of the branch before it."""
    time, length = 0.0, sum(spent for _, spent in stays) or 1
    for following, spent in stays:
        if following != state:
            yield time / length, following
        state, time = following, time + spent


def _histories(name: str, raws: Iterable[RawTree]) -> Histories:
    tree, read = None, []
    # The jumps at nodes if stays are read latest first, and if earliest first.
    backward = forward = 0
    for number, raw in enumerate(raws, 1):
        parents, stays = raw.parents.tolist(), _stays(raw)
        lengths = np.array([sum(spent for _, spent in branch) for branch in stays], float)
        own = mended(attrs.evolve(raw, lengths=lengths))[0]
        tree = tree or own
        read.append((parents, stays, _numbers_in(tree, own, f"map {number:,} is").tolist()))
        backward += _jumps_at_nodes(parents, stays, -1, 0)
        forward += _jumps_at_nodes(parents, stays, 0, -1)
    if tree is None:
        raise InputError("it holds no maps; check that it is the file you meant.")
    states = sorted({state for _, stays, _ in read for branch in stays for state, _ in branch})
    if len(states) > _MOST_STATES:
        raise InputError(f"it has over {_MOST_STATES} states; give each character's own maps.")
    codes = {state: code for code, state in enumerate(states)}
    roots, offsets, changes = [], [0], list[tuple[int, float, int]]()
    for parents, stays, numbers in read:
        earliest_first = stays if forward < backward else [branch[::-1] for branch in stays]
        earliest_first[0] = earliest_first[1][:1]
        roots.append(codes[earliest_first[0][0][0]])
        for node in sorted(range(1, len(parents)), key=numbers.__getitem__):
            before = earliest_first[parents[node]][-1][0]
            along = _changes(before, earliest_first[node])
            changes += ((numbers[node], position, codes[state]) for position, state in along)
        offsets.append(len(changes))
    nodes, positions, new = np.array(changes).reshape(-1, 3).T
    columns = nodes.astype(np.int32), positions.astype(np.float32), new.astype(np.uint8)
    maps = Maps(np.array(roots, dtype=np.uint8), np.array(offsets), *columns)
    jumps = min(forward, backward)
    findings = (f"In {name}, {jumps:,} changes lie exactly at nodes; they are counted.",)
    return Histories(tree, [name], [tuple(map(unquote, states))], [maps], findings if jumps else ())
