"""How characters came to be in a matrix, and the chance of that (Lewis 2001).

A character is variable if two states are seen, and informative if two are each seen twice. Only
tips that are scored with a single state count.
"""

import math
from collections.abc import Iterable

import numpy as np

from traitwise import Bools, Floats, Ints, Tree, kernel
from traitwise.contracts import CharacterFit, Kept
from traitwise_methods.markov.kernels import jump_powers, most_terms, prune, transition
from traitwise_methods.markov.process import uniformise

#: For each way of keeping characters, how often two states must each be seen.
COPIES: dict[Kept, int] = {"all": 0, "variable": 1, "informative": 2}
#: The share of a matrix that may break its rule by oversight, or since species were removed.
_STRAYS = 0.02
#: Fewer characters than this are often all informative by chance.
_ENOUGH = 10
#: The work of summing over uninformative patterns triples with each state.
_MOST_STATES = 5
#: Below this, one less the chance of being lost is rounding error.
LEAST_CHANCE = 1e-13


def how_kept(characters: Iterable[Bools]) -> Kept:
    """The strictest rule that the characters of a matrix obey, all but one in fifty.

    It takes ten characters to show that only informative ones were kept.

    Args:
        characters: For each, species by states: whether the species may be in that state.

    Examples:
        >>> how_kept([np.eye(2, dtype=bool)[[0, 0, 0, 1]], np.eye(2, dtype=bool)[[0, 0, 1, 1]]])
        'variable'
    """
    seen = np.array([copies_seen(tips) for tips in characters])
    seen = seen if len(seen) >= _ENOUGH else seen.clip(max=1)
    return [rule for rule, copies in COPIES.items() if np.mean(seen < copies) <= _STRAYS][-1]


def copies_seen(tips: Bools) -> int:
    """How many tips have the second commonest state."""
    return int(np.sort(np.append(tips[tips.sum(axis=1) == 1].sum(axis=0), 0))[-2])


def shown_states(fit: CharacterFit) -> Bools:
    """Tips by the character's own states, whatever hidden ones the process has."""
    return fit.tips[:, np.unique(fit.observed, return_index=True)[1]]


def copies_needed(tips: Bools, kept: Kept) -> int:
    """`COPIES`, but a character with very many states is only taken to be variable."""
    states, scored = tips.shape[1], np.count_nonzero(tips.sum(axis=1) == 1)
    return min(COPIES[kept], 2 if states < scored and states <= _MOST_STATES else 1)


def chance_kept(tree: Tree, fit: CharacterFit, kept: Kept) -> float:
    """The probability that the process gives a character that is kept, at the same scored tips.

    A likelihood is conditioned by dividing it by this. It is one less the probabilities that the
    tips all have some state m or, for ``"informative"``, that they do but for states seen once.
    """
    shown = shown_states(fit)
    if not (copies := copies_needed(shown, kept)):
        return 1.0
    pace, jump, forgets = uniformise(fit.rates)
    spans, scored = pace * tree.lengths, np.zeros(tree.n_nodes, dtype=bool)
    scored[tree.tips] = shown.sum(axis=1) == 1
    powers = jump_powers(jump, len(jump), 2 if forgets else most_terms(spans, len(jump)))
    lost = (
        chance_lost(tree.parents, scored, spans, powers, fit.root, fit.observed, copies, common)
        for common in range(shown.shape[1])
    )
    return max(1 - sum(lost), LEAST_CHANCE)


@kernel
def chance_lost(
    parents: Ints,
    scored: Bools,
    spans: Floats,
    powers: Floats,
    prior: Floats,
    observed: Ints,
    copies: int,
    common: int,
) -> float:
    """The probability that no state but the ``common`` one is seen ``copies`` times."""
    count, size, total = len(parents), powers.shape[1], 0.0
    if copies == 1:
        allowed, mask = np.empty(count, dtype=np.int64), 0
        for i in range(size):
            mask |= (observed[i] == common) << i
        for node in range(count):
            allowed[node] = mask if scored[node] else -1
        partials, messages = np.empty((count, size)), np.empty((count, size))
        scale = prune(parents, allowed, spans, powers, partials, messages, np.empty(count))
        for i in range(size):
            total += prior[i] * partials[0, i]
        return total * math.exp(scale)

    # Prune once for each set of the other states: those that are each seen once below the node.
    sets = 1
    for i in range(size):
        sets = max(sets, 1 << observed[i])
    below, message = np.zeros((count, sets, size)), np.empty((sets, size))
    step = np.empty((size, size))
    for node in range(count):
        for i in range(size):
            is_rare = scored[node] and observed[i] != common
            below[node, 1 << (observed[i] - (observed[i] > common)) if is_rare else 0, i] = 1
    for node in range(count - 1, 0, -1):
        transition(spans[node], powers, step)
        for rare in range(sets):
            for i in range(size):
                message[rare, i] = 0.0
                for j in range(size):
                    message[rare, i] += step[i, j] * below[node, rare, j]
        # Share each set between this child and its sisters, largest first so as to work in place.
        for rare in range(sets - 1, -1, -1):
            for i in range(size):
                product, own = below[parents[node], rare, i] * message[0, i], rare
                while own:
                    product += below[parents[node], rare ^ own, i] * message[own, i]
                    own = (own - 1) & rare
                below[parents[node], rare, i] = product
    for rare in range(sets):
        for i in range(size):
            total += prior[i] * below[0, rare, i]
    return total
