"""Simulated scenarios, each of which tries a model in one way."""

from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, InputError, phylo

_PREDICTORS = ["x1", "x2", "x3", "x4"]


class _Clade:
    """A tree, and traits that evolved on it."""

    def __init__(self, species: int, rng: np.random.Generator) -> None:
        self.tree, self.rng = phylo.pure_birth(species, rng), rng

    def trait(self, signal: float) -> Floats:
        """A value for each species, of variance 1, of which some share is inherited."""
        inherited = phylo.brownian(self.tree, 1, self.rng)[:, 0]
        own = self.rng.normal(size=len(inherited))
        return np.asarray(signal**0.5 * inherited + (1 - signal) ** 0.5 * own)

    def table(self, signal: float = 0.9, each: int = 1, curved: bool = False) -> pd.DataFrame:
        """Correlated predictors and a target ``y``, for some individuals of each species."""
        size = self.trait(signal)
        means = np.column_stack([0.7 * (size + self.trait(signal)) for _ in _PREDICTORS])
        within = 0.3 * (each > 1) * self.rng.normal(size=(len(means) * each, 5))
        x1, x2, x3, _ = X = (means.repeat(each, axis=0) + within[:, 1:]).T
        explained = np.sin(2 * x1) + x2 * x3 / 2 + (x2 > 0) if curved else 0.6 * x1 + 0.4 * x2
        y = explained + (0.3 if curved else 0.7) * self.trait(signal).repeat(each) + within[:, 0]
        species = np.repeat(self.tree.tip_names, each)
        return pd.DataFrame({"species": species, **dict(zip(_PREDICTORS, X, strict=True)), "y": y})


def simulated_suite(species: int = 200, random_state: int = 0) -> dict[str, Any]:
    """Ten tasks on pure-birth trees, with Brownian and species' own parts in every trait.

    Args:
        species: How many each task has.
    """
    if not isinstance(species, int) or not 40 <= species <= 100_000:
        raise InputError("The simulated suite takes from 40 to 100,000 species.")
    rng, tasks = np.random.default_rng(random_state), []

    def add(name: str, splitter: str = "species(folds=5)", **traits: Any) -> pd.DataFrame:
        clade = _Clade(species, rng)
        table = clade.table(**traits)
        columns = {"targets": ["y"], "raw": [*_PREDICTORS, "y"]}
        tasks.append(
            {"name": name, "table": table, "tree": clade.tree, "splitter": splitter} | columns
        )
        return table

    for name, signal in {"no": 0.0, "weak": 0.4, "strong": 0.95}.items():
        add(f"{name} signal", signal=signal)
    add("nonlinear", curved=True)
    add("nonlinear, no signal", curved=True, signal=0.0)
    add("gaps among individuals", "random(folds=5)", each=4)
    add("unmeasured clades", "clade(folds=5)")
    few = add("few measured species", each=3)
    few.loc[(rng.permutation(species) >= 15).repeat(3), "y"] = np.nan
    together = add("gaps that go together")
    together.loc[rng.random(species) < 0.4, ["y", "x1", "x2"]] = np.nan
    sparse = add("sparse predictors")
    sparse[_PREDICTORS] = sparse[_PREDICTORS].mask(rng.random((species, len(_PREDICTORS))) < 0.4)
    return {"simulated": True, "task": tasks}
