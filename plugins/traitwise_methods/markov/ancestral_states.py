"""The states of a character at every node, and its changes, over a sample of trees."""

from collections.abc import Iterable
from functools import partial

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Tree, match_clades
from traitwise.contracts import RootPrior
from traitwise_methods.markov.change_counts import count_changes
from traitwise_methods.markov.character import MarkovFit, Models, fit, named_models
from traitwise_methods.workers import Map


@attrs.frozen(eq=False)
class AncestralStates:
    """A character's history; see `ancestors`.

    Attributes:
        fit: The fit on the first tree, on which the model was chosen.
        probabilities: That tree's nodes × states, averaged over the trees that have each node.
        counts: Maps × states × states: each map's number of changes from the row to the column.
        scored: Whether each tip has a state.
    """

    fit: MarkovFit
    probabilities: Floats
    counts: Ints
    scored: Bools

    @property
    def changes(self) -> pd.DataFrame:
        """For each pair of states, the ``mean`` number of changes and its 95% limits."""
        states = np.array(self.fit.states)
        before, after = np.nonzero(~np.eye(len(states), dtype=bool))
        counts = self.counts[:, before, after]
        lower, upper = np.quantile(counts, [0.025, 0.975], axis=0, method="nearest")
        columns = {"mean": counts.mean(axis=0), "lower": lower, "upper": upper}
        return pd.DataFrame({"from": states[before], "to": states[after]} | columns)


def ancestors(
    states: pd.Series,
    tree: Tree | Iterable[Tree],
    model: Models = "er",
    root: RootPrior = "flat",
    *,
    maps: int = 200,
    seed: int = 0,
    workers: Map = map,
) -> AncestralStates:
    """Marginal ancestral states, and changes counted on stochastic maps.

    ``states``, ``model`` and ``root`` are as for `fit`. Over a sample of trees, the model is chosen
    on the first and fitted again on each, and the maps are dealt evenly among them.

    Args:
        workers: Does as `map` does, for the trees after the first.

    Examples:
        >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], list("abcd"))
        >>> found = ancestors(pd.Series(list("uuvv"), list("abcd")), [tree, tree], maps=10)
        >>> found.probabilities[1].round(2).tolist(), found.counts.shape
        ([0.88, 0.12], (10, 2, 2))
    """
    reference, *others = [tree] if isinstance(tree, Tree) else tree
    first, each = fit(states, reference, model, root), -(-maps // (len(others) + 1))
    chosen = {first.model: named_models(model)[first.model]}
    work = partial(_on_tree, states, chosen, root, reference, each)
    found = [(first.probabilities, count_changes(first.maps(each, seed)))]
    found += workers(work, list(enumerate(others, seed + 1)))
    probabilities, counts = zip(*found, strict=True)
    scored = np.isin(np.arange(reference.n_tips), reference.locate(states.dropna().index))
    return AncestralStates(first, np.nanmean(probabilities, axis=0), np.concatenate(counts), scored)


def _on_tree(
    states: pd.Series,
    model: Models,
    root: RootPrior,
    reference: Tree,
    maps: int,
    job: tuple[int, Tree],
) -> tuple[Floats, Ints]:
    """The probabilities at the reference's nodes, NaN where this tree lacks one; and the counts."""
    seed, tree = job
    found, nodes = fit(states, tree, model, root), match_clades(reference, tree)
    probabilities = np.where(nodes[:, None] < 0, np.nan, found.probabilities[nodes])
    return probabilities, count_changes(found.maps(maps, seed))
