"""Making each tested cell as hard to predict as a real gap."""

from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints, Tree, name_key
from traitwise_methods.learning import gap_lenders, in_unmeasured_species
from traitwise_plugins.evaluation.task import Task

_SWAPS = 20
#: If any real gap is off the tree, at least this share of tested species are, to learn from.
_LEAST_OFF_TREE = 0.1


@attrs.frozen(eq=False)
class Hiding:
    """Each row borrows the description of a row that really lacks the target.

    So cells that go missing together are hidden together. The descriptions depend on the table and
    the seed alone, and are the same for every model and fold.

    Attributes:
        patterns: Rows by columns: the cells that each row has.
        lenders: By target, and by whether whole species are held out: each row's lender.
        novel: By target and column, the rows whose category has no measurement of that target.
        ranks: Each row's rank of placement while its species is held out; None if it keeps its tip.
            There are none unless some real gap is off the tree.
    """

    task: Task
    patterns: Bools
    lenders: dict[tuple[str, bool], Ints]
    novel: dict[str, dict[int, Bools]]
    ranks: np.ndarray | None

    @classmethod
    def of(cls, task: Task, seed: int) -> Self:
        patterns, lenders = task.data.notna().to_numpy(), {}
        packed = np.packbits(patterns[:, ~patterns.all(axis=0)], axis=1)
        for place, (target, measured) in enumerate(task.measured.items()):
            for whole in (False, True):
                rng = np.random.default_rng([seed, place])
                drawn = gap_lenders(measured, rng, task.species, whole)
                units = task.species if whole else np.arange(len(measured))
                lenders[target, whole] = _suited(drawn, packed, units, measured, rng)
        text = np.flatnonzero([dtype.kind != "f" for dtype in task.data.dtypes]).tolist()
        codes = {at: pd.factorize(task.data.iloc[:, at])[0] + 1 for at in text}
        novel = {
            target: {
                at: (np.bincount(levels, measured) == 0)[levels] for at, levels in codes.items()
            }
            for target, measured in task.measured.items()
        }
        return cls(task, patterns, lenders, novel, _ranks(task, np.random.default_rng(seed)))

    def shown(self, target: str, rows: Ints, whole_species: bool) -> Bools:
        """Rows by columns: the cells that may stay in view while a target is tested."""
        lenders = self.lenders[target, whole_species][rows]
        shown = self.patterns[lenders]
        for column, is_novel in self.novel[target].items():
            shown[:, column] &= ~is_novel[lenders]
        shown[:, self.task.data.columns.get_loc(target)] = False
        return shown

    def moved(self, rows: Ints) -> tuple[Bools, Tree | None]:
        """While some rows' species are held out: which of them lose their tips, and the tree."""
        assert self.ranks is not None and self.task.tree is not None
        moved = np.asarray(pd.notna(self.ranks[rows]))
        ranks = dict(zip(self.task.data.index[rows[moved]], self.ranks[rows[moved]], strict=True))
        if not 0 < len(ranks) < self.task.tree.n_tips - 1:
            return np.zeros_like(moved), self.task.tree
        return moved, self.task.placement.placing_anew(list(ranks), list(ranks.values()))


def _suited(
    lenders: Ints, packed: np.ndarray, units: Ints, measured: Bools, rng: np.random.Generator
) -> Ints:
    """The same lenders, swapped among the measured rows or species so as to suit their own gaps.

    A row cannot show what it lacks. Paired at random, it would end with the gaps of two rows.
    """
    rows = np.flatnonzero(measured)[np.argsort(units[measured], kind="stable")]
    _, starts, sizes = np.unique(units[rows], return_index=True, return_counts=True)
    lacks, has = ~packed[rows[starts]], packed[lenders[rows[starts]]]
    if not (has & np.bitwise_or.reduce(lacks)).any():
        return lenders
    partners, half = np.arange(len(starts)), len(starts) // 2

    def lost(own: Ints, other: Ints) -> Ints:
        return np.asarray(np.bitwise_count(lacks[own] & has[partners[other]]).sum(axis=1))

    for _ in range(_SWAPS):
        one, two = rng.permutation(len(starts))[: 2 * half].reshape(2, half)
        better = lost(one, two) + lost(two, one) < lost(one, one) + lost(two, two)
        one, two = one[better], two[better]
        partners[one], partners[two] = partners[two], partners[one]
    partner, turn = np.repeat(partners, sizes), np.arange(len(rows)) - np.repeat(starts, sizes)
    suited = lenders.copy()
    suited[rows] = lenders[rows[starts[partner] + turn % sizes[partner]]]
    return suited


def _ranks(task: Task, rng: np.random.Generator) -> np.ndarray | None:
    """As large a share of species lose their tips as the gaps in unmeasured species lack them."""
    gaps = np.concatenate(
        [np.flatnonzero(in_unmeasured_species(m, task.species)) for m in task.measured.values()]
    )
    if not len(lenders := gaps[task.off_tree[gaps]]):
        return None
    count = task.species.max() + 1
    chosen = rng.permutation(count) < max(len(lenders) / len(gaps), _LEAST_OFF_TREE) * count
    names = task.data.index[rng.choice(lenders, count)]
    borrowed = np.array([task.placement.ranks.get(name_key(name), "") for name in names], object)
    return np.where(chosen[task.species] & ~task.off_tree, borrowed[task.species], np.array(None))
