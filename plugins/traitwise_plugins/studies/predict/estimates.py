"""From a model's completion to estimates in the traits' units, with intervals and flags."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Kinds, name_key, phylo
from traitwise_methods.learning import in_unmeasured_species
from traitwise_plugins.evaluation.completers import Completion
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.task import (
    CASES,
    MEASURED_INDIVIDUAL,
    OFF_TREE,
    UNMEASURED_SPECIES,
    case_of,
    species_of,
)
from traitwise_plugins.studies.predict import possible
from traitwise_plugins.studies.predict.calibration import LEAST_SKILL, Calibrations

#: A gap this many times farther from a measurement than any tested species was not validated.
_BEYOND = 1.25
PREDICTION_COLUMNS = [
    "row",
    "species",
    "trait",
    "estimate",
    "lower",
    "upper",
    "flags",
    "case",
    "unrounded",
]
FLAGS = {
    "outside_range": "a measurement of the row, or the estimate, is outside the training range",
    "no_close_relative": "the nearest measured species split off more than halfway to the root",
    "not_in_tree": "the species is not in the tree, so it was placed by its taxonomy, if at all",
    "no_better_than_mean": "held out, the model did no better than the mean on such gaps",
    "not_validated": "no such gap could be simulated, so the interval may be too narrow",
}


@attrs.frozen(eq=False)
class Calibrator:
    """All that turns completions into estimates, besides the model.

    Attributes:
        copies: The training table, on the modelling scale.
        level: The share of true values that intervals should hold.
    """

    copies: Copies
    kinds: Kinds
    placement: Placement
    calibrations: Calibrations
    level: float

    @property
    def training(self) -> pd.DataFrame:
        """A row for each individual."""
        return self.copies.merged

    @property
    def targets(self) -> list[str]:
        return self.copies.targets

    @property
    def logged(self) -> list[str]:
        return self.kinds.logged()

    def cases(self, rows: pd.DataFrame) -> np.ndarray:
        """Individuals by targets: the kind of gap, given these rows and the training table."""
        both = self.training[self.targets]
        if rows is not self.training:
            both = pd.concat([both, rows[self.targets]])
            if self.training.index.name == "species":
                both.index = both.index.map({name: name_key(name) for name in both.index.unique()})
        species, measured = species_of(both), both.notna().to_numpy().T
        unmeasured = np.array([in_unmeasured_species(m, species) for m in measured]).T[-len(rows) :]
        cases = case_of(unmeasured, self.placement.off_tree(rows.index)[:, None])
        return np.where(rows[self.targets].isna(), cases, MEASURED_INDIVIDUAL)

    def offsets(self, asked: Copies, trait: str) -> Floats:
        """How far each copy should lie from its individual's estimate."""
        if not (asked.repeated and self.copies.repeated):
            return np.zeros(len(asked.rows))
        return asked.offsets(trait, self.copies.slopes(trait))

    def gaps(self, asked: Copies, completion: Completion) -> pd.DataFrame:
        """A line for each gap in the targets, on the modelling scale."""
        cases, lines = self.cases(asked.merged), []
        for column, trait in enumerate(self.targets):
            gaps = np.flatnonzero(asked.table[trait].isna())
            whose = asked.individuals[gaps]
            counts = asked.counts(trait)[whose]
            spreads = np.where(
                counts, (1 + 1 / counts.clip(1)) ** 0.5, completion.spreads[whose, column]
            )
            centres = completion.estimates[whose, column] + self.offsets(asked, trait)[gaps]
            cells = {"copy": gaps, "trait": trait, "case": cases[whose, column]}
            lines.append(pd.DataFrame(cells | {"centre": centres, "spread": spreads}))
        return pd.concat(lines, ignore_index=True)

    def predictions(self, asked: Copies, gaps: pd.DataFrame) -> pd.DataFrame:
        """The gaps in the traits' units, with their intervals and flags."""
        species, lines = asked.table.index, []
        tips, off_tree = self.placement.tips(species), self.placement.off_tree(species)
        for trait in self.targets:
            cells = gaps[gaps["trait"] == trait]
            at, centres, spreads, cases = (
                cells[c].to_numpy() for c in ("copy", "centre", "spread", "case")
            )
            learnt = [self.calibrations[trait][case] for case in CASES]
            kinds, known = (
                pd.Index(CASES).get_indexer(cases),
                self.training[trait].notna().to_numpy(),
            )
            reach = (
                np.array([c.calibration.half_width(self.level) for c in learnt])[kinds] * spreads
            )
            distances = self._distances(tips[at], known) * np.isin(
                cases, [UNMEASURED_SPECIES, OFF_TREE]
            )
            too_far = distances > _BEYOND * np.array([c.farthest or np.inf for c in learnt])[kinds]
            flags = {
                "outside_range": self._outside(asked.table.iloc[at], trait, centres),
                "no_close_relative": distances > self._height,
                "not_in_tree": off_tree[at],
                "no_better_than_mean": np.array([c.skill < LEAST_SKILL for c in learnt])[kinds],
                "not_validated": np.array([not c.validated for c in learnt])[kinds] | too_far,
            }
            ends = possible.estimates(self.kinds[trait], centres, reach)
            lines.append(
                pd.DataFrame(
                    {
                        "row": asked.rows[at] + 1,
                        "species": species[at] if species.name == "species" else "",
                        "trait": trait,
                        **{end: rounded(ends[end]) for end in ("estimate", "lower", "upper")},
                        "flags": _joined(flags),
                        "case": cases,
                        "unrounded": rounded(ends["unrounded"]),
                    }
                )
            )
        return pd.concat(lines).sort_values("row", kind="stable", ignore_index=True)

    def _outside(self, rows: pd.DataFrame, trait: str, centres: Floats) -> Bools:
        numbers, slack = self.copies.table.select_dtypes("number"), 1e-9
        seen = numbers.to_numpy()[numbers[trait].notna()]
        values = rows[numbers.columns].to_numpy(copy=True)
        values[:, numbers.columns.get_loc(trait)] = centres
        low, high = np.fmin.reduce(seen) - slack, np.fmax.reduce(seen) + slack
        return np.asarray(((values < low) | (values > high)).any(axis=1))

    @cached_property
    def _tips(self) -> Ints:
        return self.placement.tips(self.training.index)

    @cached_property
    def _height(self) -> float:
        """That of the training species' part of the tree."""
        tree, tips = self.placement.tree, self._tips[self._tips >= 0]
        return np.inf if tree is None or not len(tips) else tree.prune(tips).height

    def _distances(self, tips: Ints, known: Bools) -> Floats:
        """From some tips to the nearest measured species; 0 for those that have none."""
        tree, marked = self.placement.tree, self._tips[known & (self._tips >= 0)]
        if tree is None or not len(marked):
            return np.zeros(len(tips))
        return phylo.nearest_marked(tree, marked)[tips] * (tips >= 0)


def rounded(values: Floats) -> Floats:
    """To six significant digits, which is more than any estimate deserves."""
    digits = 5 - np.floor(
        np.log10(np.abs(values), where=np.abs(values) > 0, out=np.zeros_like(values))
    )
    up, down = 10.0 ** digits.clip(0, 300), 10.0 ** (-digits).clip(0)
    return np.asarray(np.round(values * up / down) / up * down)


def _joined(flags: dict[str, Bools]) -> list[str]:
    codes = 2 ** np.arange(len(flags)) @ np.array(list(flags.values()))
    texts = [
        ";".join(name for bit, name in enumerate(flags) if code >> bit & 1)
        for code in range(2 ** len(flags))
    ]
    return [texts[code] for code in codes]


def flag_counts(predictions: pd.DataFrame) -> list[str]:
    """A sentence for each flag that occurs."""
    counts = {flag: predictions["flags"].astype(str).str.contains(flag).sum() for flag in FLAGS}
    return [
        f"{count:,} of {len(predictions):,} estimates are flagged {flag}: {FLAGS[flag]}."
        for flag, count in counts.items()
        if count
    ]


def percent(level: float) -> str:
    return f"{100 * level:g}%"
