"""Where tables, shapes and characters meet a tree."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from traitwise.data.arrays import Ints
from traitwise.data.tree import Tree
from traitwise.errors import InputError
from traitwise.names import listing, name_key
from traitwise.suggestions import (
    NameFinding,
    Related,
    Suggestion,
    UnmatchedNames,
    describe_unmatched,
    suggest,
)
from traitwise.taxonomy import Taxonomy, lineages, place

if TYPE_CHECKING:
    from traitwise.data.table import TraitTable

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
        taxonomy: What is known of the species' higher taxa.
    """

    species: tuple[str, ...]
    given: Tree
    tree: Tree
    tips: Ints
    placed: Mapping[str, str]
    what: str = "the table"
    taxonomy: Taxonomy | None = None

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
    def suggestions(self) -> tuple[Suggestion, ...]:
        """What each species that the given tree lacks may be called there."""
        names = list(dict.fromkeys(filter(None, self.species)))
        is_whole = not self.placed and not self.absent
        related = None if is_whole else _by_family(names, self.given, self.taxonomy)
        return tuple(suggest(names, self.given.tip_names, related))

    @cached_property
    def findings(self) -> tuple[str, ...]:
        """The names on one side only, with near matches, and what was done about them."""
        found = self.unmatched()
        if self.placed:
            ranks = Counter(self.placed.values()).items()
            by_rank = listing(f"{count:,} by {rank}" for rank, count in ranks)
            found.append(f"Placed in the tree by their taxonomy: {by_rank}.")
        if rows := len(self._rows(False)):
            names = f": {listing(self.absent or ['no species is named'])}"
            # Unless some were placed, the names are those that were listed above.
            names = "" if self.absent and not self.placed else names
            found.append(f"{rows:,} row{'s are' if rows > 1 else ' is'} not on the tree{names}.")
        return tuple(found)

    def _rows(self, matched: bool) -> Ints:
        return np.flatnonzero((self.tips >= 0) == matched)

    def unmatched(self) -> list[str]:
        """The findings on the names that only one side has."""
        named = filter(None, self.species)
        tips, offered = self.given.tip_names, self.suggestions
        found = describe_unmatched(named, tips, self.what, "the tree", offered)
        if offered and (rule := offered[0]).name.startswith("*"):
            found.append(
                f"The names differ by a suffix that all share; the one synonym {rule.name},"
                f"{rule.use} pairs them."
            )
        return [NameFinding(found[0], offered), *found[1:]] if offered else found


def _by_family(names: list[str], tree: Tree, taxonomy: Taxonomy | None) -> Related | None:
    """A tip whose family is not given is taken to be in that of a tip beside it."""
    if not (families := lineages([*names, *tree.tip_names], taxonomy).get("family")):
        return None
    own, of_tips = dict(zip(names, families, strict=False)), families[len(names) :]
    before, after = _carried_on(of_tips), _carried_on(of_tips[::-1])[::-1]
    sides = dict(zip(tree.tip_names, zip(before, after, strict=True), strict=True))
    stated = dict(zip(tree.tip_names, of_tips, strict=True))
    on_tree = set(of_tips)

    def related(name: str, tip: str) -> bool | None:
        family, (left, right) = own[name], sides[tip]
        if family and (stated[tip] or left == right != ""):
            return family == left
        # At the edge of a family, a tip may belong to it or to one that the table lacks.
        return False if family and family in on_tree and family not in (left, right) else None

    return related


def _carried_on(taxa: list[str]) -> list[str]:
    """Each taxon, or else the last before it that is known."""
    carried = list(taxa)
    for at in range(1, len(carried)):
        carried[at] = carried[at] or carried[at - 1]
    return carried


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
    matching = Matching(names, tree, tree, tips, {}, what, taxonomy)
    if not (tips >= 0).any():
        said = [f"No species of {what} is in the tree.", *matching.unmatched()]
        raise UnmatchedNames(" ".join(said), matching.suggestions)
    if policy == "stop" and matching.absent:
        cures = "Correct the names, pair them in --synonyms, or give --drop-unmatched"
        said = [*matching.unmatched(), f"{cures} or --place-unmatched."]
        raise UnmatchedNames(" ".join(said), matching.suggestions)
    if policy == "stop" and (blank := np.flatnonzero(tips < 0) + 1).size:
        raise InputError(
            f"No species is given in rows {listing(blank)}; fill them in, or give --drop-unmatched."
        )
    if policy == "place" and matching.absent:
        spellings = {name_key(name): name for name in matching.absent}
        larger, placed = place(tree, list(spellings.values()), taxonomy)
        return Matching(names, tree, larger, larger.locate(names), placed, what, taxonomy)
    return matching


def named_as_on(tree: Tree, table: "TraitTable", is_chosen: bool = False) -> "TraitTable":
    """The table with its species from another column, if that fits a tree and its own does not.

    If the user has chosen the column, the better one is only pointed out.
    """

    def fit(names: Iterable[str]) -> tuple[float, int]:
        tips = tree.locate(names)
        return float((tips >= 0).mean()), len(np.unique(tips[tips >= 0]))

    share, count = fit(table.species) if table.species else (0, 0)
    if share == 1:
        return table
    texts = {c: table.frame[c].fillna("").tolist() for c in (*table.labels, *table.categorical)}
    fits = {column: fit(names) for column, names in texts.items()}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or fits[best][1] <= max(count, 1):
        return table
    # Another taxonomy may find more tips and yet lose some rows, which is not ours to trade.
    is_clear = fits[best][0] >= (max(2 * share, 0.5) if share < 0.5 else 1)
    said = (
        f"The column {best} matches {fits[best][1]:,} tips of the tree, and the species {count:,}"
    )
    if is_chosen or not is_clear:
        return attrs.evolve(table, findings=(*table.findings, f"{said}; --species chooses it."))
    spellings = {name_key(name): name for name in reversed(texts[best])}
    species = tuple(spellings[name_key(name)] for name in texts[best])
    said += ", so it is used as the species; --species chooses another."
    labels = tuple(dict.fromkeys([*table.labels, best]))
    return attrs.evolve(table, species=species, labels=labels, findings=(*table.findings, said))
