"""One discrete character, fitted in one call."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Histories, InputError, Ints, Tree, find_name, match_tree
from traitwise.contracts import CharacterFit, CharacterModel, Kept, RootPrior
from traitwise_methods.markov.ascertainment import COPIES, copies_seen
from traitwise_methods.markov.conflicts import coincident_tips, reconcile
from traitwise_methods.markov.models import MODELS
from traitwise_methods.markov.process import Process
from traitwise_methods.markov.selection import Selection, select

Models = str | CharacterModel | Sequence[str] | Mapping[str, CharacterModel]


@attrs.frozen(eq=False, repr=False, slots=False)
class MarkovFit:
    """A Markov model fitted to one character, and what it says of the past.

    Attributes:
        name: The character's name.
        states: The names of its states.
        selection: The fits themselves, as arrays.
        conflicts: The tips that differ across near-zero branches, and so were each allowed the
            others' states too.
    """

    tree: Tree
    name: str
    states: tuple[str, ...]
    selection: Selection
    conflicts: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        tree: Tree,
        name: str,
        states: Sequence[str],
        tips: Bools,
        models: Mapping[str, CharacterModel],
        root: RootPrior = "flat",
        kept: Kept = "all",
    ) -> Self:
        """As `fit`, from an array of the tree's tips by their states; a gap has none."""
        scored = np.asarray(tips.any(axis=1))
        tips, changed = reconcile(tips | ~scored[:, None], coincident_tips(tree))
        if copies_seen(tips) < COPIES[kept]:
            raise InputError(f"{name} is not {kept}, so it cannot have been kept for being so.")
        conflicts = tuple(tree.tip_names[tip] for tip in changed)
        found = select(tree, tips, models, root, kept)
        best, simplest = (attrs.evolve(f, scored=scored) for f in (found.fit, found.simplest))
        return cls(
            tree, name, tuple(states), found._replace(fit=best, simplest=simplest), conflicts
        )

    @property
    def model(self) -> str:
        """The name of the model of lowest AIC."""
        return self.selection.model

    @property
    def aics(self) -> Mapping[str, float]:
        """The AIC of each model that was tried."""
        return self.selection.aic

    @property
    def saturated(self) -> bool:
        """Whether the tips set no upper bound on a rate, so that it was slowed."""
        return self.selection.saturated

    @property
    def log_likelihood(self) -> float:
        """The maximised log probability of the tips, as phytools and corHMM give it."""
        return self.selection.fit.log_likelihood

    @property
    def rates(self) -> pd.DataFrame:
        """The matrix Q, from row to column per unit of branch length."""
        return rate_matrix(self.selection.fit, self.states)

    @cached_property
    def probabilities(self) -> Floats:
        """All nodes, tips included, by states: the marginal posterior probabilities."""
        return Process.of(self.tree, self.selection.fit).ancestral_states()

    @property
    def ancestral_states(self) -> pd.DataFrame:
        """The inner nodes' `probabilities`, the root first.

        Each is named by two tips, ``tip_a`` and ``tip_b``, whose last common ancestor it is.
        """
        inner = np.flatnonzero(~self.tree.is_tip)
        index = pd.MultiIndex.from_frame(pd.DataFrame(node_names(self.tree, inner)))
        return pd.DataFrame(self.probabilities[inner], index, list(self.states))

    def maps(self, count: int = 100, seed: int = 0) -> Histories:
        """Stochastic maps: histories drawn exactly from their distribution given the tips."""
        drawn = Process.of(self.tree, self.selection.fit).sample(count, np.random.default_rng(seed))
        return Histories(self.tree, [self.name], [self.states], [drawn])

    def __repr__(self) -> str:
        return f"<MarkovFit of {self.name}: {self.model}, log-likelihood {self.log_likelihood:.6g}>"


def fit(
    states: "pd.Series | pd.DataFrame",
    tree: Tree,
    model: Models = "er",
    root: RootPrior = "flat",
    kept: Kept = "all",
) -> MarkovFit:
    """Fit a Markov model to a discrete character by maximum likelihood.

    Along a branch of length t, states change with the probabilities exp(Qt). The likelihood sums
    their products over all the states that ancestors could have had (Felsenstein 1981).

    Args:
        states: A Series indexed by species, which are matched to the tips by name. A gap, or a tip
            that is not listed, may have any state; a species listed with several may have any of
            those. States are sorted, unless the Series is categorical. Or else a table of species
            by states, true where the species may be in that state.
        tree: A tree that has every species.
        model: ``"er"``, ``"sym"``, ``"ard"``, ``"ordered"``, ``"irreversible"``, ``"hidden"``
            or any `CharacterModel`; or several, as a list of names or a mapping from names, among
            which AIC chooses.
        root: The prior at the root: ``"flat"``, ``"stationary"``, ``"fitzjohn"``, or a probability
            for each state.
        kept: ``"variable"`` or ``"informative"`` if the character was chosen for being so. Its
            likelihood is then divided by the chance of that (Lewis 2001), and its speed refitted.

    Returns:
        The fit, with its ``log_likelihood``, ``rates``, ``ancestral_states`` and ``maps``.

    Examples:
        >>> import pandas as pd
        >>> from traitwise import Tree
        >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], ["a", "b", "c", "d"])
        >>> diet = pd.Series({"c": "seeds", "a": "fish", "d": "seeds", "b": "fish"})
        >>> found = fit(diet, tree, model="er")
        >>> round(found.log_likelihood, 3)
        -2.485
        >>> found.ancestral_states["fish"].round(2).tolist()
        [0.5, 0.88, 0.12]
        >>> found.maps(100).n_maps
        100
    """
    name = str(getattr(states, "name", None) or "character")
    table = states if isinstance(states, pd.DataFrame) else pd.get_dummies(states)
    table = table.loc[:, table.any()]
    if table.empty:
        raise InputError(f"No species has a state for {name}; score at least one.")
    tips, models = _at_tips(table, tree), named_models(model)
    return MarkovFit.of(tree, name, [*map(str, table)], tips, models, root, kept)


def _at_tips(table: pd.DataFrame, tree: Tree) -> Bools:
    """Tips by states, from a table of species by states."""
    scored = table[table.any(axis=1)]
    tips = np.zeros((tree.n_tips, table.shape[1]), dtype=bool)
    rows = match_tree([str(name) for name in scored.index], tree, what="the data").tips
    np.logical_or.at(tips, rows, scored.to_numpy(dtype=bool))
    return tips


def named_models(models: Models) -> Mapping[str, CharacterModel]:
    """Models by their names, however they were given."""
    if isinstance(models, Mapping):
        return models
    if isinstance(models, CharacterModel):
        return {type(models).__name__: models}
    names = [models] if isinstance(models, str) else models
    return {key: MODELS[key]() for key in (find_name(name, MODELS, "model") for name in names)}


def rate_matrix(fit: CharacterFit, states: Sequence[str]) -> pd.DataFrame:
    """A fit's Q with its states named; the copies of a state in hidden classes are numbered."""
    names = [states[at] for at in fit.observed]
    if len(names) > len(states):
        names = [f"{name}/{names[: at + 1].count(name)}" for at, name in enumerate(names)]
    return pd.DataFrame(fit.rates, names, names)


def node_names(tree: Tree, nodes: Ints) -> dict[str, object]:
    """The columns that name nodes, by two tips whose last common ancestor they are."""
    first, stop = tree.tip_ranges[nodes].T
    return {
        "tip_a": pd.Categorical.from_codes(first, tree.tip_names),
        "tip_b": pd.Categorical.from_codes(stop - 1, tree.tip_names),
    }
