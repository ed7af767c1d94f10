"""What every study does with a sample of trees."""

import numpy as np

from traitwise.data.arrays import Bools, Ints
from traitwise.data.tree import Tree, Trees

#: The share of a trace that is dropped unless the user says otherwise, as in MrBayes.
_BURN_IN = 0.25


def posterior(trees: Trees, burn_in: float | None = None) -> Trees:
    """The trees past the burn-in, the reference first, with findings that say what was done.

    ``burn_in`` is the share of each run to drop: by default a quarter of a trace, and none of any
    other sample.
    """
    if len(trees) == 1:
        return trees
    share = _BURN_IN * bool(trees.generations) if burn_in is None else burn_in
    kept = Trees([tree for tree, k in zip(trees, _past_burn_in(trees, share), strict=True) if k])
    findings = []
    if dropped := len(trees) - len(kept):
        findings.append(
            f"Of {len(trees):,} trees, the {dropped:,} in the first {share:.0%} of the run were "
            "dropped as burn-in; --burn-in sets that share."
        )
    if len(kept) > 1:
        findings.append(
            f"Of the sample of {len(kept):,} trees, the maximum clade credibility tree is the "
            "reference: it is used wherever one tree is needed."
        )
    others = list(kept)
    others.remove(kept.reference)
    return Trees([kept.reference, *others], (*trees.findings, *findings))


def _past_burn_in(trees: Trees, share: float) -> Bools:
    """Going by generations, so that a trace whose start is already gone loses no more."""
    generations = np.array(trees.generations or range(len(trees)))
    runs = np.split(generations, np.flatnonzero(np.diff(generations) < 0) + 1)
    return np.concatenate([run >= share * run[-1] for run in runs])


def match_clades(reference: Tree, other: Tree) -> Ints:
    """For each node of one tree, the node of another that has the same tips, or -1.

    >>> one = Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["a", "b", "c"])
    >>> match_clades(one, Tree([-1, 0, 0, 2, 2], [0, 2, 1, 1, 1], ["a", "b", "c"])).tolist()
    [0, -1, 1, 3, 4]
    """
    if reference.tip_names == other.tip_names and np.array_equal(reference.parents, other.parents):
        return np.arange(reference.n_nodes)
    nodes = {clade: node for node, clade in enumerate(other.clades.tolist())}
    return np.array([nodes.get(clade, -1) for clade in reference.clades.tolist()])
