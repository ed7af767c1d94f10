"""Splitting a wide table into blocks, since the model's cost grows with the cube of the traits."""

import math
from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from traitwise import Floats, Ints

#: The most traits in one model; past half as many targets, those of a block and their predictors.
_MOST_TRAITS, _BLOCK_TARGETS, _BLOCK_PREDICTORS = 32, 10, 10
#: The share of the predictors that may be there by chance, and how many are taken regardless.
_FALSE_DISCOVERIES, _FEWEST_PREDICTORS = 0.1, 3


class Block(NamedTuple):
    """Some targets, and the columns to model them with: those, their predictors and all text."""

    targets: list[Hashable]
    columns: list[Hashable]


def target_blocks(table: pd.DataFrame, targets: Collection[Hashable] | None = None) -> list[Block]:
    """Share the targets among tables that are narrow enough for `fit_mixed_model`.

    Up to 32 numeric columns make one block. Past that, closely correlated targets go together, with
    the columns that best predict them. The best of many useless predictors look good, so all but
    three must pass Benjamini and Hochberg's test at a false discovery rate of 10%.

    Examples:
        >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 500)))
        >>> table[0] += 3 * table[7]
        >>> [block] = target_blocks(table, [0])
        >>> block.targets, 7 in block.columns, len(block.columns)
        ([0], True, 4)
    """
    numbers = table.select_dtypes("number")
    names, text = numbers.columns, table.columns.drop(numbers.columns).tolist()
    wanted = np.flatnonzero(names.isin(names if targets is None else targets))
    if len(names) <= _MOST_TRAITS or not len(wanted):
        return [Block(names[wanted].tolist(), [*names[:_MOST_TRAITS], *text])]
    evidence = _evidence(numbers.to_numpy(np.float64, na_value=np.nan), wanted)
    is_few = 2 * len(wanted) <= _MOST_TRAITS
    size = len(wanted) if is_few else _BLOCK_TARGETS
    room = _MOST_TRAITS - size if is_few else _BLOCK_PREDICTORS
    blocks, left = [], np.arange(len(wanted))
    while len(left):
        closest = np.argsort(-evidence[wanted[left], left[0]], kind="stable")
        own, left = np.sort(left[closest[:size]]), np.sort(left[closest[size:]])
        others = np.setdiff1d(np.arange(len(names)), wanted[own])
        chosen = np.union1d(wanted[own], others[_best(evidence[others][:, own], room)])
        blocks.append(Block(names[wanted[own]].tolist(), [*names[chosen], *text]))
    return blocks


def _evidence(numbers: Floats, targets: Ints) -> Floats:
    """Columns by targets: the size of their correlation, in standard errors."""
    seen = ~np.isnan(numbers)
    centres = np.nansum(numbers, axis=0) / seen.sum(axis=0).clip(1)
    x = np.where(seen, numbers - centres, 0)
    variances = np.square(x[:, targets]).sum(axis=0) / seen[:, targets].sum(axis=0).clip(1)
    y = x[:, targets] / np.sqrt(variances).clip(1e-300)
    evidence: Floats = np.abs(x.T @ y) / np.sqrt(np.square(x).T @ seen[:, targets]).clip(1e-300)
    return evidence


def _best(evidence: Floats, room: int) -> Ints:
    """The predictors that pass the test, each target choosing in turn so that none goes short."""
    strongest = np.sort(evidence.max(axis=1))[::-1]
    by_chance = np.array([math.erfc(z / 2**0.5) for z in strongest.tolist()]) * evidence.size
    ranks = np.arange(len(strongest)) + 1
    count = ranks[by_chance <= _FALSE_DISCOVERIES * ranks].max(initial=_FEWEST_PREDICTORS)
    in_turn: Ints = pd.unique(np.argsort(-evidence, axis=0, kind="stable").ravel())
    passed: Ints = in_turn[evidence.max(axis=1)[in_turn] >= strongest[count - 1]]
    return passed[:room]
