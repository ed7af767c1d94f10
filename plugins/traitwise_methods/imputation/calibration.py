"""What validation says about one kind of gap in one trait."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, offers
from traitwise.contracts import Kind
from traitwise_methods.groups import group_means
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
    def of(cls, every: Mapping[str, np.ndarray], case: str) -> Self:
        """From held-out cells' columns, with ``individual``, species ``code`` and ``weight``."""
        validated = len(set(every["individual"][every["case"] == case])) >= FEWEST_ERRORS
        chosen, has_spread = _like(every, case)
        cells = {name: column[chosen] for name, column in every.items()}
        observed, predicted, weights = cells["observed"], cells["predicted"], cells["weight"]
        alone = cells.get("alone", predicted)
        errors = observed - np.where(np.isnan(alone), predicted, alone)
        errors = errors / cells["spread"] if has_spread else errors
        if case == MEASURED_INDIVIDUAL:
            # Where every copy repeats its individual's value, an interval still has some width.
            errors = np.copysign(np.abs(errors).clip(1e-3 * observed.std()), errors)
        by_species = case in (UNMEASURED_SPECIES, OFF_TREE) and validated
        units = pd.factorize(cells["code" if by_species else "individual"])[0]
        # Kish's effective number, of species or of individuals.
        likeness = group_means(cells["likeness"], units)
        independent = round(likeness.sum() ** 2 / (likeness @ likeness))
        own_error = weights @ (predicted - observed) ** 2
        naive_error = weights @ (cells["baseline"] - observed) ** 2
        farthest = np.fmax.reduce(cells["distance"]) if case == UNMEASURED_SPECIES else np.nan
        return cls(
            Calibration.from_errors(errors, independent, weights),
            float(1 - own_error / naive_error) if naive_error > 0 else 0.0,
            _intraclass_correlation(errors, pd.factorize(cells["code"])[0]),
            validated,
            float(farthest) if np.isfinite(farthest) else None,
        )

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "calibration": Calibration(**saved["calibration"])})


#: By trait, and then by kind of gap.
Calibrations = Mapping[str, Mapping[str, GapCalibration]]


def calibrate(cells: pd.DataFrame) -> dict[str, GapCalibration]:
    """For each kind of gap, from one trait's held-out cells as `weighted_like_gaps` gives them."""
    columns = {name: column.to_numpy() for name, column in cells.items()}
    return {case: GapCalibration.of(columns, case) for case in CASES}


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
    chosen, has_spread = _like(cells, case)
    return cells[chosen] if has_spread else cells[chosen].assign(spread=1.0)


def _like(cells: Mapping[str, Any], case: str) -> tuple[Bools, bool]:
    """Which cells those are, and whether the model's spread applies to that kind of gap."""
    cases, individuals, species = (np.asarray(cells[c]) for c in ("case", "individual", "code"))
    own = cases == case
    if case in (UNMEASURED_SPECIES, OFF_TREE) and len(set(species[own])) < _ENOUGH_ALONE:
        own = np.isin(cases, [UNMEASURED_SPECIES, OFF_TREE])
    if len(set(individuals[own])) >= FEWEST_ERRORS:
        return own, True
    return cases != MEASURED_INDIVIDUAL, case != MEASURED_INDIVIDUAL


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
