"""Tips that differ although there was next to no time to change between them.

Such tips are duplicates, sampled ancestors, or species tacked on to a tree. Taken at their word, a
few of them make an enormous rate the likeliest one for the whole tree.
"""

import numpy as np

from traitwise import Bools, Ints, Tree

#: A branch is near zero below this share of the mean length.
_NEAR_ZERO = 0.01


def coincident_tips(tree: Tree) -> list[Ints]:
    """The groups of tips, by position, that only near-zero branches separate."""
    tops = np.arange(tree.n_nodes)
    for node in 1 + np.flatnonzero(tree.lengths[1:] < _NEAR_ZERO * tree.lengths[1:].mean()):
        tops[node] = tops[tree.parents[node]]
    tops = tops[tree.tips]
    return [np.flatnonzero(tops == top) for top in np.flatnonzero(np.bincount(tops) > 1)]


def reconcile(tips: Bools, groups: list[Ints]) -> tuple[Bools, list[int]]:
    """Let each of a group that has no state in common have any of the group's; and list them."""
    reconciled, changed = tips.copy(), []
    for group in groups:
        if not tips[group].all(axis=0).any():
            scored = group[~tips[group].all(axis=1)]
            reconciled[scored] = tips[scored].any(axis=0)
            changed += scored.tolist()
    return reconciled, changed
