"""Joint draws of the gaps."""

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
from traitwise_plugins.studies.predict.possible import reconciled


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
    fitted.fit(calibrator.training, calibrator.copies.merged_errors)
    completion = fitted.complete(None, calibrator.targets)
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
