"""Pruning, its reverse, and stochastic mapping, all by uniformisation.

With a rate μ no lower than any state's rate of leaving, R = I + Q/μ is a matrix of probabilities,
and the process jumps by R a Poisson number of times: P(t) = Σ Poisson(n; μt) Rⁿ. No term is
negative, so the tiny probabilities of short branches keep all their digits.

``spans`` is each branch's μt. ``allowed`` has a bit for each state that a node may be in.
``powers`` holds Rⁿ, or just I and R where R² = R. ``partials`` is the likelihood of what lies below
a node given its state, and ``messages`` the same given its parent's state.
"""

import math

import numpy as np
from numpy.typing import NDArray

from traitwise import Floats, Ints, kernel

_NEGLIGIBLE = 1e-15
_RESCALE_BELOW = 1e-30
#: Beyond this span the chance of no jump underflows.
_LONG = 500.0
_SERIES = tuple(1 / math.factorial(n) for n in range(10, 0, -1))


@kernel
def most_terms(spans: Floats, states: int) -> int:
    """How many terms the series can need on any branch."""
    longest = 0.0
    for span in spans:
        longest = max(longest, span)
    return int(longest + 10 * math.sqrt(longest)) + 20 + states


@kernel
def jump_powers(jump: Floats, states: int, count: int) -> Floats:
    """R⁰, R¹ and so on."""
    powers = np.empty((count, states, states))
    for n in range(count):
        for i in range(states):
            for j in range(states):
                total = 1.0 if n == 0 and i == j else 0.0
                for via in range(states if n else 0):
                    total += powers[n - 1, i, via] * jump[via, j]
                powers[n, i, j] = total
    return powers


@kernel
def _first_term(span: float) -> tuple[int, float]:
    """The fewest jumps that matter, and their probability."""
    if span < _LONG:
        return 0, math.exp(-span)
    n = int(span - 9 * math.sqrt(span))
    return n, math.exp(n * math.log(span) - span - math.lgamma(n + 1.0))


@kernel
def _some_jump(span: float) -> float:
    """1 − exp(−span). The series is good to the last digit, and is quicker than either function."""
    if span > 0.1:
        return 1 - math.exp(-span)
    total = 0.0
    for coefficient in _SERIES:
        total = span * (coefficient - total)
    return total


@kernel
def transition(span: float, powers: Floats, out: Floats) -> None:
    """Fill in the probabilities of passing from each state to each along a branch."""
    forgets, spare = len(powers) == 2, len(out)
    n, weight = (1, _some_jump(span)) if forgets else _first_term(span)
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = weight * powers[n, i, j] + (forgets and i == j) * (1 - weight)
    while spare and n + 1 < len(powers):
        n += 1
        weight *= span / n
        spare -= weight < _NEGLIGIBLE and n > span
        for i in range(len(out)):
            for j in range(len(out)):
                out[i, j] += weight * powers[n, i, j]


@kernel
def prune(
    parents: Ints,
    allowed: Ints,
    spans: Floats,
    powers: Floats,
    partials: Floats,
    messages: Floats,
    quiet: Floats,
) -> float:
    """Fill the last three (``quiet`` is the chance of no jump); gives the root's log scale."""
    states = powers.shape[1]
    if states == 2 and len(powers) == 2:
        return _prune_binary(parents, allowed, spans, powers[1, 0, 1], partials, messages, quiet)
    for node in range(len(parents)):
        for i in range(states):
            partials[node, i] = allowed[node] >> i & 1
    scale = 0.0
    for node in range(len(parents) - 1, 0, -1):
        span, parent = spans[node], parents[node]
        if len(powers) == 2:
            some = _some_jump(span)
            quiet[node], mixed = 1 - some, 0.0
            for j in range(states):
                mixed += powers[1, 0, j] * partials[node, j]
            for i in range(states):
                messages[node, i] = (1 - some) * partials[node, i] + some * mixed
        else:
            n, weight = _first_term(span)
            quiet[node] = 0.0 if n else weight
            for i in range(states):
                messages[node, i] = 0.0
            # A far state may take states - 1 jumps to reach, however unlikely they are.
            spare = states
            while spare and n < len(powers):
                for i in range(states):
                    total = 0.0
                    for j in range(states):
                        total += powers[n, i, j] * partials[node, j]
                    messages[node, i] += weight * total
                n += 1
                weight *= span / n
                spare -= weight < _NEGLIGIBLE and n > span
        largest = 0.0
        for i in range(states):
            partials[parent, i] *= messages[node, i]
            largest = max(largest, partials[parent, i])
        if 0 < largest < _RESCALE_BELOW:
            scale += math.log(largest)
            for i in range(states):
                partials[parent, i] /= largest
    return scale


