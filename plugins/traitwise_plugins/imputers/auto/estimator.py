"""The default model as a scikit-learn imputer."""

from typing import Any, Self

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.fitting import fit_covariances
from traitwise_methods.comparative.mixed_model.posterior import Design, LeftOut, Posterior
from traitwise_plugins.gap_patterns import borrow_gaps, in_unmeasured_species
from traitwise_plugins.imputers.auto.correction import Correction, Evidence
from traitwise_plugins.imputers.auto.outliers import temper
from traitwise_plugins.imputers.phylo_mixed import PhyloMixed

#: Rows predicted at once: few enough to stay in the processor's cache for every tree.
_BATCH = 1000
#: Bounds on the rows that a correction learns from.
_FEWEST_ROWS, _MOST_ROWS = 20, 10_000
_FEWEST_IN_LEVEL, _MOST_LEVELS = 3, 150


class Auto(PhyloMixed):
    """The mixed model, robust to slips, blended with a forest that sees its leave-out predictions.

    Each target has two corrections: one for gaps in species that have other measurements of it,
    learnt by hiding a row at a time, and one for unmeasured species, learnt by hiding a species at
    a time. The categorical columns enter through these. The parameters are those of `PhyloMixed`.
    """

    capabilities = frozenset({"expecting"})
    #: Whether to prepare for gaps in unmeasured species, in measured ones, or both.
    _cases: tuple[bool, ...] = (True, False)

    def expecting(self, unmeasured_species: bool) -> Self:
        """Save half of the fit, when only one kind of gap will be asked about."""
        self._cases = (unmeasured_species,)
        return self

    def _learn(self, X: Any, design: Design, values: Floats) -> None:
        first = fit_covariances(design, values, self.shrinkage, self.steps // 2)
        tempered = temper(Posterior(design, first), values, self.is_target_)
        self.covariances_ = fit_covariances(
            design, tempered, self.shrinkage, self.steps // 2, first
        )
        posterior = Posterior(design, self.covariances_)
        tempered = temper(posterior, values, self.is_target_)
        species_means = posterior.fill(tempered)[1]
        self.levels_ = _common_levels(X.loc[:, ~self.numeric_]) if not self.numeric_.all() else []
        self.indicators_ = self._indicators(X, len(values))

        species = self.training_.species
        measured, targets = design.measured, np.flatnonzero(self.is_target_)
        self.corrections_: list[tuple[bool, Correction]] = []
        for place, target in enumerate(targets.tolist()):
            counts = np.bincount(species, measured[:, target])
            for whole_species in self._cases:
                rng = np.random.default_rng([self.random_state or 0, target, whole_species])
                groups = species if whole_species else np.arange(len(values))
                eligible = counts[species] > 0 if whole_species else counts[species] > 1
                rows = _sample(eligible & (whole_species | measured[:, target]), groups, rng)
                known = measured[rows, target]
                if known.sum() < _FEWEST_ROWS or np.ptp(groups[rows]) == 0:
                    continue
                shown = measured[rows]
                borrowed = borrow_gaps(measured[:, targets], place, rng, species, whole_species)
                shown[:, targets] = borrowed[rows]
                mixed = posterior.leave_out(tempered, species_means, rows, shown, whole_species)
                evidence = Evidence(mixed, shown, self.indicators_[self.training_.order[rows]])
                truth, units = values[rows[known], target], groups[rows[known]]
                correction = Correction.fit(evidence[known], target, truth, units, rng)
                self.corrections_.append((whole_species, correction))

    def _expect(
        self, X: Any, posterior: Posterior, values: Floats, rows: Ints, variances: Floats
    ) -> Floats:
        measured, nodes = posterior.design.measured, posterior.layout.node_of_row
        filled, species_means = posterior.fill(temper(posterior, values, self.is_target_))
        mixed = LeftOut(filled[rows], variances, species_means[rows])
        indicators = self.indicators_ if X is None else self._indicators(X, len(rows))
        evidence, expected = Evidence(mixed, measured[rows], indicators), filled[rows]
        for whole_species, correction in self.corrections_:
            known = measured[:, correction.target]
            in_case = ~known & (in_unmeasured_species(known, nodes) == whole_species)
            gaps = np.flatnonzero(in_case[rows])
            for start in range(0, len(gaps), _BATCH):
                batch = gaps[start : start + _BATCH]
                expected[batch, correction.target] += correction.predict(evidence[batch])
        return expected

    def _indicators(self, X: Any, rows: int) -> Bools:
        indicators = np.empty((rows, len(self.levels_)), dtype=bool)
        coded = {at: pd.factorize(X.iloc[:, at]) for at in np.flatnonzero(~self.numeric_)}
        columns = list(coded.values())
        for place, (column, level) in enumerate(self.levels_):
            codes, levels = columns[column]
            indicators[:, place] = np.append(levels.astype(str) == level, False)[codes]
        return indicators


def _common_levels(categories: pd.DataFrame) -> list[tuple[int, str]]:
    """The commonest levels, each with its column's position among the categorical ones."""
    counted = [
        (-count, column, str(level).casefold(), str(level))
        for column, name in enumerate(categories)
        for level, count in categories[name].value_counts().items()
        if count >= _FEWEST_IN_LEVEL
    ]
    return [(column, level) for _, column, _, level in sorted(counted)[:_MOST_LEVELS]]


def _sample(eligible: Bools, groups: Ints, rng: np.random.Generator) -> Ints:
    """The eligible rows or, if there are too many, those of some whole groups."""
    order = rng.permutation(groups.max() + 1)
    sizes = np.bincount(groups, eligible)[order]
    chosen = order[sizes.cumsum() - sizes < _MOST_ROWS]
    return np.flatnonzero(eligible & np.isin(groups, chosen))
