"""Conditioning on a character's being kept, by simulating those that were not.

If each try is kept with chance P, then 1/P = Σ (1 − P)ⁿ. So dividing a likelihood by P is the same
as adding the unseen run of tries that failed before it (Rao, Lin and Dunson 2016). Given their
histories, the rates again have a plain Poisson likelihood. Most failures have no jump at all, and
those are only counted.
"""

import math

import numpy as np

from traitwise import Bools, Floats, Ints, kernel

#: Guards against a character that could hardly be kept at any rate.
_MOST_TRIES = 10_000


@kernel
def simulate_discarded(
    parents: Ints,
    lengths: Floats,
    informed: Floats,
    scored: Bools,
    copies: Ints,
    jumps: Floats,
    leaving: Floats,
    priors: Floats,
    observed: Ints,
    paces: Floats,
    rng: np.random.Generator,
    by_character: Floats,
    by_node: Floats,
    numbers: Floats,
) -> None:
    """Simulate each character until two states are seen ``copies`` times, and tally the failures.

    A jump follows the matrix ``jumps`` thinned by ``leaving``, its greatest chance of a change.
    """
    states, made = np.zeros(len(parents), dtype=np.int64), np.zeros(len(parents))
    seen = np.zeros(priors.shape[1])
    for at in range(len(paces)):
        span = 0.0
        for node in range(len(parents)):
            span += paces[at] * lengths[node] * informed[at, node]
        for _ in range(_MOST_TRIES if copies[at] and span > 1e-14 else 0):
            # The tries without a jump that come before one with a jump are geometric in number.
            numbers[at] += math.floor(-math.log(1 - rng.random()) / span)
            left = rng.random()
            for i in range(len(seen)):
                if left >= 0 and priors[at, i] > 0:
                    states[0] = i
                left -= priors[at, i]
                seen[i] = 0
            wait, common = -math.log1p(rng.random() * math.expm1(-span)), 0
            for node in range(1, len(parents)):
                state, made[node] = states[parents[node]], 0
                wait -= paces[at] * lengths[node] * informed[at, node]
                while wait < 0:
                    wait -= math.log(1 - rng.random())
                    made[node] += 1
                    left, before = rng.random() * leaving[at], state
                    for j in range(len(seen)):
                        if j != before and left >= 0:
                            left -= jumps[at, before, j]
                            state = j if left < 0 else state
                states[node] = state
                if scored[at, node]:
                    seen[observed[at, state]] += 1
                    common += seen[observed[at, state]] == copies[at]
                    if common == 2:
                        break
            if common == 2:
                break
            numbers[at] += 1
            for node in range(1, len(parents)):
                by_node[node] += made[node]
                by_character[at] += made[node]
