"""Species' higher taxa, and the places on a tree that those imply."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from traitwise.data.arrays import Floats, Ints
from traitwise.data.tree import Tree
from traitwise.names import name_key

if TYPE_CHECKING:
    import pandas as pd

#: From lowest to highest. A species is a taxon above its subspecies.
RANKS = ("species", "genus", "tribe", "subfamily", "family", "superfamily", "order", "class")
#: For each rank, the taxon of each species; both are in the form of `name_key`.
Taxonomy: TypeAlias = Mapping[str, Mapping[str, str]]

_NOT_A_TAXON = {"", "species", "sp", "taxon", "tip", "otu", "unknown", "incertae sedis", "na"}


def taxonomy_of(frame: "pd.DataFrame", species: Sequence[str]) -> Taxonomy:
    """The taxa in a table's columns that are named for a rank, given each row's species."""
    taxonomy: dict[str, dict[str, str]] = {}
    for heading in frame.select_dtypes(exclude="number"):
        words = set(name_key(heading).replace(".", " ").split()) - {"name", "taxonomic", "latin"}
        if len(words) == 1 and (rank := words.pop().rstrip("123")) in RANKS[1:]:
            pairs = dict.fromkeys(zip(species, frame[heading].fillna("").tolist(), strict=True))
            keys = ((name_key(name), name_key(taxon)) for name, taxon in pairs)
            taxonomy.setdefault(rank, {n: t for n, t in keys if n and t not in _NOT_A_TAXON})
    return taxonomy


def lineages(names: Iterable[str], taxonomy: Taxonomy | None = None) -> dict[str, list[str]]:
    """For each rank that is known, each name's taxon, or "".

    The genus is a binomial's first word. A name that the taxonomy lacks follows its congeners.
    """
    keys = [name_key(name) for name in names]
    found = {"species": [" ".join(key.split()[:2]) if _genus(key) else "" for key in keys]}
    for rank in RANKS[1:]:
        if given := (taxonomy or {}).get(rank):
            by_genus = {_genus(name): taxon for name, taxon in given.items()} | {"": ""}
            found[rank] = [given.get(key) or by_genus.get(_genus(key), "") for key in keys]
        if rank == "genus":
            stated = found.get(rank, [""] * len(keys))
            found[rank] = [taxon or _genus(key) for taxon, key in zip(stated, keys, strict=True)]
    return found


def _genus(key: str) -> str:
    first, _, rest = key.partition(" ")
    return first if first.isalpha() and rest[:1].isalpha() and first not in _NOT_A_TAXON else ""


def taxonomy_tree(species: Iterable[str], taxonomy: Taxonomy | None = None) -> Tree | None:
    """A tree of height 1 with a node for each taxon, and ranks at even steps of age.

    It is None if no taxon sets some species apart from the others.
    """
    names = list({name_key(name): name for name in species if name}.values())
    ranks = {
        rank: taxa
        for rank, taxa in lineages(names, taxonomy).items()
        if len(set(taxa)) > 1 and len(set(taxa) - {""}) < len(taxa) - taxa.count("")
    }
    if not ranks:
        return None
    growing = _GrowingTree(Tree([-1], [0.0], ("",)))
    ages = {rank: step / (len(ranks) + 1) for step, rank in enumerate(ranks, 1)}
    for at, name in enumerate(names):
        growing.hang(name, 0, 1.0, [(taxa[at], ages[rank]) for rank, taxa in ranks.items()])
    return growing.tree()


def place(
    tree: Tree, species: Sequence[str], taxonomy: Taxonomy | None = None
) -> tuple[Tree, dict[str, str]]:
    """The tree with more species, and the rank by which each of those was placed.

    A species hangs from the crown of its lowest taxon that the tree holds, level with that clade's
    tips. Where the taxon has a single tip, it joins that tip's branch at the usual age of such a
    taxon. One with no taxon in the tree is left out.
    """
    taxa_by_rank = lineages([*species, *tree.tip_names], taxonomy)
    tip_depths = np.append(0, tree.depths[tree.tips].cumsum())[tree.tip_ranges]
    ages = (np.diff(tip_depths) / np.diff(tree.tip_ranges))[:, 0] - tree.depths
    growing, placed = _GrowingTree(tree), dict[str, str]()
    lower_ranks: list[tuple[list[str], float]] = []
    for rank, taxa in taxa_by_rank.items():
        crowns = _crowns(tree, taxa[len(species) :])
        usual = _usual_age(tree, ages, list(crowns.values()))
        for at, name in enumerate(species):
            if name in placed or (node := crowns.get(taxa[at])) is None:
                continue
            age = ages[node]
            if tree.is_tip[node]:
                age = min(usual, tree.lengths[node] / 2)
                node = growing.split(node, rank, age)
            growing.hang(name, node, age, [(lower[at], old) for lower, old in lower_ranks])
            placed[name] = rank
        lower_ranks.append((taxa, usual))
    return (growing.tree() if placed else tree), placed


def _usual_age(tree: Tree, ages: Floats, crowns: list[int]) -> float:
    """The median age of the taxa with several tips or, if there are none, of a species."""
    clades = ages[crowns][~tree.is_tip[crowns]]
    return float(np.median(clades if len(clades) else tree.lengths[tree.tips]))


def _crowns(tree: Tree, taxa: Sequence[str]) -> dict[str, int]:
    """The clade that best stands for each taxon: the most of its tips, and the fewest others.

    The common ancestor would not do, as one stray member can put that at the root.
    """
    names, codes = np.unique(["", *taxa], return_inverse=True)
    known = np.flatnonzero(codes[1:])
    tips = known[np.argsort(codes[1:][known], kind="stable")]
    taxon, nodes = codes[1:][tips], tree.tips[tips]
    # The candidates are its tips and the ancestors of neighbouring pairs of them. In preorder, the
    # ancestor of a and b is the lowest-numbered parent of the nodes after a, up to b.
    pairs = np.flatnonzero(taxon[1:] == taxon[:-1])
    bounds = np.column_stack([nodes[pairs], nodes[pairs + 1]]).ravel() + 1
    ancestors: Ints = np.minimum.reduceat(np.append(tree.parents, 0), bounds)[::2]
    owners, candidates = np.append(taxon, taxon[pairs]), np.append(nodes, ancestors)
    spans = tree.tip_ranges[candidates]
    members = np.searchsorted(taxon * tree.n_tips + tips, owners[:, None] * tree.n_tips + spans)
    inside, everyone = np.diff(members)[:, 0], np.diff(np.searchsorted(known, spans))[:, 0]
    overlap = inside / (np.bincount(taxon)[owners] + everyone - inside)
    best_last = np.argsort(overlap, kind="stable")
    return dict(zip(names[owners[best_last]].tolist(), candidates[best_last].tolist(), strict=True))


class _GrowingTree:
    """A tree to which nodes are being added."""

    def __init__(self, tree: Tree) -> None:
        self._parents, self._lengths = tree.parents.tolist(), tree.lengths.tolist()
        self._names = dict(zip(tree.tips.tolist(), tree.tip_names, strict=True))
        self._added: dict[tuple[int, str], int] = {}

    def split(self, tip: int, rank: str, age: float) -> int:
        """The node of some age on a tip's branch."""
        if (tip, rank) not in self._added:
            below, left = tip, age
            while self._lengths[below] < left:
                below, left = self._parents[below], left - self._lengths[below]
            node = self._added[tip, rank] = self._add(
                self._parents[below], self._lengths[below] - left
            )
            self._parents[below], self._lengths[below] = node, left
        return self._added[tip, rank]

    def hang(self, name: str, node: int, age: float, taxa: Sequence[tuple[str, float]]) -> None:
        """Add a tip below a node of some age, through a node for each of its younger taxa."""
        for taxon, younger in reversed(taxa):
            if taxon and younger < age:
                if (node, taxon) not in self._added:
                    self._added[node, taxon] = self._add(node, age - younger)
                node, age = self._added[node, taxon], younger
        self._names[self._add(node, max(age, 0.0))] = name

    def tree(self) -> Tree:
        names = [self._names.get(node, "") for node in range(len(self._parents))]
        tree = Tree.from_parents(self._parents, self._lengths, names)
        return tree.prune(np.arange(tree.n_tips))

    def _add(self, parent: int, length: float) -> int:
        self._parents.append(parent)
        self._lengths.append(length)
        return len(self._parents) - 1
