"""Where a table's rows hang on the tree."""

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
    """

    parents: Ints
    lengths: Floats
    is_species: Floats
    node_of_row: Ints

    @classmethod
    def without_species(cls, rows: int) -> "Layout":
        return cls(np.array([-1]), np.zeros(1), np.zeros(1), np.zeros(rows, dtype=np.int64))

    @classmethod
    def on_tree(
        cls, tree: Tree | None, names: Sequence[str], species_of_row: Ints, trained: int
    ) -> "Layout":
        """Lay out species, of which the first ``trained`` are those of the training table.

        Lengths are in units of those species' mean distance from their common ancestor, so a larger
        tree or one in other units means the same. A species that is not in the tree descends from
        that ancestor by a branch of length 1.
        """
        tips = np.full(len(names), -1) if tree is None else tree.locate(names)
        parents, lengths, ancestor = np.array([-1]), np.zeros(1), 0
        nodes = np.full(len(names), -1)
        if tree is not None and len(np.unique(tips[:trained][tips[:trained] >= 0])) > 1:
            kept, place = np.unique(tips[tips >= 0], return_inverse=True)
            tree = tree.prune(kept)
            nodes[tips >= 0] = tree.tips[place]
            known = nodes[:trained][nodes[:trained] >= 0]
            ancestor = int(np.flatnonzero(tree.ends[: known.min()] > known.max())[-1])
            unit = tree.depths[known].mean() - tree.depths[ancestor]
            parents, lengths = tree.parents, tree.lengths / (unit or 1)
        unplaced = int((nodes < 0).sum())
        nodes[nodes < 0] = len(parents) + np.arange(unplaced)
        is_species = np.zeros(len(parents) + unplaced)
        is_species[nodes] = 1
        return cls(
            np.append(parents, np.full(unplaced, ancestor)),
            np.append(lengths, np.full(unplaced, float(lengths.any()))),
            is_species,
            nodes[species_of_row],
        )