@kernel
def _prune_binary(
    parents: Ints,
    allowed: Ints,
    spans: Floats,
    second: float,
    partials: Floats,
    messages: Floats,
    quiet: Floats,
) -> float:
    """`prune` for most characters, three times as fast; a jump leads to state 1 with ``second``."""
    for node in range(len(parents)):
        partials[node, 0], partials[node, 1] = allowed[node] & 1, allowed[node] >> 1 & 1
    scale = 0.0
    for node in range(len(parents) - 1, 0, -1):
        some, parent = _some_jump(spans[node]), parents[node]
        zero, one = partials[node, 0], partials[node, 1]
        mixed = some * ((1 - second) * zero + second * one)
        zero, one = (1 - some) * zero + mixed, (1 - some) * one + mixed
        quiet[node], messages[node, 0], messages[node, 1] = 1 - some, zero, one
        zero, one = zero * partials[parent, 0], one * partials[parent, 1]
        both = zero + one
        if 0 < both < _RESCALE_BELOW:
            scale, zero, one = scale + math.log(both), zero / both, one / both
        partials[parent, 0], partials[parent, 1] = zero, one
    return scale


@kernel
def unprune(
    parents: Ints,
    spans: Floats,
    powers: Floats,
    partials: Floats,
    messages: Floats,
    posteriors: Floats,
    by_power: Floats,
) -> None:
    """Pass the root's posterior down, and add the log-likelihood's gradient by each Rⁿ."""
    states = powers.shape[1]
    for node in range(1, len(parents)):
        span = spans[node]
        first, first_weight = _first_term(span)
        for i in range(states):
            if messages[node, i] <= 0:
                continue
            outside = posteriors[parents[node], i] / messages[node, i]
            n, weight, spare = first, first_weight, states
            while spare and n < len(by_power):
                power = min(n, len(powers) - 1)
                for j in range(states):
                    share = outside * weight * partials[node, j]
                    by_power[n, i, j] += share
                    posteriors[node, j] += share * powers[power, i, j]
                n += 1
                weight *= span / n
                spare -= weight < _NEGLIGIBLE and n > span


@kernel
def by_jump(powers: Floats, by_power: Floats, gradient: Floats) -> None:
    """Add the gradient by R, given that by each Rⁿ = Rⁿ⁻¹R, which is overwritten."""
    states = powers.shape[1]
    for n in range(len(by_power) - 1, 0, -1):
        before = min(n - 1, len(powers) - 1)
        for i in range(states):
            for via in range(states):
                for j in range(states):
                    gradient[via, j] += powers[before, i, via] * by_power[n, i, j]
                    by_power[n - 1, i, via] += by_power[n, i, j] * powers[1, via, j]


@kernel
def draw_maps(
    parents: Ints,
    spans: Floats,
    powers: Floats,
    partials: Floats,
    messages: Floats,
    quiet: Floats,
    prior: Floats,
    observed: Ints,
    rng: np.random.Generator,
    roots: NDArray[np.uint8],
    offsets: Ints,
    nodes: NDArray[np.int32],
    positions: NDArray[np.float32],
    new_states: NDArray[np.uint8],
    changes: Floats,
    hazards: Floats,
) -> None:
    """Draw a map for each entry of ``roots``, keeping as many changes as ``nodes`` has room for.

    The maps hold ``observed`` states. For the last, ``changes`` gets each branch's count, hidden
    changes included, and ``hazards`` the mean along it of the chance that a jump would be a change.
    """
    states, top = powers.shape[1], len(powers) - 1
    reached = np.empty(len(parents), dtype=np.int64)
    count, total = 0, 0.0
    for i in range(states):
        total += prior[i] * partials[0, i]
    for number in range(len(roots)):
        left = rng.random() * total
        for i in range(states):
            if left >= 0 and prior[i] * partials[0, i] > 0:
                left -= prior[i] * partials[0, i]
                reached[0] = i
        roots[number] = observed[reached[0]]
        for node in range(1, len(parents)):
            state = end = reached[parents[node]]
            left = rng.random() * messages[node, state] - quiet[node] * partials[node, state]
            jumps, changed = 0, 0
            if left >= 0:
                n, weight = _first_term(spans[node])
                while left >= 0 and weight > 0:
                    n += 1
                    weight *= spans[node] / n
                    for j in range(states):
                        share = weight * powers[min(n, top), state, j] * partials[node, j]
                        if left >= 0 and share > _NEGLIGIBLE * messages[node, state]:
                            left -= share
                            jumps, end = n, j
            position, hazard = 0.0, 0.0
            for rest in range(jumps - 1, -1, -1):
                step = (1 - position) * (1 - rng.random() ** (1 / (rest + 1)))
                position += step
                hazard += step * (1 - powers[1, state, state])
                left, chosen = rng.random() * powers[min(rest + 1, top), state, end], end
                for j in range(states):
                    share = powers[1, state, j] * powers[min(rest, top), j, end]
                    if left >= 0 and share > 0:
                        left -= share
                        chosen = j
                if observed[chosen] != observed[state]:
                    if count < len(nodes):
                        nodes[count], positions[count] = node, position
                        new_states[count] = observed[chosen]
                    count += 1
                changed += chosen != state
                state = chosen
            reached[node], changes[node] = end, changed
            hazards[node] = hazard + (1 - position) * (1 - powers[1, end, end])
        offsets[number + 1] = count
