"""Where tables, shapes and characters meet a tree."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

import attrs
import numpy as np

from traitwise.data.arrays import Ints
from traitwise.data.tree import Tree
from traitwise.errors import InputError
from traitwise.names import describe_unmatched, listing, name_key
from traitwise.taxonomy import Taxonomy, place

#: What to do with a species that the tree lacks.
Policy = Literal["stop", "drop", "place"]


@attrs.frozen(eq=False)
class Matching:
    """What became of some rows' species on a tree.

    Attributes:
        species: Each row's species, or "".
        given: The tree as it was given.
        tree: That tree with any species that were placed. It keeps the tips that have no row.
        tips: Each row's position in ``tree.tip_names``, or -1.
        placed: The species that were added, and the rank by which each was placed.
        what: The data, as messages call it.
    """

    species: tuple[str, ...]
    given: Tree
    tree: Tree
    tips: Ints
    placed: Mapping[str, str]
    what: str = "the table"

    @property
    def absent(self) -> tuple[str, ...]:
        """The species that are neither in the tree nor placed."""
        return tuple(dict.fromkeys(filter(None, (self.species[r] for r in self._rows(False)))))

    @property
    def rows(self) -> Ints:
        """The rows that have a tip."""
        return self._rows(True)

    def pruned(self) -> tuple[Tree, Ints]:
        """The tree of the rows' species alone, and each row's position among its tips, or -1."""
        kept = np.unique(self.tips[self.rows])
        tree = self.tree if len(kept) == self.tree.n_tips else self.tree.prune(kept)
        return tree, np.where(self.tips < 0, -1, np.searchsorted(kept, self.tips))

    @cached_property
    def findings(self) -> tuple[str, ...]:
        """The names on one side only, with near matches, and what was done about them."""
        found = self._unmatched()
        if self.placed:
            ranks = Counter(self.placed.values()).items()
            by_rank = listing(f"{count:,} by {rank}" for rank, count in ranks)
            found.append(f"Placed in the tree by their taxonomy: {by_rank}.")
        if rows := len(self._rows(False)):
            names = listing(self.absent or ["no species is named"])
            found.append(f"Not on the tree ({rows:,} row{'s' * (rows > 1)}): {names}.")
        return tuple(found)

    def _rows(self, matched: bool) -> Ints:
        return np.flatnonzero((self.tips >= 0) == matched)

    def _unmatched(self) -> list[str]:
        named = filter(None, self.species)
        return describe_unmatched(named, self.given.tip_names, self.what, "the tree")


def match_tree(
    species: Iterable[str],
    tree: Tree,
    policy: Policy = "stop",
    taxonomy: Taxonomy | None = None,
    what: str = "the table",
) -> Matching:
    """Find each row's species among a tree's tips. Case, spaces and underscores are ignored.

    A species that the tree lacks is an error under ``"stop"``, and has no tip under ``"drop"``.
    Under ``"place"`` it is added beside its genus, which its name gives, or beside a higher taxon
    of ``taxonomy`` (see `taxonomy_of`); it has no tip only if the tree holds none of those.

    >>> tree = Tree.from_parents([-1, 0, 0], [0, 1, 1], ["", "Aus_alba", "Bus_alba"])
    >>> matching = match_tree(["Bus alba", "Aus nigra", "Cus alba"], tree, "place")
    >>> dict(matching.placed), matching.absent
    ({'Aus nigra': 'genus'}, ('Cus alba',))
    """
    names = tuple(species)
    tips = tree.locate(names)
    matching = Matching(names, tree, tree, tips, {}, what)
    if not (tips >= 0).any():
        raise InputError(
            " ".join([f"No species of {what} is in the tree.", *matching._unmatched()])
        )
    if policy == "stop" and matching.absent:
        cures = "Correct the names, pair them in --synonyms, or give --drop-unmatched"
        raise InputError(" ".join([*matching._unmatched(), f"{cures} or --place-unmatched."]))
    if policy == "stop" and (blank := np.flatnonzero(tips < 0) + 1).size:
        raise InputError(
            f"No species is given in rows {listing(blank)}; fill them in, or give --drop-unmatched."
        )
    if policy == "place" and matching.absent:
        spellings = {name_key(name): name for name in matching.absent}
        larger, placed = place(tree, list(spellings.values()), taxonomy)
        return Matching(names, tree, larger, larger.locate(names), placed, what)
    return matching
