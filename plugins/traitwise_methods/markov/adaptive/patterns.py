"""Patterns of rate variation, their prior, and edits to them.

The log rate is a sum of parts: an intercept, a slope in time, steps in time that may be sudden or
gradual, and shifts in clades. All but the first may be absent. A pattern is an array with a row for
each part, in that order. Rates are changes per character, in the units of a `Space`.
"""

import math

import numpy as np

from traitwise import Floats, Ints, kernel
from traitwise_methods.markov.adaptive.space import Space

#: The columns. A step's place and width are shares of the height; a shift's place is its clade.
KIND, SIZE, PLACE, WIDTH = range(4)
INTERCEPT, SLOPE, STEP, SHIFT = range(4)
#: By kind, the prior standard deviation of a size. The intercept's only steadies proposals.
DEVIATIONS = (10.0, 3.0, 1.5, 1.5)
#: By kind, the prior odds of one more part; there is at most one slope.
_ANOTHER = (0.0, 0.5, 0.25, 0.5)
_NARROWEST, _WIDEST = 0.01, 0.2
#: The chance that an edit adds a part of each kind; and likewise that it removes or moves one.
_CHANCE = 0.17


def constant(rate: float) -> Floats:
    """The pattern without variation."""
    return np.array([[INTERCEPT, math.log(rate), 0, 0]])


def carried(parts: Floats, origin: Space, space: Space, nodes: Ints) -> Floats:
    """A pattern on another tree, with the shifts of the clades that have ``nodes`` there."""
    rows = parts[parts[:, KIND] != SHIFT].tolist()
    for _, size, clade, _ in parts[len(rows) :]:
        start, _, crown = origin.clades[int(clade)]
        same = space.clades[:, [0, 2]] == [nodes[crown] + start - crown, nodes[crown]]
        rows += [[SHIFT, size, at, 0] for at in np.flatnonzero(same.all(axis=1))]
    return np.array(rows)


@kernel
def _curve(parts: Floats, row: int, time: float) -> float:
    """A slope or a step of size 1."""
    if parts[row, KIND] == SLOPE:
        return time
    return 1 / (1 + math.exp((parts[row, PLACE] - time) / parts[row, WIDTH])) - 0.5


@kernel
def _branch_means(slices: Ints, shares: Floats, by_slice: Floats, means: Floats) -> None:
    running, total = np.empty(len(by_slice)), 0.0
    for at in range(len(by_slice)):
        total += by_slice[at]
        running[at] = total
    for node in range(len(means)):
        first, last = slices[node, 0], slices[node, 1]
        between = running[max(last - 1, first)] - running[first]
        ends = shares[node, 0] * by_slice[first] + shares[node, 1] * by_slice[last]
        means[node] = ends + shares[node, 2] * between


@kernel
def fill_rates(space: Space, parts: Floats, by_slice: Floats, rates: Floats) -> None:
    """The rate in each slice of time but for the shifts, and the mean rate along each branch."""
    for at in range(len(by_slice)):
        log_rate = parts[0, SIZE]
        for row in range(1, len(parts)):
            if parts[row, KIND] != SHIFT:
                log_rate += parts[row, SIZE] * _curve(parts, row, space.times[at])
        by_slice[at] = math.exp(log_rate)
    _branch_means(space.slices, space.shares, by_slice, rates)
    for row in range(1, len(parts)):
        if parts[row, KIND] == SHIFT:
            clade, factor = int(parts[row, PLACE]), math.exp(parts[row, SIZE])
            for node in range(space.clades[clade, 0], space.clades[clade, 1]):
                rates[node] *= factor


@kernel
def design(space: Space, parts: Floats) -> Floats:
    """Parts by nodes: the mean along each branch of each part, at a size of 1."""
    columns, by_slice = np.empty((len(parts), len(space.lengths))), np.empty(len(space.times))
    for row in range(len(parts)):
        start, stop = 0, len(space.lengths)
        if parts[row, KIND] == SHIFT:
            clade = int(parts[row, PLACE])
            start, stop = space.clades[clade, 0], space.clades[clade, 1]
        elif row:
            for at in range(len(by_slice)):
                by_slice[at] = _curve(parts, row, space.times[at])
            _branch_means(space.slices, space.shares, by_slice, columns[row])
            continue
        for node in range(len(space.lengths)):
            columns[row, node] = start <= node < stop
    return columns


@kernel
def edit(
    space: Space, parts: Floats, chances: Floats, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Add, remove or move up to one part of each kind. Also gives the prior and Hastings ratio.

    A new part comes from the prior, except that a shift's clade is drawn by ``chances``.
    """
    new, filled, first, odds = np.empty((len(parts) + 3, 4)), 0, 0, 1.0
    for kind in range(4):
        stop = first
        while stop < len(parts) and parts[stop, KIND] == kind:
            stop += 1
        choice = int(rng.random() / _CHANCE) if kind != INTERCEPT else -1
        chosen, place = first + int(rng.random() * (stop - first)), rng.random()
        width = _NARROWEST * math.exp(rng.random() * math.log(_WIDEST / _NARROWEST))
        for row in range(first, stop):
            clade = int(parts[row, PLACE])
            if row == chosen and choice == 0:
                odds *= (chances[clade] / space.priors[clade] if kind == SHIFT else 1) / _ANOTHER[
                    kind
                ]
                continue
            for column in range(4):
                new[filled, column] = parts[row, column]
            if row == chosen and choice == 1 and kind == STEP:
                moved = parts[row, PLACE] + 0.3 * (place - 0.5)
                new[filled, PLACE], new[filled, WIDTH] = moved - math.floor(moved), width
            if row == chosen and choice == 1 and kind == SHIFT:
                neighbour = space.neighbours[clade, int(4 * place)]
                new[filled, PLACE] = neighbour
                odds *= space.priors[neighbour] / space.priors[clade]
            filled += 1
        if choice == 2 and (kind != SLOPE or stop == first):
            odds *= _ANOTHER[kind]
            if kind == SHIFT:
                clade = 0
                while clade + 1 < len(chances) and place >= chances[clade]:
                    place -= chances[clade]
                    clade += 1
                place, odds = clade, odds * space.priors[clade] / chances[clade]
            new[filled, KIND], new[filled, SIZE] = kind, DEVIATIONS[kind] * rng.standard_normal()
            new[filled, PLACE], new[filled, WIDTH] = place, width
            filled += 1
        first = stop
    return new[:filled], odds
