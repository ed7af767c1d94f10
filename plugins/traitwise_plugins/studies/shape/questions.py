"""The tests that the options ask for, on one tree or none."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Context, InputError, Ints, Tree, listing
from traitwise.contracts import EvolutionModel
from traitwise_methods import comparative, morphometrics
from traitwise_methods.comparative.formulas import Variable
from traitwise_methods.morphometrics.comparisons import MOST_PAIRED
from traitwise_plugins.studies.landmarks.partition import read_partition
from traitwise_plugins.studies.shape.options import ShapeOptions
from traitwise_plugins.studies.shape.sample import Sample
from traitwise_plugins.studies.shape.units import Units

_SMALLEST_GROUP = 3
#: With fewer species than this, changing their signs could never give P below 0.05.
_FEWEST_CLUSTERS = 6


@attrs.frozen(eq=False)
class Questions:
    """Each test with the units that can answer it. It can be sent to a worker.

    Attributes:
        explained: The units that have every predictor of ``formula``.
        by_species: Whether, with no tree, the individuals of a species are resampled together.
        grouped: The units in groups that are large enough to compare.
    """

    units: Units
    formula: "comparative.Formula | None"
    explained: Units
    by_species: bool
    group: str | None
    grouped: Units | None
    blocks: Mapping[str, Ints]
    evolution: EvolutionModel | None
    marginal: bool
    permutations: int
    seed: int

    @classmethod
    def asked(
        cls,
        context: Context,
        options: ShapeOptions,
        sample: Sample,
        formula: "comparative.Formula | None",
    ) -> "Questions":
        """Groups alone ask whether their mean shapes differ, as ``shape ~ group`` does."""
        units = explained = sample.units
        grouped = None if sample.group is None else _grouped(context, units, sample.group)
        if formula is not None:
            is_complete = units.known.filter(formula.columns).notna().all(axis=1).to_numpy()
            explained = _kept(context, units, is_complete, "the formula, for lack of a predictor")
        elif grouped is not None:
            formula, explained = _by_group(str(sample.group)), grouped
        by_species = formula is not None and _are_clustered(explained, formula)
        if by_species:
            context.note(
                f"The {units.noun} of a species are not independent, so the formula's tests treat "
                "each species as one. To test within species, put species first in the formula."
            )
        if grouped is not None and _groups_species(grouped, str(sample.group)):
            context.note(f"Each species has one {sample.group}, so disparity is among species.")
            grouped = _grouped(context, grouped.by_species(), str(sample.group))
        blocks = {}
        if options.blocks is not None:
            shapes = sample.specimens.shapes
            numbers = [str(at + 1) for at in range(shapes.coordinates.shape[1])]
            aliases = shapes.landmark_names
            blocks = read_partition(context, options.blocks, numbers, "landmark", aliases)
        is_fitted = sample.trees and (formula or blocks)
        evolution = context.build("evolution_model", options.evolution) if is_fitted else None
        return cls(
            *(units, formula, explained, by_species, sample.group, grouped, blocks, evolution),
            *(options.marginal, options.permutations, options.seed),
        )

    def model(self, tree: Tree | None) -> morphometrics.ShapeModel | None:
        """The formula, fitted."""
        if self.formula is None:
            return None
        return morphometrics.procrustes_anova(
            self.explained.aligned,
            self.formula,
            self.explained.known,
            tree,
            marginal=self.marginal,
            clusters=self.explained.species if self.by_species else None,
            **self._settings,
        )

    def answers(
        self, tree: Tree | None, model: morphometrics.ShapeModel | None = None
    ) -> dict[str, pd.DataFrame]:
        """The tables of all the tests, by the stems of their files."""
        tables, comparisons = {}, {}
        if (model := model or self.model(tree)) is not None:
            tables["terms"] = model.terms
            paired = [c for c, levels in model.design.levels.items() if len(levels) <= MOST_PAIRED]
            if paired:
                pairs = pd.concat({c: model.pairs(c) for c in paired}, names=["column"])
                tables["pairwise"] = pairs.reset_index(0).reset_index(drop=True)
            if model.parameters:
                tables["evolution"] = pd.DataFrame([model.parameters])
        if self.grouped is not None:
            given = self.grouped.aligned, self.grouped.known[self.group]
            comparisons["disparity"] = morphometrics.disparity(*given, tree, **self._settings)
            if tree is not None:
                comparisons["rates"] = morphometrics.rates_by_group(*given, tree, **self._settings)
        if self.blocks and tree is not None:
            whole = self.units.aligned
            parts = {
                name: attrs.evolve(whole, coordinates=whole.coordinates[:, own])
                for name, own in self.blocks.items()
            }
            comparisons["block_rates"] = morphometrics.rates_by_block(parts, tree, **self._settings)
        for name, found in comparisons.items():
            tables |= {name: found.groups, f"{name}_pairwise": found.pairs}
        if comparisons:
            rows = [(name, found.effect_size, found.p_value) for name, found in comparisons.items()]
            tables["tests"] = pd.DataFrame(rows, columns=["test", "effect_size", "p_value"])
        return tables

    @property
    def _settings(self) -> dict[str, Any]:
        return {"evolution": self.evolution, "permutations": self.permutations, "seed": self.seed}


def read_formula(options: ShapeOptions) -> "comparative.Formula | None":
    """``--formula``, if it is given and is about shape."""
    if options.formula is None:
        return None
    formula = comparative.parse_formula(options.formula)
    if formula.response.label.lower() not in ("shape", "coords"):
        raise InputError(
            f"--formula must start with shape ~, not {formula.response.label} ~; to explain a "
            "single trait, use traitwise regress.",
            option="formula",
        )
    return formula


def _by_group(group: str) -> "comparative.Formula":
    return comparative.Formula(f"shape ~ {group}", Variable("shape"), ((Variable(group),),))


def _kept(context: Context, units: Units, chosen: Bools, what: str) -> Units:
    if not chosen.any():
        raise InputError(f"All the {units.noun} would be left out of {what}; fill in --specimens.")
    if not chosen.all():
        names = np.array(units.aligned.ids, dtype=object)[~chosen]
        context.note(f"Left out of {what} ({len(names):,} {units.noun}): {listing(names)}.")
    return units.take(chosen)


def _grouped(context: Context, units: Units, group: str) -> Units | None:
    groups = units.known[group]
    is_large = (groups.map(groups.value_counts()) >= _SMALLEST_GROUP).to_numpy()
    if groups[is_large].nunique() < 2:
        context.note(
            f"The groups of {group} were not compared: that needs two, each of {_SMALLEST_GROUP} "
            f"or more {units.noun}."
        )
        return None
    why = f"the comparison of groups, as in none that has {_SMALLEST_GROUP} or more"
    return _kept(context, units, is_large, why)


def _species_codes(units: Units) -> Ints | None:
    """Each row's species, if there are several and any has several rows."""
    if units.species is None or (units.species == "").all():
        return None
    codes: Ints = units.species.factorize()[0]
    return codes if 0 < codes.max() < len(codes) - 1 else None


def _groups_species(units: Units, column: str) -> bool:
    """Whether a column describes whole species, and is more than another name for them."""
    codes = _species_codes(units)
    if codes is None or column in units.varying(codes):
        return False
    return bool(
        units.known[column].dtype.kind == "f" or units.known[column].nunique() <= codes.max()
    )


def _are_clustered(units: Units, formula: "comparative.Formula") -> bool:
    if (codes := _species_codes(units)) is None:
        return False
    columns = [column for column in formula.columns if column in units.known]
    of_species = [column for column in columns if column not in units.varying(codes)]
    if not all(_groups_species(units, column) for column in of_species):
        return False
    return bool(of_species) or codes.max() + 1 >= _FEWEST_CLUSTERS
