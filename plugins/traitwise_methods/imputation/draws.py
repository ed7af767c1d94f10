"""Joint draws of the gaps."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise_methods.imputation.estimates import Calibrator
from traitwise_methods.imputation.possible import reconciled, rounded
from traitwise_methods.imputation.training import MEASURED_INDIVIDUAL, Completion, Training


def calibrated_draws(
    calibrator: Calibrator,
    completion: Completion,
    errors: Iterator[Floats] | None,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """Endless tables of the individuals' targets, on the modelling scale.

    The model's own ``errors`` say how they are correlated, or else they are shared within species
    as in validation. The held-out errors give their size and tails.
    """
    training = calibrator.training
    cases, species = training.cases, training.species
    kinds = [
        (rows, column, learnt)
        for column, trait in enumerate(training.targets)
        for case, learnt in calibrator.calibrations[trait].items()
        if case != MEASURED_INDIVIDUAL and len(rows := np.flatnonzero(cases[:, column] == case))
    ]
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


def drawn_table(
    calibrator: Calibrator, frame: pd.DataFrame, values: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """The input's table with one draw of the individuals in its gaps."""
    table, training = frame.copy(), calibrator.training
    copies = training.copies
    for column, trait in enumerate(training.targets):
        drawn = values[copies.individuals, column]
        if copies.repeated:
            drawn = (
                drawn + calibrator.offsets(copies, trait) + _among_copies(calibrator, trait, rng)
            )
        kind = training.kinds[trait]
        drawn = rounded(kind.possible(kind.decode(drawn)))
        table[trait] = np.where(frame[trait].isna(), drawn, frame[trait])
    return reconciled(training, frame, table)


def drawn_states(
    training: Training,
    frame: pd.DataFrame,
    drawers: Mapping[str, Callable[[pd.DataFrame], pd.Series]],
) -> pd.DataFrame:
    """The input's table with each categorical target drawn in turn, by `categories.draw_states`."""
    table, copies = frame.copy(), training.copies.table
    data = training.kinds.encode(table[copies.columns]).set_axis(copies.index)
    for target, draw in drawers.items():
        data[target] = draw(data.drop(columns=target)).to_numpy()
        kind = training.kinds[target]
        table[target] = kind.decode(pd.Index(kind.states).get_indexer(data[target]))
    return table


def _among_copies(calibrator: Calibrator, trait: str, rng: np.random.Generator) -> Floats:
    """The scatter of trials about the mean of their individual's measured ones, or else of all."""
    copies, learnt = calibrator.training.copies, calibrator.calibrations[trait][MEASURED_INDIVIDUAL]
    noise = learnt.calibration.error(rng.standard_normal(len(copies.rows))) * learnt.validated
    averaged = (
        copies.table[trait].notna().to_numpy() | (copies.counts(trait) == 0)[copies.individuals]
    )
    means = np.bincount(copies.individuals, noise * averaged) / np.bincount(
        copies.individuals, averaged
    )
    return noise - means[copies.individuals]
