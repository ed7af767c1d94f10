"""What validation says about one kind of gap in one trait."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, Ints, offers
from traitwise.contracts import Kind
from traitwise_methods.imputation.copies import Copies
from traitwise_methods.imputation.training import (
    CASES,
    MEASURED_INDIVIDUAL,
    OFF_TREE,
    UNMEASURED_SPECIES,
)
from traitwise_methods.learning import Calibration

#: Below this skill, a model counts as no better than the mean.
LEAST_SKILL = 0.05
#: Fewer held-out errors than this say nothing.
FEWEST_ERRORS = 5
#: With fewer species off the tree than this, the other unmeasured species help to calibrate them.
_ENOUGH_ALONE = 15


@attrs.frozen
class GapCalibration:
    """How wrong the model was on gaps like these.

    Attributes:
        calibration: Of the errors divided by the model's own spread.
        shared: The share of the errors' variance that the rows of a species have in common.
        validated: False if no such gap could be simulated, so that other kinds stand in.
        farthest: The greatest distance from a tested species to a measured one, if that is known.
    """

    calibration: Calibration
    skill: float
    shared: float
    validated: bool
    farthest: float | None = None

    @classmethod
    def of(cls, cells: pd.DataFrame, case: str) -> Self:
        """From held-out cells with their ``individual``, species ``code`` and ``weight``."""
        own = cells[cells["case"] == case]
        validated = own["individual"].nunique() >= FEWEST_ERRORS
        cells = like(cells, case)
        centres = cells.get("alone", cells["predicted"]).fillna(cells["predicted"])
        errors = ((cells["observed"] - centres) / cells["spread"]).to_numpy()
        # Where every copy repeats its individual's value, an interval still has some width.
        least = 1e-3 * cells["observed"].std(ddof=0) * (case == MEASURED_INDIVIDUAL)
        errors = np.copysign(np.abs(errors).clip(least), errors)
        weights, codes = cells["weight"].to_numpy(), pd.factorize(cells["code"])[0]
        by_species = case in (UNMEASURED_SPECIES, OFF_TREE) and validated
        # Kish's effective number, of species or of individuals.
        likeness = cells["likeness"].groupby(cells["code" if by_species else "individual"]).mean()
        independent = round(likeness.sum() ** 2 / (likeness @ likeness))
        own_error, naive = (
            weights @ (cells[c] - cells["observed"]) ** 2 for c in ("predicted", "baseline")
        )
        farthest = cells["distance"].max() if case == UNMEASURED_SPECIES else np.nan
        return cls(
            Calibration.from_errors(errors, independent, weights),
            float(1 - own_error / naive) if naive > 0 else 0.0,
            _intraclass_correlation(errors, codes),
            bool(validated),
            float(farthest) if np.isfinite(farthest) else None,
        )

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "calibration": Calibration(**saved["calibration"])})


#: By trait, and then by kind of gap.
Calibrations = Mapping[str, Mapping[str, GapCalibration]]


def calibrate(cells: pd.DataFrame) -> dict[str, GapCalibration]:
    """For each kind of gap, from one trait's held-out cells as `weighted_like_gaps` gives them."""
    return {case: GapCalibration.of(cells, case) for case in CASES}


def expected_error(cells: pd.DataFrame, spreads: Floats, kind: Kind) -> dict[str, float]:
    """Held-out errors, rescaled to the model's ``spreads`` at the real gaps, if there are any.

    Returns:
        ``expected_rmse`` on the modelling scale; ``r2``; ``skill``, against the training mean; and
        ``typical_error``, the mean absolute error in the trait's units or, on the log scale, as a
        proportion.
    """

    def mean(values: Any) -> float:
        return float(np.average(values, weights=cells["weight"]))

    observed = cells["observed"].to_numpy()
    errors = cells["predicted"].to_numpy() - observed
    # The model's spread does not know how far a composition's total settles a gap.
    if len(spreads) and not offers(kind, "reconcile"):
        errors = errors * (np.mean(spreads**2) / mean(cells["spread"] ** 2)) ** 0.5
    variance, naive = (mean((observed - c) ** 2) for c in (mean(observed), cells["baseline"]))
    r2, skill = (1 - mean(errors**2) / v if v > 0 else np.nan for v in (variance, naive))
    if kind.scale == "log":
        typical = np.expm1(min(mean(np.abs(errors)), 50))
    elif kind.scale == "raw":
        typical = mean(np.abs(errors))
    else:
        typical = mean(np.abs(kind.decode(observed + errors) - kind.decode(observed)))
    rmse = mean(errors**2) ** 0.5
    return {"expected_rmse": rmse, "r2": r2, "skill": skill, "typical_error": typical}


def like(cells: pd.DataFrame, case: str) -> pd.DataFrame:
    """The held-out cells that stand for a kind of gap: its own or, if too few, the most alike."""
    kinds, individuals = cells["case"].to_numpy(), cells["individual"].to_numpy()
    own, others = kinds == case, kinds != MEASURED_INDIVIDUAL
    if case in (UNMEASURED_SPECIES, OFF_TREE) and len(set(cells["code"][own])) < _ENOUGH_ALONE:
        own = np.isin(kinds, [UNMEASURED_SPECIES, OFF_TREE])
    if len(set(individuals[own])) >= FEWEST_ERRORS:
        return cells[own]
    # No model's spread applies to another trial of a measured individual.
    return cells[others].assign(spread=1.0) if case == MEASURED_INDIVIDUAL else cells[others]


def held_out_copies(copies: Copies, trait: str) -> pd.DataFrame:
    """Each measured copy, predicted from the others of its individual as a gap would be."""
    values, individuals = copies.table[trait].to_numpy(), copies.individuals
    counts = copies.counts(trait)[individuals]
    means = copies.merged[trait].to_numpy()[individuals]
    residuals = values - means - copies.offsets(trait, copies.slopes(trait))
    # A row that was merely entered twice says nothing about another trial.
    varies = np.bincount(individuals, np.abs(np.nan_to_num(values - means)) > 1e-12) > 0
    kept = (
        ~np.isnan(values)
        & (counts > 1)
        & (varies.any() | (len(set(individuals[counts > 1])) > _ENOUGH_ALONE))
    )
    inflation = counts[kept] / (counts[kept] - 1)
    return pd.DataFrame(
        {
            "trait": trait,
            "case": MEASURED_INDIVIDUAL,
            "individual": individuals[kept],
            "observed": values[kept],
            "predicted": values[kept] - inflation * residuals[kept],
            "spread": inflation**0.5,
            "baseline": np.nanmean(means),
            "weight": 1 / counts[kept],
        }
    )


def _intraclass_correlation(errors: Floats, species: Ints) -> float:
    """The mean product of two errors in one species, over the mean squared error."""
    counts, squares = np.bincount(species), errors @ errors
    pairs, products = counts @ (counts - 1), np.sum(np.bincount(species, errors) ** 2) - squares
    shared = products / pairs / (squares / len(errors)) if pairs and squares else 0.0
    return float(np.clip(shared, 0, 1))
