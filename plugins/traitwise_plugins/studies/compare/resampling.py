"""How far a difference in R² could be luck: resampling the species or clades that were tested."""

import attrs
import numpy as np
from scipy.special import stdtrit

from traitwise import Floats, Ints
from traitwise_plugins.splitters.clade import CladeFolds
from traitwise_plugins.studies.compare.trials import Trial

RESAMPLES = 500
_FEWEST_SPECIES = 5
#: A splitter with more test sets than this has made them finer than clades.
_MOST_CLADES = 50


@attrs.frozen(eq=False)
class Resamples:
    """The scores of a trial's models under the same resamples of its units.

    Attributes:
        r2: Resamples by models; `rmse` likewise.
        factor: Turns a standard deviation over resamples into half a 95% interval.
    """

    unit: str
    units: int
    r2: Floats
    rmse: Floats
    factor: float

    def interval(self, estimate: float, resampled: Floats) -> tuple[float, float]:
        """The 95% interval about an estimate."""
        reach = self.factor * float(resampled.std())
        return estimate - reach, estimate + reach


def resample(trial: Trial, seed: int) -> Resamples:
    """Draw units with replacement, keeping all of a unit's predictions together."""
    unit, labels = _units(trial)
    codes = np.unique(labels, return_inverse=True)[1]
    centred = trial.observed - trial.observed.mean()
    terms = np.ones(len(codes)), centred, centred**2, *(trial.predicted - trial.observed) ** 2
    sums = np.column_stack([np.bincount(codes, term) for term in terms])
    rng, units = np.random.default_rng(seed), len(sums)
    draws = (rng.integers(units, size=units) for _ in range(RESAMPLES))
    totals = np.array([np.bincount(draw, minlength=units) @ sums for draw in draws])
    count, total, squares, errors = *totals.T[:3, :, None], totals[:, 3:]
    # R² is taken to first order, since a resample of one narrow clade would send it to -inf.
    variance = float(centred.var()) or np.nan
    unexplained = sums[:, 3:].sum(axis=0) / len(codes) / variance
    variances = squares / count - (total / count) ** 2
    r2 = 1 - unexplained - (errors / count - unexplained * variances) / variance
    # Few units, or very unequal ones, understate the spread; Student's t makes up for it.
    effective = sums[:, 0].sum() ** 2 / np.sum(sums[:, 0] ** 2)
    freedom = max(effective - 1, 1) if units > 1 else np.nan
    factor = stdtrit(freedom, 0.975) * np.sqrt(1 + 1 / freedom)
    return Resamples(unit, units, r2, np.sqrt(errors / count), float(factor))


def _units(trial: Trial) -> tuple[str, Ints]:
    case = trial.plan.case
    if trial.plan.splitter.holds_out == "clades":
        if len(trial.plan.splits) <= _MOST_CLADES or case.tree is None:
            return "clades", trial.folds
        clades = np.empty(len(case.rows), dtype=np.int64)
        for clade, (_, rows) in enumerate(CladeFolds(20, case.tree).split(case.known)):
            clades[rows] = clade
        return "clades", clades[trial.rows]
    enough = case.species.max() + 1 >= _FEWEST_SPECIES or trial.plan.splitter.holds_out != "rows"
    return (
        ("species", case.species[trial.rows])
        if case.has_species and enough
        else ("rows", trial.rows)
    )
