"""How far a difference in R² could be luck: resampling the species or clades that were tested."""

import attrs
import numpy as np
from scipy.special import stdtrit

from traitwise import Floats, Ints
from traitwise_plugins.evaluation.validation import HeldOut
from traitwise_plugins.splitters.clade import CladeFolds

RESAMPLES = 500
_FEWEST_SPECIES = 5
#: A splitter with more test sets than this has made them finer than clades.
_MOST_CLADES = 50


@attrs.frozen(eq=False)
class Resamples:
    """The scores of the pipelines that worked under the same resamples of its units.

    Attributes:
        r2: By pipeline, its score in each resample; `rmse` likewise.
        factor: Turns a standard deviation over resamples into half a 95% interval.
    """

    unit: str
    units: int
    r2: dict[int, Floats]
    rmse: dict[int, Floats]
    factor: float

    def interval(self, estimate: float, resampled: Floats) -> tuple[float, float]:
        """The 95% interval about an estimate."""
        reach = self.factor * float(resampled.std())
        return estimate - reach, estimate + reach


def resample(held_out: HeldOut, seed: int) -> Resamples:
    """Draw units with replacement, keeping all of a unit's predictions together."""
    unit, labels = units_of(held_out)
    codes = np.unique(labels, return_inverse=True)[1]
    observed = held_out.observed
    squared = [(answer["predicted"] - observed) ** 2 for answer in held_out.answers.values()]
    centred = observed - np.average(observed, weights=held_out.weights)
    terms = np.ones(len(codes)), centred, centred**2, *squared
    sums = np.column_stack([np.bincount(codes, term * held_out.weights) for term in terms])
    rng, units = np.random.default_rng(seed), len(sums)
    draws = (rng.integers(units, size=units) for _ in range(RESAMPLES))
    totals = np.array([np.bincount(draw, minlength=units) @ sums for draw in draws])
    count, total, squares, errors = *totals.T[:3, :, None], totals[:, 3:]
    # R² is taken to first order, since a resample of one narrow clade would send it to -inf.
    variance = float(sums[:, 2].sum() / sums[:, 0].sum()) or np.nan
    unexplained = sums[:, 3:].sum(axis=0) / sums[:, 0].sum() / variance
    variances = squares / count - (total / count) ** 2
    r2 = 1 - unexplained - (errors / count - unexplained * variances) / variance
    # Few units, or very unequal ones, understate the spread; Student's t makes up for it.
    effective = sums[:, 0].sum() ** 2 / np.sum(sums[:, 0] ** 2)
    freedom = max(effective - 1, 1) if units > 1 else np.nan
    factor = stdtrit(freedom, 0.975) * np.sqrt(1 + 1 / freedom)
    by_r2, by_rmse = (
        dict(zip(held_out.answers, v.T, strict=True)) for v in (r2, np.sqrt(errors / count))
    )
    return Resamples(unit, units, by_r2, by_rmse, float(factor))


def units_of(held_out: HeldOut) -> tuple[str, Ints]:
    """What is independent among held-out cells, and each cell's."""
    task, scheme, rows = held_out.task, held_out.scheme, held_out.rows
    if scheme.holds_out == "clades":
        if len(scheme.folds) <= _MOST_CLADES or task.tree is None:
            return "clades", held_out.folds
        clades = np.empty(len(rows), dtype=np.int64)
        for clade, (_, tested) in enumerate(CladeFolds(20, task.tree).split(task.data.iloc[rows])):
            clades[tested] = clade
        return "clades", clades
    species = task.species[task.measured[held_out.target]]
    enough = len(np.unique(species)) >= _FEWEST_SPECIES or scheme.holds_out != "rows"
    return ("species", task.species[rows]) if task.has_species and enough else ("rows", rows)
