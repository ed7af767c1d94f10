"""Making a usable tree of one as it was written, and saying what that took."""

from collections.abc import Iterator, Sequence

import numpy as np

from traitwise import Floats, InputError, Tree, listing, name_key
from traitwise_plugins.readers.trees.syntax import RawTree

#: The share of a tree's height by which a node may be moved to undo a negative branch.
_MOST_MOVED = 0.1


def mended(raw: RawTree, drop_duplicates: bool = False) -> tuple[Tree, list[str]]:
    """The tree, and findings. Its nodes keep their numbers unless duplicate tips are dropped."""
    repeats = _repeated_tips(raw.tip_names)
    shape = Tree(raw.parents, np.zeros(len(raw.parents)), raw.tip_names)
    lengths, findings = _lengths(raw, shape), []
    if not lengths.any() and shape.n_tips > 1:
        lengths = _grafen(shape)
        findings.append(
            "The tree has no branch lengths, so each clade was given an age in proportion to its "
            "number of tips (Grafen 1989), with the root at 1. Rates are not per unit of time."
        )
    elif (negative := np.flatnonzero(lengths < 0)).size:
        findings.append(
            f"Negative branch lengths ({len(negative):,}, down to {lengths.min():g}) were set to "
            "zero by making the node above older, which keeps the depth of every tip: above "
            f"{listing(map(shape.describe_node, negative.tolist()), 4)}."
        )
        lengths = _without_negatives(shape, lengths)
    tree = shape.with_lengths(lengths)
    if not repeats:
        return tree, findings
    keys = {name_key(raw.tip_names[tip]) for tip in repeats}
    names = listing(dict.fromkeys(n for n in raw.tip_names if name_key(n) in keys), 50)
    if not drop_duplicates:
        raise InputError(
            f"Tips share a name: {names}; rename them, or keep the first of each with "
            "--drop-duplicate-tips."
        )
    findings.append(f"Of the tips that share a name, the first was kept: {names}.")
    return tree.prune(np.delete(np.arange(tree.n_tips), repeats)), findings


def oddities(tree: Tree, unrooted: bool) -> Iterator[str]:
    """What is worth saying of a tree that is used as it is."""
    names = np.array(tree.tip_names, dtype=object)
    if not tree.is_ultrametric:
        early = names[tree.depths[tree.tips] < 0.999 * tree.height]
        yield (
            f"The tree is not ultrametric, and is used as it is: {len(early):,} of its tips end "
            f"before the latest, such as {listing(early[:3])}."
        )
    if unrooted:
        yield (
            "The file calls the tree unrooted. It is rooted where it is written, at the base of "
            f"{listing(map(tree.describe_node, tree.children(0)), 4)}; if that is wrong, reroot it."
        )
    elif not tree.is_ultrametric and np.count_nonzero(tree.parents == 0) == 3:
        yield "The tree may be unrooted, as its base has three branches; it is rooted there."
    if (zero := names[tree.lengths[tree.tips] == 0]).size:
        yield f"The branches to these tips have length zero: {listing(zero, 4)}."


def _repeated_tips(names: Sequence[str]) -> list[int]:
    """The tips that have the name of an earlier one."""
    # Names that differ even without spaces, underscores and case need no closer look.
    rough = "\n".join(names).lower().replace("_", "").replace(" ", "")
    is_simple = rough.isascii() and rough.replace("\n", "", len(names) - 1).isprintable()
    if is_simple and len(set(rough.split())) == len(names):
        return []
    keys = list(map(name_key, names))
    if "" in keys:
        raise InputError(
            f"Tip {keys.index('') + 1:,} has no name; name it, or look for a stray comma "
            "or a decimal comma."
        )
    first: dict[str, int] = {}
    return [tip for tip, key in enumerate(keys) if first.setdefault(key, tip) != tip]


def _lengths(raw: RawTree, shape: Tree) -> Floats:
    """The lengths as written, or zeros if there are none."""
    if raw.lengths is not None:
        return raw.lengths
    lengths = np.zeros(shape.n_nodes)
    try:
        lengths[1:] = np.fromiter(map(float, raw.branches[1:]), float, shape.n_nodes - 1)
    except ValueError:
        if any(raw.branches[1:]):
            raise InputError(f"{listing(_bad_branches(raw, shape), 20)}; give numbers.") from None
    return lengths


def _bad_branches(raw: RawTree, shape: Tree) -> Iterator[str]:
    start = "The branch above"
    for node, text in enumerate(raw.branches[1:], 1):
        try:
            float(text)
        except ValueError:
            fault = f"{text[:40]!r} for its length" if text else "no length"
            yield f"{start} {shape.describe_node(node)} has {fault}"
            start = "that above"


def _grafen(shape: Tree) -> Floats:
    ages = (np.diff(shape.tip_ranges)[:, 0] - 1) / (shape.n_tips - 1)
    return np.append(0.0, ages[shape.parents[1:]] - ages[1:])


def _without_negatives(shape: Tree, lengths: Floats) -> Floats:
    """Summary trees take each clade's age from other trees, so a clade can predate its parent."""
    parents, written = shape.parents.tolist(), lengths.tolist()
    for node in range(1, shape.n_nodes):
        written[node] += written[parents[node]]
    depths = list(written)
    for node in range(shape.n_nodes - 1, 0, -1):
        depths[parents[node]] = min(depths[parents[node]], depths[node])
    if np.subtract(written, depths).max() > _MOST_MOVED * max(written):
        worst = int(lengths.argmin())
        raise InputError(
            f"The branch above {shape.describe_node(worst)} has length {lengths[worst]:g}, too far "
            "below zero to mend; correct it, or summarise the trees with common-ancestor heights."
        )
    kept = np.maximum(depths, 0)
    return np.append(0.0, kept[1:] - kept[shape.parents[1:]])
