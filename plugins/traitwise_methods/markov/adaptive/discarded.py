"""Conditioning on a character's being kept, by simulating those that were not.

If each try is kept with chance P, then 1/P = Σ (1 − P)ⁿ. So dividing a likelihood by P is the same
as adding the unseen run of tries that failed before it (Rao, Lin and Dunson 2016). Given their
histories, the rates again have a plain Poisson likelihood. Most failures have no jump at all, and
those are only counted.

Under a lopsided model, a lone early tip is best explained by a rate so high that next to no such
character would vary. So a character is taken to have turned up within a hundred tries that jumped.
"""

import math

import numpy as np

from traitwise import Floats, Ints, kernel
from traitwise_methods.markov.adaptive.packed import Processes, Subtrees, Tallies
from traitwise_methods.markov.ascertainment import LEAST_CHANCE

_TRIES = 100
#: After so many runs of tries in vain, every place in a run is as good as equally likely.
_MOST_RUNS = 50


@kernel
def log_mean_tries(kept: float, span: float) -> float:
    """The log of 1/P, less the runs that are too long; ``span`` is a try's expected jumps."""
    kept = max(kept, LEAST_CHANCE)
    if kept >= -math.expm1(-span):
        return -math.log(kept)
    return math.log(-math.expm1(_TRIES * math.log1p(kept / math.expm1(-span))) / kept)


@kernel
def simulate_discarded(
    lengths: Floats,
    forms: Ints,
    speeds: Floats,
    processes: Processes,
    subtrees: Subtrees,
    rng: np.random.Generator,
    tallies: Tallies,
) -> None:
    """Simulate each character until two states are seen ``copies`` times, and tally the failures.

    A jump follows the matrix ``jumps`` thinned by ``leaving``, its greatest chance of a change.
    """
    paces, jumps, leaving, priors, observed, copies, _, _, _, _ = processes
    offsets, nodes, parents, _, scored = subtrees
    by_character, by_node, exposures, _ = tallies
    states, seen = np.empty(len(lengths), dtype=np.int64), np.empty(priors.shape[1])
    made, total = np.empty(len(lengths)), np.empty(len(lengths))
    for at in range(len(forms)):
        form, span, failures = forms[at], 0.0, 0.0
        first, size = offsets[form], offsets[form + 1] - offsets[form]
        pace = paces[form] * leaving[form]
        for node in range(size):
            span += pace * speeds[at] * lengths[nodes[first + node]]
        if not copies[form] or span < 1e-14:
            continue
        last = int(_TRIES * (_MOST_RUNS + rng.random()))
        for number in range(last + 1):
            # A geometric count, modulo a limit, is one that is known to be under that limit.
            if number % _TRIES == 0:
                failures = 0.0
                for node in range(size):
                    total[node] = 0
            # The tries without a jump that come before one with a jump are geometric in number.
            failures += math.floor(-math.log(1 - rng.random()) / span)
            left = rng.random()
            for i in range(len(seen)):
                if left >= 0 and priors[form, i] > 0:
                    states[0] = i
                left -= priors[form, i]
                seen[i] = 0
            wait, common = -math.log1p(rng.random() * math.expm1(-span)), 0
            for node in range(1, size):
                state, made[node] = states[parents[first + node]], 0
                wait -= pace * speeds[at] * lengths[nodes[first + node]]
                while wait < 0:
                    wait -= math.log(1 - rng.random())
                    made[node] += 1
                    left, before = rng.random() * leaving[form], state
                    for j in range(len(seen)):
                        if j != before and left >= 0:
                            left -= jumps[form, before, j]
                            state = j if left < 0 else state
                states[node] = state
                if scored[first + node]:
                    seen[observed[form, state]] += 1
                    common += seen[observed[form, state]] == copies[form]
                    if common == 2:
                        break
            if common == 2 or number == last:
                break
            failures += 1
            for node in range(1, size):
                total[node] += made[node]
        for node in range(1, size if failures else 0):
            by_character[at] += total[node]
            by_node[nodes[first + node]] += total[node]
            exposures[at, nodes[first + node]] += failures * pace
