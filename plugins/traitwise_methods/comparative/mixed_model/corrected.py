"""The mixed model with a learnt correction for each target: the default imputer."""

from collections.abc import Collection, Hashable, Iterator

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.categories import sum_levels
from traitwise_methods.comparative.mixed_model.correction import Correction, Evidence
from traitwise_methods.comparative.mixed_model.model import Estimates, MixedModel
from traitwise_methods.comparative.mixed_model.posterior import LeftOut
from traitwise_methods.learning import borrow_gaps, in_unmeasured_species

#: Bounds on what a correction learns from: rows, or species if those are hidden whole.
_FEWEST_GROUPS, _MOST_ROWS = 20, 4000
_FEWEST_IN_LEVEL, _MOST_LEVELS = 10, 24


@attrs.frozen(eq=False)
class CorrectedModel:
    """A mixed model and its corrections, each marked by whether it is for unmeasured species.

    Attributes:
        common_levels: The levels that the corrections see; the model itself has them all.
    """

    model: MixedModel
    common_levels: Ints
    corrections: list[tuple[bool, Correction]]

    def fill(self, table: pd.DataFrame | None = None, trait: Hashable = None) -> Estimates:
        """As `MixedModel.fill`, with the means corrected: all, or those of one trait."""
        traits = self.model.traits
        chosen = [pair for pair in self.corrections if trait in (None, traits[pair[1].target])]
        if not chosen:
            return self.model.fill(table)
        means, variances, changes, _ = self._predict(table, chosen)
        return self.model.labelled(table, means + changes, variances)

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """As `MixedModel.errors`."""
        return self.model.errors(rng)

    def draws(self, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
        """As `MixedModel.draws`, moved and narrowed by the corrections that are plainly real.

        The others would add the same noise to every draw, where Rubin's rules cannot see it.
        """
        if not (chosen := [pair for pair in self.corrections if pair[1].is_real]):
            return self.model.draws(rng)
        means, variances, changes, remaining = self._predict(None, chosen)
        before = self.model.labelled(None, means, variances).mean
        after = self.model.labelled(None, means + changes, variances).mean
        scales = np.ones(before.shape)
        scales[:, self.model.scaling.positions] = np.sqrt(remaining)
        return (
            after + (drawn - before.to_numpy()).to_numpy() * scales
            for drawn in self.model.draws(rng)
        )

    def _predict(
        self, table: pd.DataFrame | None, corrections: list[tuple[bool, Correction]]
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The mixed model's means and variances, the changes, and the variance that they leave."""
        posterior, values, levels, rows = self.model.condition(table)
        measured, nodes = posterior.sampling.measured, posterior.layout.node_of_row
        filled, species_means = posterior.fill(values)
        mixed = LeftOut(filled[rows], posterior.variances(rows), species_means[rows])
        evidence = _evidence(self.model, mixed, measured[rows], levels[rows], self.common_levels)
        changes, remaining = np.zeros_like(mixed.values), np.ones_like(mixed.values)
        for whole_species, correction in corrections:
            known = measured[:, correction.target]
            gaps = (~known & (in_unmeasured_species(known, nodes) == whole_species))[rows]
            changes[gaps, correction.target] = correction.predict(evidence[gaps])
            remaining[gaps, correction.target] = correction.remaining
        variances = mixed.variances + sum_levels(self.model.fit.effects.variances, levels[rows])
        return evidence.mixed.values, variances, changes, remaining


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
    sizes = np.bincount(model.training.levels.ravel())
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_LEVELS]
    common = commonest[sizes[commonest] >= _FEWEST_IN_LEVEL]
    if not model.traits:
        return CorrectedModel(model, common, [])
    posterior, values, levels, _ = model.condition()
    species, species_means = model.training.species, posterior.fill(values)[1]
    measured, targets = posterior.sampling.measured, np.flatnonzero(model.is_target)
    corrections = []
    for place, target in enumerate(targets.tolist()):
        counts = np.bincount(species, measured[:, target])
        for whole_species in unmeasured_species:
            rng = np.random.default_rng([seed, target, whole_species])
            if whole_species:
                groups, eligible = species, counts[species] > 0
            else:
                groups, eligible = (
                    np.arange(len(species)),
                    (counts[species] > 1) & measured[:, target],
                )
            rows = _sample(eligible, groups, rng)
            known = measured[rows, target]
            if len(np.unique(groups[rows])) < _FEWEST_GROUPS:
                continue
            shown = measured[rows]
            borrowed = borrow_gaps(measured[:, targets], place, rng, species, whole_species)
            shown[:, targets] = borrowed[rows]
            mixed = posterior.leave_out(values, species_means, rows, shown, whole_species)
            evidence = _evidence(model, mixed, shown, levels[rows], common)[known]
            truth = model.training.values[rows[known], target]
            correction = Correction.fit(evidence, target, truth, groups[rows[known]], rng)
            corrections.append((whole_species, correction))
    return CorrectedModel(model, common, corrections)


def _evidence(
    model: MixedModel, mixed: LeftOut, shown: Bools, levels: Ints, common: Ints
) -> Evidence:
    offsets = sum_levels(model.fit.effects.means, levels)
    indicators = levels[:, model.categories.column_of_level[common]] == common
    return Evidence(mixed._replace(values=mixed.values + offsets), shown, indicators)


def _sample(eligible: Bools, groups: Ints, rng: np.random.Generator) -> Ints:
    """The eligible rows or, if there are too many, those of some whole groups."""
    order = rng.permutation(groups.max() + 1)
    sizes = np.bincount(groups, eligible)[order]
    chosen = order[sizes.cumsum() - sizes < _MOST_ROWS]
    return np.flatnonzero(eligible & np.isin(groups, chosen))
