"""Giving every species relatives."""

from collections.abc import Mapping, Sequence
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints, Taxonomy, Tree, lineages, match_tree, name_key, taxonomy_tree


@attrs.frozen(eq=False)
class Placement:
    """The tree that models are given.

    Attributes:
        given: The user's tree, if any.
        taxonomy: The table's higher taxa; None if no species is to be placed.
        tree: The user's tree with the species that it lacked or, without one, the taxonomy's.
        ranks: By `name_key`, the rank by which each of those species was placed.
        findings: What was matched and placed.
    """

    given: Tree | None
    taxonomy: Taxonomy | None
    tree: Tree | None
    ranks: Mapping[str, str] = attrs.Factory(dict)
    findings: tuple[str, ...] = ()

    @classmethod
    def of(cls, species: pd.Index, given: Tree | None, taxonomy: Taxonomy | None) -> Self:
        if species.name != "species" or (given is None and taxonomy is None):
            return cls(given, taxonomy, given)
        if given is None:
            tree = taxonomy_tree(species.unique().tolist(), taxonomy)
            finding = "With no --tree, species are related by their taxonomy: the genus in each "
            finding += "name, and any columns such as family and order."
            return cls(None, taxonomy, tree, {}, (finding,) * (tree is not None))
        policy = "drop" if taxonomy is None else "place"
        matching = match_tree(species.tolist(), given, policy, taxonomy)  # type: ignore[arg-type]
        ranks = {name_key(name): rank for name, rank in matching.placed.items()}
        return cls(given, taxonomy, matching.tree, ranks, matching.findings)

    def tips(self, species: pd.Index) -> Ints:
        """Each row's tip, or -1."""
        return _tips(self.tree, species)

    def off_tree(self, species: pd.Index) -> Bools:
        """Whether each row's species is missing from the user's tree."""
        return (_tips(self.given, species) < 0) & (self.given is not None)

    def placing_anew(self, species: Sequence[str], ranks: Sequence[str]) -> Tree:
        """The tree had it lacked some species, each placed by a rank or higher; by none for ""."""
        assert self.tree is not None
        kept = np.delete(np.arange(self.tree.n_tips), self.tree.locate(species))
        rest = self.tree.prune(kept)
        # Under an alias, a species has no taxon but those that it is given here.
        aliases = {str(at): name for at, name in enumerate(species) if ranks[at]}
        aliases = {f"#{at}": name for at, name in aliases.items()}
        lowest = [rank.replace("species", "genus") for rank in ranks if rank]
        taxonomy, reached = {}, np.zeros(len(aliases), dtype=bool)
        for rank, taxa in list(lineages(aliases.values(), self.taxonomy).items())[1:]:
            reached |= np.array(lowest, dtype=str) == rank
            known = {
                name_key(a): t for a, t, use in zip(aliases, taxa, reached, strict=True) if use
            }
            taxonomy[rank] = {**(self.taxonomy or {}).get(rank, {}), **known}
        tree = match_tree([rest.tip_names[0], *aliases], rest, "place", taxonomy).tree
        return Tree(tree.parents, tree.lengths, tuple(aliases.get(n, n) for n in tree.tip_names))


def _tips(tree: Tree | None, species: pd.Index) -> Ints:
    if tree is None:
        return np.full(len(species), -1)
    codes, names = pd.factorize(species)
    return np.asarray(tree.locate(names)[codes])
