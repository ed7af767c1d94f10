"""Where a table's rows hang on the tree."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np

from traitwise import Floats, Ints, Tree


@attrs.frozen(eq=False)
class Layout:
    """A hierarchy of nodes in which parents come first, with each row on its species' node.

    Attributes:
        lengths: The multiple of R gained along each branch.
        is_species: The multiple of S gained along each branch: 1 or 0.
        unit: The length on the tree that counts as 1.
    """

    parents: Ints
    lengths: Floats
    is_species: Floats
    node_of_row: Ints
    unit: float = 1.0

    @classmethod
    def without_species(cls, rows: int) -> "Layout":
        return cls(np.array([-1]), np.zeros(1), np.zeros(1), np.zeros(rows, dtype=np.int64))

    @classmethod
    def on_tree(
        cls,
        tree: Tree | None,
        names: Sequence[str],
        species_of_row: Ints,
        trained: int,
        whole: bool = False,
    ) -> "Layout":
        """Lay out species, of which the first ``trained`` are those of the training table.

        Lengths are in units of those species' mean distance from their common ancestor, so a larger
        tree or one in other units means the same. A species that is not in the tree descends from
        that ancestor by a branch of length 1. With ``whole``, the tree keeps all its nodes, and
        each species hangs from its tip.
        """
        layout = _of_species(tree, tuple(names), trained, whole)
        return attrs.evolve(layout, node_of_row=layout.node_of_row[species_of_row])


# A fold asks about the same species once for each target, and for each block of a wide table.
@functools.lru_cache(maxsize=4)
def _of_species(tree: Tree | None, names: tuple[str, ...], trained: int, whole: bool) -> Layout:
    tips = np.full(len(names), -1) if tree is None else tree.locate(names)
    parents, lengths, ancestor, unit = np.array([-1]), np.zeros(1), 0, 1.0
    nodes = np.full(len(names), -1)
    if tree is not None and len(np.unique(tips[:trained][tips[:trained] >= 0])) > 1:
        if not whole:
            kept, tips[tips >= 0] = np.unique(tips[tips >= 0], return_inverse=True)
            tree = tree.prune(kept)
        nodes[tips >= 0] = tree.tips[tips[tips >= 0]]
        known = nodes[:trained][nodes[:trained] >= 0]
        # In preorder, the last tip's first ancestor at or before the first tip is that of all.
        ancestor, first = int(known.max()), known.min()
        while ancestor > first:
            ancestor = int(tree.parents[ancestor])
        unit = float(tree.depths[known].mean() - tree.depths[ancestor]) or 1.0
        parents, lengths = tree.parents, tree.lengths / unit
    # Species off the tree, and all on a whole tree, hang from it by branches of their own.
    is_placed, hung = nodes >= 0, (nodes < 0) | whole
    unplaced_length = 1.0 if lengths.any() else 0.0
    lengths = np.append(lengths, np.where(is_placed, 0.0, unplaced_length)[hung])
    parents = np.append(parents, np.where(is_placed, nodes, ancestor)[hung])
    nodes[hung] = np.arange(len(parents) - hung.sum(), len(parents))
    is_species = np.bincount(nodes, minlength=len(parents)).clip(max=1.0)
    return Layout(parents, lengths, is_species, nodes, unit)
