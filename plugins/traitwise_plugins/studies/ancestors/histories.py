"""One trait's history, over all the trees."""

from collections.abc import Mapping
from typing import cast

import attrs
import numpy as np
import pandas as pd

from traitwise.contracts import CharacterModel, EvolutionModel, RootPrior
from traitwise_methods import comparative, markov
from traitwise_methods.comparative import Roster, Variable
from traitwise_methods.workers import Map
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


def numeric_history(
    roster: Roster,
    variable: Variable,
    evolution: EvolutionModel,
    options: AncestorsOptions,
    workers: Map = map,
) -> NumericHistory:
    values, errors = roster.trait(variable)
    ancestors = comparative.ancestors(
        values, roster.trees, errors=errors, evolution=evolution, workers=workers
    )
    signal = comparative.signal(
        values, roster.trees[0], errors=errors, permutations=options.permutations, seed=options.seed
    )
    return NumericHistory(variable.column, bool(variable.transform), ancestors, signal)


def state_history(
    roster: Roster,
    trait: str,
    models: Mapping[str, CharacterModel],
    options: AncestorsOptions,
    workers: Map = map,
) -> markov.AncestralStates:
    species = np.array(roster.names)[roster.species[roster.individuals]]
    states = roster.cells(trait).set_axis(species)
    if states.dtype.kind in "fiu":
        states = states.map("{:g}".format, na_action="ignore")
    root = cast(RootPrior, options.root)
    return markov.ancestors(
        states, roster.trees, models, root, maps=options.maps, seed=options.seed, workers=workers
    )
