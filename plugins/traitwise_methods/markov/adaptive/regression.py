"""Changing a pattern's parts and all their sizes at once, as in a regression on the counts.

A slope can stand in for a step, or a shift for noise, but only if the other sizes make room, so
changing one thing at a time seldom gets from one explanation to another. The log of a branch's
expected count is nearly linear in the sizes. One step of weighted least squares from the present
fit therefore gives a normal approximation to their posterior under any set of parts, which serves
as the proposal (Gamerman 1997).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from traitwise import Bools, Floats, Ints, kernel
from traitwise_methods.markov.adaptive.patterns import Design, Parts, Pattern, PatternSpace


class Fit(NamedTuple):
    """A pattern, what its level is multiplied by, and the shape of the noise around it."""

    pattern: Pattern
    factor: float
    shape: float


def refit(
    space: PatternSpace,
    old: Fit,
    parts: Parts,
    shape: float,
    tallies: Callable[[Fit], tuple[Floats, Floats]],
    rng: np.random.Generator,
) -> tuple[Fit, float]:
    """Draw sizes for some parts. Also gives the log of the sizes' prior and Hastings ratios.

    ``tallies`` gives each branch's count, and the count that a fit expects.
    """

    def log_weight(start: Fit, design: Design, shape: float, normals: Floats) -> float:
        logs = np.log(start.factor * start.pattern.by_node * start.pattern.trend.means)
        return _log_weight(*design, logs, *tallies(start), shape, normals)

    design = space.design(parts)
    sizes = design.sizes
    forward = log_weight(old, design, shape, rng.standard_normal(len(sizes)))
    if not np.abs(sizes).max() < 30:
        return old, -math.inf
    pattern = space.sized(parts, sizes[1:].tolist())
    new = Fit(pattern, math.exp(sizes[0]) / float(pattern.by_node[0]), shape)
    design = space.design(old.pattern.parts)
    design.sizes[0] = math.log(old.factor * old.pattern.by_node[0])
    return new, forward - log_weight(new, design, old.shape, np.zeros(0))


@kernel
def legible_shares(parents: Ints, is_tip: Bools, changes: Floats) -> Floats:
    """Roughly how much of what its changes would say about each branch's rate the tips do say.

    Between two tips that a character's x expected ``changes`` separate, the share is
    4x / (exp(4x) − 1) for two states, or about (1 + x)⁻³. Here x is the way to the nearest tips.
    """
    to_tip, shares = np.empty(len(parents)), np.zeros(len(parents))
    for node in range(len(parents)):
        to_tip[node] = 0.0 if is_tip[node] else np.inf
    for node in range(len(parents) - 1, 0, -1):
        to_tip[parents[node]] = min(to_tip[parents[node]], to_tip[node] + changes[node])
    for node in range(1, len(parents)):
        shares[node] = 1 / (1 + to_tip[node] + changes[node] + to_tip[parents[node]]) ** 3
    return shares


@kernel
def _log_weight(
    design: Floats,
    deviations: Floats,
    sizes: Floats,
    logs: Floats,
    counts: Floats,
    expected: Floats,
    shape: float,
    normals: Floats,
) -> float:
    """The log of some sizes' prior over their proposal; given ``normals``, it first draws them.

    With weights W = m / (1 + m / shape) and responses z = logs + (n − m) / m, the proposal has the
    precision X W Xᵀ + the prior's = L Lᵀ, and its mean solves L Lᵀ mean = X W z. The intercept's
    prior is the caller's concern.
    """
    count = len(design)
    lower, solved = np.zeros((count, count)), np.zeros(count)
    for node in range(len(counts)):
        damping = 1 / (1 + expected[node] / shape)
        for i in range(count):
            share = design[i, node] * damping
            solved[i] += share * (expected[node] * (logs[node] - 1) + counts[node])
            for j in range(i + 1):
                lower[i, j] += share * expected[node] * design[j, node]
    # Cholesky's factor in place, and solved = Lᵀ mean.
    for i in range(count):
        lower[i, i] += 1 / deviations[i] ** 2
        for j in range(i + 1):
            for k in range(j):
                lower[i, j] -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(lower[i, i]) if i == j else lower[i, j] / lower[j, j]
        for k in range(i):
            solved[i] -= lower[i, k] * solved[k]
        solved[i] /= lower[i, i]
    weight = 0.0
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            solved[i] -= lower[k, i] * sizes[k]
        if len(normals):
            sizes[i] = (solved[i] + normals[i]) / lower[i, i]
        weight += (lower[i, i] * sizes[i] - solved[i]) ** 2 / 2 - math.log(lower[i, i])
        if i:
            weight -= (sizes[i] / deviations[i]) ** 2 / 2 + math.log(deviations[i])
    return weight
