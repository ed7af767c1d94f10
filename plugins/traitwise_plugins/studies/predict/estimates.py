"""From a model's completion to estimates in the traits' units, with intervals and flags."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Tree, name_key, phylo
from traitwise_methods.learning import in_unmeasured_species
from traitwise_plugins.evaluation.completers import Completion
from traitwise_plugins.evaluation.task import CASES, species_of
from traitwise_plugins.studies.predict.calibration import LEAST_SKILL, Calibrations

FLAGS = {
    "outside_range": "a measurement of the row, or the estimate, is outside the training range",
    "no_close_relative": "the nearest measured species split off more than halfway to the root",
    "not_in_tree": "the species is not in the tree, so it was predicted without relatives",
    "no_better_than_mean": "held out, the model did no better than the mean on such gaps",
    "not_validated": "no such gap could be simulated, so the interval may be too narrow",
}


@attrs.frozen(eq=False)
class Calibrator:
    """All that turns completions into estimates, besides the model.

    Attributes:
        training: The training table, on the modelling scale.
    """

    training: pd.DataFrame
    targets: list[str]
    logged: list[str]
    tree: Tree | None
    calibrations: Calibrations

    def in_units(self, trait: str, values: Floats) -> Floats:
        """Back from the modelling scale. A trait that is never negative, or zero, stays so."""
        if trait in self.logged:
            return np.exp(np.clip(values, -300, 300))
        least = self.training[trait].min()
        return np.maximum(values, least / 10) if least >= 0 else values

    def unmeasured(self, rows: pd.DataFrame) -> Bools:
        """Rows by targets: whether the species has the trait neither here nor in training."""
        both = self.training[self.targets]
        if rows is not self.training:
            both = pd.concat([both, rows[self.targets]])
            if self.training.index.name == "species":
                both.index = both.index.map({name: name_key(name) for name in both.index.unique()})
        species, measured = species_of(both), both.notna().to_numpy().T
        return np.array([in_unmeasured_species(m, species) for m in measured]).T[-len(rows) :]

    def predictions(self, rows: pd.DataFrame, completion: Completion) -> pd.DataFrame:
        """A line for each gap in the targets."""
        unmeasured, lines = self.unmeasured(rows), []
        has_species = rows.index.name == "species"
        tips, training_tips = self._tips(rows), self._tips(self.training)
        for column, trait in enumerate(self.targets):
            gaps = np.flatnonzero(rows[trait].isna())
            cases, calibrations = unmeasured[gaps, column].astype(int), self.calibrations[trait]
            centres = completion.estimates[gaps, column]
            reach = np.array([case.calibration.half_width for case in calibrations])[cases]
            reach *= completion.spreads[gaps, column]
            known = self.training[trait].notna().to_numpy()
            flags = {
                "outside_range": self._outside(rows.iloc[gaps].assign(**{trait: centres}), known),
                "no_close_relative": self._lonely(tips[gaps], training_tips, known) & (cases == 1),
                "not_in_tree": (tips[gaps] < 0) & (self.tree is not None),
                "no_better_than_mean": np.array([t.skill < LEAST_SKILL for t in calibrations])[
                    cases
                ],
                "not_validated": np.array([not case.validated for case in calibrations])[cases],
            }
            ends = {"estimate": centres, "lower": centres - reach, "upper": centres + reach}
            lines.append(
                pd.DataFrame(
                    {
                        "row": gaps + 1,
                        "species": rows.index[gaps] if has_species else "",
                        "trait": trait,
                        **{end: rounded(self.in_units(trait, v)) for end, v in ends.items()},
                        "flags": _joined(flags),
                        "case": np.array(CASES)[cases],
                    }
                )
            )
        return pd.concat(lines).sort_values("row", kind="stable", ignore_index=True)

    def _tips(self, rows: pd.DataFrame) -> Ints:
        if self.tree is None:
            return np.full(len(rows), -1)
        codes, names = pd.factorize(rows.index)
        tips: Ints = self.tree.locate(names)[codes]
        return tips

    def _outside(self, rows: pd.DataFrame, known: Bools) -> Bools:
        seen = self.training.select_dtypes("number")[known]
        values, slack = rows[seen.columns].to_numpy(), 1e-9
        below, above = (
            values < seen.min().to_numpy() - slack,
            values > seen.max().to_numpy() + slack,
        )
        outside: Bools = (below | above).any(axis=1)
        return outside

    def _lonely(self, tips: Ints, training_tips: Ints, known: Bools) -> Bools:
        placed = training_tips >= 0
        if self.tree is None or not placed.any():
            return np.zeros(len(tips), dtype=bool)
        distances = phylo.nearest_marked(self.tree, training_tips[placed & known])
        lonely: Bools = (tips >= 0) & (
            distances[tips] > self.tree.prune(training_tips[placed]).height
        )
        return lonely


def rounded(values: Floats) -> Floats:
    """To six significant digits, which is more than any estimate deserves."""
    digits = 5 - np.floor(np.log10(np.abs(values), where=values != 0, out=np.zeros_like(values)))
    up, down = 10.0 ** digits.clip(0, 300), 10.0 ** (-digits).clip(0)
    return np.asarray(np.round(values * up / down) / up * down)


def _joined(flags: dict[str, Bools]) -> list[str]:
    codes = 2 ** np.arange(len(flags)) @ np.array(list(flags.values()))
    texts = [
        ";".join(name for bit, name in enumerate(flags) if code >> bit & 1)
        for code in range(2 ** len(flags))
    ]
    return [texts[code] for code in codes]


def filled(frame: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """A table with the estimates in its gaps; a target that it lacks becomes a new column."""
    table = frame.copy()
    for trait, cells in predictions.groupby("trait", sort=False):
        values = table[trait].to_numpy(float, copy=True) if trait in table else np.empty(len(table))
        values[cells["row"] - 1] = cells["estimate"]
        table[trait] = values
    return table


def flag_counts(predictions: pd.DataFrame) -> list[str]:
    """A sentence for each flag that occurs."""
    counts = {flag: predictions["flags"].astype(str).str.contains(flag).sum() for flag in FLAGS}
    return [
        f"{count:,} of {len(predictions):,} estimates are flagged {flag}: {FLAGS[flag]}."
        for flag, count in counts.items()
        if count
    ]
