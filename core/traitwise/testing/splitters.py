"""The rules of splitters."""

from typing import Any

import numpy as np

from traitwise import contracts, phylo
from traitwise.data.arrays import Ints
from traitwise.testing.general import protocol
from traitwise.testing.rules import Subject, expect, harmless, repeatable, rule
from traitwise.testing.samples import sample


def _arguments(rows: slice = slice(None)) -> tuple[Any, ...]:
    data = sample()
    return data.traits[rows], data.target[rows], data.traits.index.to_numpy(copy=True)[rows]


def _splits(subject: Subject, rows: slice = slice(None)) -> list[tuple[Ints, Ints]]:
    splits = subject.build().split(*_arguments(rows))
    return [(np.asarray(training), np.asarray(test)) for training, test in splits]


def _holds_out_species(subject: Subject) -> bool:
    default = "species" if subject.component.needs else "rows"
    return getattr(subject.build(), "holds_out", default) != "rows"


@rule(
    "shapes",
    "yield pairs of non-empty arrays of row positions, as many as get_n_splits says; "
    "np.flatnonzero turns a mask into positions.",
    essential=True,
)
def shapes(subject: Subject) -> None:
    splits, count = _splits(subject), len(sample().target)
    expect(splits, "split yielded nothing")
    for rows in (rows for split in splits for rows in split):
        expect(rows.size, "a training or test set is empty")
        expect(rows.ndim == 1 and rows.dtype.kind in "iu", "a fold is not an array of positions")
        expect(rows.min() >= 0 and rows.max() < count, "a fold names a row that does not exist")
    stated = subject.build().get_n_splits(*_arguments())
    expect(stated == len(splits), f"get_n_splits says {stated}, but split yields {len(splits)}")


@rule("disjoint folds", "take every test row out of its training set, and list no row twice.")
def disjoint(subject: Subject) -> None:
    for training, test in _splits(subject):
        shared = np.intersect1d(training, test)
        expect(not shared.size, f"{shared.size} rows are in both a test set and its training set")
        expect(len(set(test)) == len(test), "a test set lists a row twice")


@rule(
    "whole species",
    'choose species and then take all their rows, or else set holds_out = "rows" on the class.',
    applies=_holds_out_species,
)
def whole_species(subject: Subject) -> None:
    species = sample().traits.index
    for training, test in _splits(subject):
        shared = species[training].intersection(species[test])
        expect(shared.empty, f"{shared.min()} is in both a test set and its training set")


@rule(
    "row order",
    "sort the species, as np.unique does, before dealing them into folds.",
    applies=_holds_out_species,
)
def row_order(subject: Subject) -> None:
    def by_name(rows: slice) -> set[tuple[frozenset[str], ...]]:
        species = sample().traits.index[rows]
        return {tuple(frozenset(species[s]) for s in split) for split in _splits(subject, rows)}

    reversed_rows = by_name(slice(None, None, -1))
    expect(by_name(slice(None)) == reversed_rows, "the folds changed when the rows were reversed")


@rule("threshold", "return a distance that every training species exceeds.", capability="threshold")
def threshold(subject: Subject) -> None:
    stated, tree = subject.build().threshold(*_arguments()), sample().tree
    tips = tree.locate(sample().traits.index)
    for training, test in _splits(subject):
        nearest = phylo.nearest_marked(tree, tips[training])[tips[test]].min()
        expect(nearest > stated, f"a training species is {nearest:.3g} away, within {stated:.3g}")


@rule("control", "keep the number of species in each training set.", capability="control")
def control(subject: Subject) -> None:
    def sizes(splitter: Any) -> list[int]:
        species = sample().traits.index
        return sorted(species[training].nunique() for training, _ in splitter.split(*_arguments()))

    buffer = subject.build()
    expect(sizes(buffer.control() or buffer) == sizes(buffer), "its training sets differ in size")


def _calls(subject: Subject) -> Any:
    def split(*arguments: Any) -> None:
        list(subject.build().split(*arguments))

    return [(split, _arguments())]


RULES = {
    "splitter": [
        *(protocol(contracts.Splitter), shapes, disjoint, whole_species),
        *(repeatable(_splits), harmless(_calls), row_order, threshold, control),
    ]
}
