"""The mixed model with a learnt correction for each target: the default imputer."""

from collections.abc import Collection, Hashable

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Ints
from traitwise_methods.comparative.mixed_model.correction import Correction, Evidence
from traitwise_methods.comparative.mixed_model.model import Estimates, MixedModel
from traitwise_methods.comparative.mixed_model.posterior import LeftOut
from traitwise_methods.learning import borrow_gaps, in_unmeasured_species

#: Bounds on the rows that a correction learns from.
_FEWEST_ROWS, _MOST_ROWS = 20, 10_000
_FEWEST_IN_LEVEL, _MOST_LEVELS = 3, 150


@attrs.frozen(eq=False)
class CorrectedModel:
    """A mixed model and its corrections, each marked by whether it is for unmeasured species."""

    model: MixedModel
    levels: list[tuple[Hashable, str]]
    corrections: list[tuple[bool, Correction]]

    def fill(self, table: pd.DataFrame | None = None) -> Estimates:
        """As `MixedModel.fill`, with the means corrected."""
        if not self.corrections:
            return self.model.fill(table)
        posterior, values, rows = self.model.condition(table)
        measured, nodes = posterior.design.measured, posterior.layout.node_of_row
        (filled, species_means), variances = posterior.fill(values), posterior.variances(rows)
        mixed = LeftOut(filled[rows], variances, species_means[rows])
        indicators = _indicators(self.model.table if table is None else table, self.levels)
        evidence, expected = Evidence(mixed, measured[rows], indicators), filled[rows]
        for whole_species, correction in self.corrections:
            known = measured[:, correction.target]
            gaps = (~known & (in_unmeasured_species(known, nodes) == whole_species))[rows]
            if gaps.any():
                expected[gaps, correction.target] += correction.predict(evidence[gaps])
        return self.model.labelled(table, expected, variances)


def correct_mixed_model(
    model: MixedModel, seed: int = 0, unmeasured_species: Collection[bool] = (True, False)
) -> CorrectedModel:
    """Learn what a mixed model gets wrong, such as curves, from its leave-out errors.

    Each target has two corrections: one for gaps in species that have other measurements of it,
    learnt by hiding a row at a time, and one for unmeasured species, learnt by hiding a species at
    a time. ``unmeasured_species`` can name just one of them, which halves the cost.

    Returns:
        A model whose ``fill()`` is the mixed model's plus the corrections.

    Examples:
        >>> from traitwise_methods.comparative import fit_mixed_model
        >>> x = np.linspace(-2, 2, 200)
        >>> table = pd.DataFrame({"x": x, "y": np.where(np.arange(200) == 100, np.nan, x**2)})
        >>> model = fit_mixed_model(table)
        >>> [round(each.fill().mean.y[100]) for each in (model, correct_mixed_model(model))]
        [1, 0]
    """
    if not model.traits:
        return CorrectedModel(model, [], [])
    posterior, tempered, _ = model.condition()
    levels = _common_levels(model.table.select_dtypes(exclude="number"))
    indicators = _indicators(model.table, levels)[model.training.order]
    species, species_means = model.training.species, posterior.fill(tempered)[1]
    measured, targets = posterior.design.measured, np.flatnonzero(model.is_target)
    corrections = []
    for place, target in enumerate(targets.tolist()):
        counts = np.bincount(species, measured[:, target])
        for whole_species in unmeasured_species:
            rng = np.random.default_rng([seed, target, whole_species])
            groups = species if whole_species else np.arange(len(species))
            eligible = counts[species] > 0 if whole_species else counts[species] > 1
            rows = _sample(eligible & (whole_species | measured[:, target]), groups, rng)
            known = measured[rows, target]
            if known.sum() < _FEWEST_ROWS or np.ptp(groups[rows]) == 0:
                continue
            shown = measured[rows]
            borrowed = borrow_gaps(measured[:, targets], place, rng, species, whole_species)
            shown[:, targets] = borrowed[rows]
            mixed = posterior.leave_out(tempered, species_means, rows, shown, whole_species)
            evidence, rows = Evidence(mixed, shown, indicators[rows])[known], rows[known]
            truth = model.training.values[rows, target]
            correction = Correction.fit(evidence, target, truth, groups[rows], rng)
            corrections.append((whole_species, correction))
    return CorrectedModel(model, levels, corrections)


def _indicators(table: pd.DataFrame, levels: list[tuple[Hashable, str]]) -> Bools:
    indicators = np.zeros((len(table), len(levels)), dtype=bool)
    coded = {name: pd.factorize(table[name]) for name in dict(levels) if name in table}
    for place, (name, level) in enumerate(levels):
        if name in coded:
            codes, found = coded[name]
            indicators[:, place] = np.append(found.astype(str) == level, False)[codes]
    return indicators


def _common_levels(categories: pd.DataFrame) -> list[tuple[Hashable, str]]:
    """The commonest levels, each with its column."""
    counted = [
        (-count, column, str(level).casefold(), str(level))
        for column, name in enumerate(categories)
        for level, count in categories[name].value_counts().items()
        if count >= _FEWEST_IN_LEVEL
    ]
    return [(categories.columns[at], level) for _, at, _, level in sorted(counted)[:_MOST_LEVELS]]


def _sample(eligible: Bools, groups: Ints, rng: np.random.Generator) -> Ints:
    """The eligible rows or, if there are too many, those of some whole groups."""
    order = rng.permutation(groups.max() + 1)
    sizes = np.bincount(groups, eligible)[order]
    chosen = order[sizes.cumsum() - sizes < _MOST_ROWS]
    return np.flatnonzero(eligible & np.isin(groups, chosen))
