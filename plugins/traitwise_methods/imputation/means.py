"""Each species' mean of its measured and predicted values, with a standard error."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.groups import group_sums
from traitwise_methods.imputation.estimates import Calibrator
from traitwise_methods.imputation.possible import rounded, slope
from traitwise_methods.imputation.training import Completion

#: Draws behind the standard errors, fewer as the table grows: each draw then averages more.
_MOST_DRAWS, _FEWEST_DRAWS, _CELLS_DRAWN = 120, 40, 1_000_000


def species_means(
    calibrator: Calibrator, completion: Completion, draws: Iterator[Floats], noise: pd.Series
) -> pd.DataFrame:
    """A line for each species and target.

    By Rubin's rules, the variance is that of a complete sample's mean plus the variance of the
    mean from draw to draw. Rows are weighed by their precision. A trait with neither replicates
    nor known errors takes its ``noise`` for the error of a measurement.
    """
    training = calibrator.training
    data, targets, species, estimates = (
        training.data,
        training.targets,
        training.species,
        completion.estimates,
    )
    sizes, (_, first) = np.bincount(species), np.unique(species, return_index=True)
    measured, stated = data[targets].notna().to_numpy(), training.copies.merged_errors
    stated = pd.DataFrame(stated, data.index).reindex(columns=targets).where(measured) ** 2
    variances, sources = np.empty(measured.shape), []
    for column, trait in enumerate(targets):
        known = stated[trait].fillna(stated[trait].median()).fillna(0).to_numpy()
        within = _pooled_variance(estimates[:, column], species, measured[:, column])
        # Copies of a species' value are not replicates, so their mean is no surer than one.
        lone = noise.get(trait, 0.0) ** 2 * sizes[species]
        from_data = known + max(within - known[measured[:, column]].mean(), 0)
        variances[:, column] = from_data if from_data.all() else lone
        sources.append("table" if known.any() else "replicates" if within else "model")

    sums = partial(group_sums, groups=species)
    weights = 1 / np.where(variances > 0, variances, 1)
    weights /= sums(weights)[species]
    centres, counts = sums(weights * estimates), sums(measured).astype(np.int64)
    # Without replicates, a prediction's own error already holds that of a measurement.
    is_sampled = (counts > 0) | (np.array(sources) == "replicates")
    squares = sums(weights**2 * variances) * is_sampled
    if sizes.max() == 1:
        squares += _cell_variances(calibrator, completion)[first] * (counts == 0)
    else:
        count = int(np.clip(_CELLS_DRAWN // estimates.size, _FEWEST_DRAWS, _MOST_DRAWS))
        for table in islice(draws, count):
            squares += (sums(weights * table) - centres) ** 2 / count

    lines = []
    for column, trait in enumerate(targets):
        kind, logged = training.kinds[trait], training.scale(trait) == "log"
        in_units = sums(weights[:, [column]] * kind.decode(estimates[:, [column]]))[:, 0]
        errors = np.sqrt(squares[:, column])
        slopes = 1 if kind.scale == "raw" else slope(kind, centres[:, column])
        line = {
            "species": data.index[first] if training.has_species else "",
            "trait": trait,
            "mean": rounded(in_units),
            "se": rounded(errors * (in_units if logged else slopes)),
            "n_measured": counts[:, column],
            "n_predicted": sizes - counts[:, column],
            "mean_log": rounded(centres[:, column]) if logged else np.nan,
            "se_log": rounded(errors) if logged else np.nan,
            "se_from": np.where(counts[:, column], sources[column], "prediction"),
        }
        lines.append(pd.DataFrame(line))
    means = pd.concat(lines).sort_index(kind="stable")
    is_named = (means["species"] != "") | (not training.has_species)
    return means[is_named].reset_index(drop=True)


def _pooled_variance(values: Floats, species: Ints, measured: Bools) -> float:
    """The variance within species; exactly 0 if no species has two different values."""
    grouped = pd.Series(values[measured]).groupby(species[measured])
    if (grouped.max() == grouped.min()).all():
        return 0.0
    departures = values[measured] - grouped.transform("mean").to_numpy()
    return float(departures @ departures / (measured.sum() - grouped.ngroups))


def _cell_variances(calibrator: Calibrator, completion: Completion) -> Floats:
    """What the variance of each gap's draws would come to."""
    cases, variances = calibrator.training.cases, completion.spreads**2
    scores = np.linspace(-4, 4, 81)
    for column, trait in enumerate(calibrator.training.targets):
        for case, learnt in calibrator.calibrations[trait].items():
            squares = learnt.calibration.error(scores) ** 2
            mean = np.average(squares, weights=np.exp(-(scores**2) / 2))
            variances[cases[:, column] == case, column] *= mean
    return variances
