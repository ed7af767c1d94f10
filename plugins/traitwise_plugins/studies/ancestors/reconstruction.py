"""One trait's history, over all the trees."""

from collections.abc import Mapping
from typing import cast

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Tree, match_clades
from traitwise.contracts import CharacterModel, EvolutionModel, RootPrior
from traitwise_methods import comparative, markov
from traitwise_methods.comparative import Roster, Variable
from traitwise_plugins.studies.ancestors.options import AncestorsOptions

LIMITS = ["estimate", "lower", "upper"]


@attrs.frozen(eq=False)
class NumericHistory:
    """A numeric trait. ``ancestors`` is on the scale of the model, and `nodes` in its units."""

    trait: str
    is_logged: bool
    ancestors: comparative.Ancestors
    signal: comparative.Signal

    @property
    def nodes(self) -> pd.DataFrame:
        table = self.ancestors.nodes[LIMITS]
        return np.exp(table) if self.is_logged else table


@attrs.frozen(eq=False)
class StateHistory:
    """A categorical trait.

    Attributes:
        fit: The fit on the reference tree, on which the model was chosen.
        probabilities: Nodes × states, averaged over the trees that have each node.
        changes: Maps × states × states.
        scored: Whether each tip has a state.
    """

    trait: str
    fit: markov.MarkovFit
    probabilities: Floats
    changes: Floats
    scored: Bools


def numeric_history(
    roster: Roster, variable: Variable, evolution: EvolutionModel, options: AncestorsOptions
) -> NumericHistory:
    values, errors = roster.trait(variable)
    ancestors = comparative.ancestors(values, roster.trees, errors=errors, evolution=evolution)
    signal = comparative.signal(
        values, roster.trees[0], errors=errors, permutations=options.permutations, seed=options.seed
    )
    return NumericHistory(variable.column, bool(variable.transform), ancestors, signal)


def state_history(
    roster: Roster, trait: str, models: Mapping[str, CharacterModel], options: AncestorsOptions
) -> StateHistory:
    species = np.array(roster.names)[roster.species[roster.individuals]]
    states, reference = roster.cells(trait).set_axis(species), roster.trees[0]
    if states.dtype.kind in "fiu":
        states = states.map("{:g}".format, na_action="ignore")
    root = cast(RootPrior, options.root)
    first = markov.fit(states, reference, models, root)
    chosen = {first.model: models[first.model]}
    fits = [first, *(markov.fit(states, tree, chosen, root) for tree in roster.trees[1:])]
    each, seeds = -(-options.maps // len(fits)), range(options.seed, options.seed + len(fits))
    changes = [markov.count_changes(f.maps(each, s)) for f, s in zip(fits, seeds, strict=True)]
    probabilities = np.nanmean([_on(reference, fit) for fit in fits], axis=0)
    scored = np.isin(roster.names, species[states.notna()])
    return StateHistory(trait, first, probabilities, np.concatenate(changes), scored)


def _on(reference: Tree, fit: markov.MarkovFit) -> Floats:
    nodes = match_clades(reference, fit.tree)
    return np.where(nodes[:, None] < 0, np.nan, fit.probabilities[nodes])
