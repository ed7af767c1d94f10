"""Sampling a pattern given counts of changes, as in a negative binomial regression.

A slope can stand in for a step, or a shift for noise, but only if the other sizes make room, so
changing one thing at a time seldom gets from one explanation to another. The log of a branch's
expected count is nearly linear in the sizes. One step of weighted least squares from the present
fit therefore gives a normal approximation to their posterior under any set of parts, which serves
as the proposal (Gamerman 1997).
"""

import math

import numpy as np

from traitwise import Floats, kernel
from traitwise_methods.markov.adaptive.patterns import (
    DEVIATIONS,
    KIND,
    SIZE,
    design,
    edit,
    fill_rates,
)
from traitwise_methods.markov.adaptive.space import Space

#: The shape of Jeffreys's prior for a Poisson rate.
JEFFREYS = 0.5
#: The shares of steps that edit the parts and draw all sizes afresh, and that only edit them. The
#: rest nudge one size. Those two are for far from the posterior, where least squares overshoots.
_REFITS, _EDITS = 0.7, 0.2
#: The share of refits that also try another shape of noise.
_RESHAPES = 0.3


@kernel
def resample(
    space: Space,
    parts: Floats,
    chances: Floats,
    counts: Floats,
    exposures: Floats,
    taper: float,
    shapes: Floats,
    shape_scores: Floats,
    shape: int,
    steps: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Make some reversible steps; gives the parts and their rates.

    A branch's count is Poisson, with a mean of its exposure times its rate times gamma noise, which
    is integrated out. The noise starts at ``shapes[shape]``, and may take any shape that has a
    score; it is for the caller to draw again. `TreeRates` explains the ``taper``.
    """
    size, by_slice = len(counts), np.empty(len(space.times))
    rates, logs, new_rates, new_logs = (
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(size),
    )
    columns, score = design(space, parts), -math.inf
    # Step 0 only scores the start.
    for step in range(steps + 1):
        choice, new_shape = rng.random() if step else 1.0, shape
        refits, new, new_columns, ratio = choice < _REFITS, parts.copy(), columns, 0.0
        if choice < _REFITS + _EDITS:
            new, odds = edit(space, parts, chances, rng)
            new_columns, ratio = design(space, new), math.log(odds)
        elif step and len(parts) > 1:
            ratio = _nudge(new, rng)
        normals = np.empty(len(new))
        if refits:
            if rng.random() < _RESHAPES:
                new_shape = int(rng.random() * len(shape_scores))
            for row in range(len(new)):
                normals[row] = rng.standard_normal()
            ratio += _log_weight(
                new, new_columns, logs, rates, counts, exposures, shapes[new_shape], normals
            )
        fill_rates(space, new, by_slice, new_rates)
        if step and not refits:
            _hold_total(new, new_rates, rates, exposures)
        found, mean, square = shape_scores[new_shape], 0.0, 0.0
        for node in range(size):
            rate, spread = new_rates[node], shapes[new_shape]
            new_logs[node] = math.log(rate)
            found += counts[node] * new_logs[node]
            found -= (spread + counts[node]) * math.log(1 + rate * exposures[node] / spread)
            mean, square = mean + space.lengths[node] * rate, square + space.timed[node] * rate**2
        found += JEFFREYS * math.log(mean) - taper * math.sqrt(square)
        if refits:
            ratio -= _log_weight(
                parts, columns, new_logs, new_rates, counts, exposures, shapes[shape], normals[:0]
            )
        if not step or found - score + ratio > math.log(rng.random()):
            parts, columns, shape, score = new, new_columns, new_shape, found
            rates, new_rates, logs, new_logs = new_rates, rates, new_logs, logs
    return parts, rates


@kernel
def _nudge(parts: Floats, rng: np.random.Generator) -> float:
    """Change one size by a step of a random scale, since the data may be few or many."""
    row = 1 + int(rng.random() * (len(parts) - 1))
    old = parts[row, SIZE]
    new = parts[row, SIZE] = old + rng.standard_normal() * math.exp(-3 * rng.random())
    return float(old**2 - new**2) / (2 * DEVIATIONS[int(parts[row, KIND])] ** 2)


@kernel
def _hold_total(parts: Floats, rates: Floats, before: Floats, exposures: Floats) -> None:
    """Move the intercept so that as many changes are expected, which is what counts fix best."""
    old, new = 1e-300, 1e-300
    for node in range(len(rates)):
        old, new = old + before[node] * exposures[node], new + rates[node] * exposures[node]
    parts[0, SIZE] += math.log(old / new)
    for node in range(len(rates)):
        rates[node] *= old / new


@kernel
def _log_weight(
    parts: Floats,
    columns: Floats,
    logs: Floats,
    rates: Floats,
    counts: Floats,
    exposures: Floats,
    shape: float,
    normals: Floats,
) -> float:
    """The log of some sizes' prior over their proposal; given ``normals``, it first draws them.

    With expected counts m, weights W = m / (1 + m / shape) and responses z = logs + (n − m) / m,
    the proposal has the precision X W Xᵀ + the prior's = L Lᵀ, and its mean solves
    L Lᵀ mean = X W z. The intercept's prior is the caller's concern.
    """
    count, size = columns.shape
    lower, solved = np.empty((count, count)), np.empty(count)
    weights, responses = np.empty(size), np.empty(size)
    for node in range(size):
        expected = rates[node] * exposures[node]
        damping = 1 / (1 + expected / shape)
        weights[node] = damping * expected
        responses[node] = damping * (expected * (logs[node] - 1) + counts[node])
    # Cholesky's factor, and solved = Lᵀ mean.
    for i in range(count):
        for j in range(i + 1):
            total = 1 / DEVIATIONS[int(parts[i, KIND])] ** 2 if i == j else 0.0
            for node in range(size):
                total += columns[i, node] * weights[node] * columns[j, node]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(total) if i == j else total / lower[j, j]
        total = 0.0
        for node in range(size):
            total += columns[i, node] * responses[node]
        for k in range(i):
            total -= lower[i, k] * solved[k]
        solved[i] = total / lower[i, i]
    weight = 0.0
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            solved[i] -= lower[k, i] * parts[k, SIZE]
        if len(normals):
            parts[i, SIZE] = (solved[i] + normals[i]) / lower[i, i]
        weight += (lower[i, i] * parts[i, SIZE] - solved[i]) ** 2 / 2 - math.log(lower[i, i])
        if i:
            deviation = DEVIATIONS[int(parts[i, KIND])]
            weight -= (parts[i, SIZE] / deviation) ** 2 / 2 + math.log(deviation)
    return weight
