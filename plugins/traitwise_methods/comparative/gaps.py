"""Draws of a regression's gaps, from the phylogenetic mixed model."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Tree
from traitwise_methods.comparative.families import FAMILIES
from traitwise_methods.comparative.linear_model import LinearModel
from traitwise_methods.comparative.mixed_model.model import fit_mixed_model
from traitwise_methods.comparative.roster import Roster
from traitwise_methods.comparative.species_means import Observations

#: The mixed model's usual floor keeps some noise at the tips that the data do not show. Between
#: close relatives that is most of a drawn predictor's contrast, and it flattens the slope.
_FLOOR = 1e-5


def auxiliary_columns(roster: Roster, columns: Sequence[str]) -> pd.DataFrame:
    """Further columns for each individual: logs of positive numbers, and categories as text."""
    found = {}
    for name in columns:
        cells = roster.cells(name)
        if cells.dtype.kind in "fiu":
            cells = np.log(cells) if cells.min() > 0 else cells
        by_individual = cells.groupby(roster.individuals)
        found[name] = by_individual.mean() if cells.dtype.kind in "fiu" else by_individual.first()
    return pd.DataFrame(found, index=range(len(roster.species)))


def completions(
    model: LinearModel, auxiliary: pd.DataFrame, tree: Tree, rng: np.random.Generator
) -> Iterator[Observations]:
    """Endless draws of the individuals without gaps.

    The response, the indicator of each level and each interaction enter as numbers of their own,
    so the draws keep every relation that the regression estimates (von Hippel 2009).
    """
    values, family = model.measured.values, FAMILIES.get(model.family)
    names = [f"#{column}" for column in range(values.shape[1])]
    table = pd.concat([pd.DataFrame(values, columns=names), auxiliary], axis=1)
    if family is not None:
        table[names[0]] = np.log1p(values[:, 0])
    table.index = pd.Index(np.array(model.names)[model.measured.species])
    for drawn in fit_mixed_model(table, tree, targets=names, floor=_FLOOR).draws(rng):
        filled = drawn[names].to_numpy(copy=True)
        if family is not None:
            filled[:, 0] = np.expm1(filled[:, 0]).round().clip(0, family.most)
        yield attrs.evolve(model.measured, values=np.where(np.isnan(values), filled, values))
