"""From a model's completion to estimates in the traits' units, with intervals and flags."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.imputation.calibration import LEAST_SKILL, Calibrations
from traitwise_methods.imputation.copies import Copies
from traitwise_methods.imputation.possible import PREDICTION_COLUMNS, limits
from traitwise_methods.imputation.training import (
    CASES,
    UNMEASURED_SPECIES,
    Completion,
    Training,
)

#: A gap this many times farther from a measurement than any tested species was not validated.
_BEYOND = 1.25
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
        level: The share of true values that intervals should hold.
    """

    training: Training
    calibrations: Calibrations
    level: float

    def offsets(self, asked: Copies, trait: str) -> Floats:
        """How far each copy should lie from its individual's estimate."""
        if not (asked.repeated and self.training.copies.repeated):
            return np.zeros(len(asked.rows))
        return asked.offsets(trait, self.training.copies.slopes(trait))

    def predictions(self, asked: Copies, completion: Completion) -> pd.DataFrame:
        """A line for each gap in the targets: in the trait's units, with its interval and flags.

        ``completion`` is of the individuals of ``asked``, which may be the training copies.
        """
        training, lines = self.training, []
        cases = training.cases if asked is training.copies else training.cases_of(asked.merged)
        species = asked.table.index
        tips, off_tree = training.placement.tips(species), training.placement.off_tree(species)
        for column, trait in enumerate(training.targets):
            at, spreads = gap_spreads(asked, trait, completion.spreads[:, column])
            whose = asked.individuals[at]
            centres = completion.estimates[whose, column] + self.offsets(asked, trait)[at]
            # What validation says of each gap's kind.
            learnt = [self.calibrations[trait][case] for case in CASES]
            kinds = pd.Index(CASES).get_indexer(cases[whose, column])
            widths = np.array([c.calibration.half_width(self.level) for c in learnt])[kinds]
            farthest = np.array([c.farthest or np.inf for c in learnt])[kinds]
            distances = training.distances(training.measured[trait], tips[at])
            distances[kinds < CASES.index(UNMEASURED_SPECIES)] = 0
            flags = {
                "outside_range": self._outside(asked.table.iloc[at], trait, centres),
                "no_close_relative": distances > self._height,
                "not_in_tree": off_tree[at],
                "no_better_than_mean": np.array([c.skill < LEAST_SKILL for c in learnt])[kinds],
                "not_validated": np.array([not c.validated for c in learnt])[kinds]
                | (distances > _BEYOND * farthest),
            }
            line = {
                "row": asked.rows[at] + 1,
                "species": species[at] if training.has_species else "",
                "trait": trait,
                **limits(training.kinds[trait], centres, widths * spreads),
                "flags": _joined(flags),
                "case": cases[whose, column],
            }
            lines.append(pd.DataFrame(line, columns=PREDICTION_COLUMNS))
        return pd.concat(lines).sort_values("row", kind="stable", ignore_index=True)

    def _outside(self, rows: pd.DataFrame, trait: str, centres: Floats) -> Bools:
        numbers, slack = self.training.copies.table.select_dtypes("number"), 1e-9
        seen = numbers.to_numpy()[numbers[trait].notna()]
        values = rows[numbers.columns].to_numpy(copy=True)
        values[:, numbers.columns.get_loc(trait)] = centres
        low, high = np.fmin.reduce(seen) - slack, np.fmax.reduce(seen) + slack
        return np.asarray(((values < low) | (values > high)).any(axis=1))

    @cached_property
    def _height(self) -> float:
        """That of the training species' part of the tree."""
        tree, tips = self.training.tree, self.training.tips[self.training.tips >= 0]
        return np.inf if tree is None or not len(tips) else tree.prune(tips).height


def gap_spreads(copies: Copies, trait: str, spreads: Floats) -> tuple[Ints, Floats]:
    """The copies that lack a trait, and the spread of each, given those of the individuals.

    Beside k measured copies the estimate is their mean, whose error goes as √(1 + 1/k).
    """
    gaps = np.flatnonzero(copies.table[trait].isna())
    whose = copies.individuals[gaps]
    counts = copies.counts(trait)[whose]
    return gaps, np.where(counts, (1 + 1 / counts.clip(1)) ** 0.5, spreads[whose])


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
