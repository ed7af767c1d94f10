"""Joint draws of the gaps, and the species' means whose errors they give."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from traitwise import Floats, Tree
from traitwise_plugins.evaluation.completers import Completer, Completion
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.task import MEASURED_INDIVIDUAL, species_of
from traitwise_plugins.studies.predict.estimates import Calibrator, rounded
from traitwise_plugins.studies.predict.possible import reconciled, slope

#: Draws behind the standard errors, fewer as the table grows: each draw then averages more.
_MOST_DRAWS, _FEWEST_DRAWS, _CELLS_DRAWN = 200, 40, 2_000_000


def draw(
    calibrator: Calibrator, fitted: Completer, completion: Completion, rng: np.random.Generator
) -> Iterator[Floats]:
    """Endless tables of the individuals' targets, on the modelling scale.

    The model says how errors are correlated; the held-out errors give their size and tails.
    """
    data, targets = calibrator.training, calibrator.targets
    cases = calibrator.cases(data)
    kinds = [
        (rows, column, learnt)
        for column, trait in enumerate(targets)
        for case, learnt in calibrator.calibrations[trait].items()
        if case != MEASURED_INDIVIDUAL and len(rows := np.flatnonzero(cases[:, column] == case))
    ]
    species, errors = species_of(data), fitted.errors(targets, rng)
    while True:
        table, joint = completion.estimates.copy(), next(errors) if errors else None
        for rows, column, learnt in kinds:
            spreads = completion.spreads[rows, column]
            if joint is not None:
                scores = joint[rows, column] / spreads
            else:
                scores = learnt.shared**0.5 * rng.standard_normal(species.max() + 1)[species[rows]]
                scores += (1 - learnt.shared) ** 0.5 * rng.standard_normal(len(rows))
            table[rows, column] += learnt.calibration.error(scores) * spreads
        yield table


def proper_draws(
    calibrator: Calibrator, fitted: Completer, completion: Completion, count: int, seed: list[int]
) -> list[Floats]:
    """The model's own draws, whose parameters differ from one to the next, if it offers them."""
    rng = np.random.default_rng(seed)
    own = fitted.draws(calibrator.targets, rng) if count else None
    return list(islice(own or draw(calibrator, fitted, completion, rng), count))


def draw_on_tree(
    model: Pipeline, calibrator: Calibrator, seed: int, task: tuple[Tree, int, int]
) -> list[Floats]:
    """Refit on another tree and draw some tables."""
    given, count, number = task
    tree = Placement.of(calibrator.training.index, given, calibrator.placement.taxonomy).tree
    fitted = model.build(tree=tree, targets=calibrator.targets, random_state=seed)
    completion = fitted.fit(calibrator.training).complete(None, calibrator.targets)
    return proper_draws(calibrator, fitted, completion, count, [seed, number])


def drawn_table(
    calibrator: Calibrator, frame: pd.DataFrame, values: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """The input's table with one draw of the individuals in its gaps."""
    table, copies = frame.copy(), calibrator.copies
    for column, trait in enumerate(calibrator.targets):
        drawn = values[copies.individuals, column]
        if copies.repeated:
            drawn = (
                drawn + calibrator.offsets(copies, trait) + _among_copies(calibrator, trait, rng)
            )
        kind = calibrator.kinds[trait]
        drawn = rounded(kind.possible(kind.decode(drawn)))
        table[trait] = np.where(frame[trait].isna(), drawn, frame[trait])
    return reconciled(calibrator.kinds, frame, table)


def _among_copies(calibrator: Calibrator, trait: str, rng: np.random.Generator) -> Floats:
    """The scatter of trials about the mean of their individual's measured ones, or else of all."""
    copies, learnt = calibrator.copies, calibrator.calibrations[trait][MEASURED_INDIVIDUAL]
    noise = learnt.calibration.error(rng.standard_normal(len(copies.rows))) * learnt.validated
    averaged = (
        copies.table[trait].notna().to_numpy() | (copies.counts(trait) == 0)[copies.individuals]
    )
    means = np.bincount(copies.individuals, noise * averaged) / np.bincount(
        copies.individuals, averaged
    )
    return noise - means[copies.individuals]


def species_means(
    calibrator: Calibrator, completion: Completion, draws: Iterator[Floats]
) -> pd.DataFrame:
    """Each species' mean of its measured and predicted values, with a standard error.

    By Rubin's rules, the variance is that of a complete sample's mean, from the variance within
    species pooled over all of them, plus the variance of the mean from draw to draw.
    """
    data, targets = calibrator.training, calibrator.targets
    species, estimates = species_of(data), completion.estimates
    sizes, (_, first) = np.bincount(species), np.unique(species, return_index=True)
    measured = data[targets].notna().to_numpy()

    def means(table: Floats) -> Floats:
        return np.column_stack([np.bincount(species, column) / sizes for column in table.T])

    centres = means(estimates)
    count = int(np.clip(_CELLS_DRAWN // estimates.size, _FEWEST_DRAWS, _MOST_DRAWS))
    between = sum((means(table) - centres) ** 2 for table in islice(draws, count)) / count
    lines = []
    for column, trait in enumerate(targets):
        known = measured[:, column]
        counts = np.bincount(species[known], minlength=len(sizes))
        values = pd.Series(estimates[known, column])
        departures = values - values.groupby(species[known]).transform("mean")
        freedom = known.sum() - np.count_nonzero(counts)
        # Copies of a species' value are not replicates, and say nothing of its error.
        varies = (values != values.groupby(species[known]).transform("first")).any()
        within = departures @ departures / freedom if varies else 0.0
        errors = np.sqrt(within / sizes + np.asarray(between)[:, column])
        errors[(counts == sizes) & ~varies] = np.nan
        kind, logged = calibrator.kinds[trait], trait in calibrator.logged
        in_units = means(kind.decode(estimates[:, [column]]))[:, 0]
        slopes = 1 if kind.scale == "raw" else slope(kind, centres[:, column])
        lines.append(
            pd.DataFrame(
                {
                    "species": data.index[first] if data.index.name == "species" else "",
                    "trait": trait,
                    "mean": rounded(in_units),
                    "se": rounded(errors * (in_units if logged else slopes)),
                    "n_measured": counts,
                    "n_predicted": sizes - counts,
                    "mean_log": rounded(centres[:, column]) if logged else np.nan,
                    "se_log": rounded(errors) if logged else np.nan,
                }
            )
        )
    table = pd.concat(lines).sort_index(kind="stable")
    is_named = (table["species"] != "") | (data.index.name != "species")
    return table[is_named].reset_index(drop=True)
