"""Newick files, with one tree or many. The grammar is in `syntax`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from traitwise import InputError, Tree, Trees, known_format, listing, read_text
from traitwise_plugins.readers.trees.syntax import RawTree, scan_newick


class NewickReader:
    """One or more trees."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "Newick"

    def read(self, source: Path) -> Trees:
        return read_trees(source, scan_newick)


def parse_newick(text: str) -> tuple[Tree, ...]:
    """The trees in a text."""
    return tuple(raw.tree() for raw in scan_newick(text, comments=False))


def read_trees(path: Path, scan: Callable[[str, bool], Iterator[RawTree]]) -> Trees:
    """The trees that a scanner finds in a file, with what looks odd about the first."""
    text, trees = read_text(path), list[Tree]()
    try:
        trees.extend(raw.tree() for raw in scan(text, False))
    except InputError as error:
        which = f", tree {len(trees) + 1:,}" if trees else ""
        raise InputError(f"{path}{which}: {error}") from None
    if not trees:
        raise InputError(f"{path} holds no tree; check that it is the file you meant.")
    return Trees(trees, tuple(_findings(trees[0])))


def _findings(tree: Tree) -> Iterator[str]:
    names = np.array(tree.tip_names, dtype=object)
    if not tree.is_ultrametric:
        early = names[tree.depths[tree.tips] < 0.999 * tree.height]
        yield (
            f"The tree is not ultrametric, and is used as it is: {len(early):,} of its tips end "
            f"before the latest, such as {listing(early[:3])}."
        )
        if np.count_nonzero(tree.parents == 0) == 3:
            yield "The tree may be unrooted, as its base has three branches; it is rooted there."
    if (zero := names[tree.lengths[tree.tips] == 0]).size:
        yield f"The branches to these tips have length zero: {listing(zero, 4)}."
