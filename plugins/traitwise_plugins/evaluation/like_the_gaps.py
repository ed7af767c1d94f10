"""Validation that is as far from the nearest measurement as the real gaps are."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, listing
from traitwise_methods.imputation import weighted_like_gaps
from traitwise_methods.imputation.calibration import held_out_copies
from traitwise_methods.imputation.likeness import gaps_are_farther
from traitwise_methods.imputation.training import UNMEASURED_SPECIES
from traitwise_plugins.evaluation.schemes import Scheme, split
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut

#: A trait with fewer measured species than this cannot spare a fifth of them, and gets ten folds.
_FEW_SPECIES = 30
#: On a large table, folds stop once every trait has had so many species, or rows, tested.
_LARGE_TABLE, _ENOUGH = 1000, {"species": 300, "random": 1000}
#: With this many species, three folds of clades are enough, and reach farther than five.
_MANY_SPECIES = 60


def like_the_gaps(task: Task, context: Context) -> list[Scheme]:
    """Rows for gaps in measured species; whole species, and clades if need be, for the others."""
    sizes = np.bincount(task.species[np.any(list(task.measured.values()), axis=0)])

    def scheme(name: str, targets: Sequence[str]) -> Scheme:
        by_rows = name == "random"
        units = np.arange(len(task.data)) if by_rows else task.species
        fewest = min(len(np.unique(units[task.measured[target]])) for target in targets)
        count = 10 if fewest < _FEW_SPECIES else 5
        count = needed = 3 if name == "clade" and fewest >= _MANY_SPECIES else count
        if len(task.data) > _LARGE_TABLE and name in _ENOUGH:
            needed = math.ceil(count * _ENOUGH[name] / fewest)
        splitter = context.build("splitter", f"{name}(folds={count})", tree=task.tree)
        whole = split(task, name, splitter, targets)
        return attrs.evolve(whole, folds=whole.folds[:needed], only_measured_species=by_rows)

    schemes = [scheme("species", task.targets)] if np.count_nonzero(sizes) > 1 else []
    folds = [(fold.training, fold.tested) for each in schemes for fold in each.folds]
    if folds and (far := [t for t in task.targets if gaps_are_farther(task, t, folds)]):
        schemes.append(scheme("clade", far))
    return [*schemes, scheme("random", task.targets)] if sizes.max() > 1 else schemes


def cells_like_the_gaps(
    task: Task, label: str, held_out: Sequence[HeldOut]
) -> dict[str, pd.DataFrame]:
    """By target, the first pipeline's held-out cells, weighted to resemble the real gaps.

    It is an `InputError` if that pipeline, named ``label``, failed or left a target unscored.
    """
    frames: dict[str, list[pd.DataFrame]] = {target: [] for target in task.targets}
    for each in held_out:
        if 0 in each.answers:
            cells = each.frame(0, label).assign(individual=each.rows, distance=_distances(each))
            frames[each.target].append(cells)
        elif each.scheme.error or len(each.rows):
            raise InputError(f"{label} failed under {each.scheme.label}: {each.errors[0]}")
    if unscored := sorted(target for target in frames if not frames[target]):
        raise InputError(
            f"No fold has {listing(unscored)} both to train on and to test; choose another "
            "--splitter, or other --targets."
        )
    for target, own in frames.items():
        if task.copies.repeated and not task.kinds[target].states:
            own.append(held_out_copies(task.copies, target))
    return {
        target: weighted_like_gaps(task, target, pd.concat(own, ignore_index=True))
        for target, own in frames.items()
    }


def _distances(held_out: HeldOut) -> Floats:
    """Each cell's distance from the nearest species that had its trait in training."""
    task, distances = held_out.task, np.full(len(held_out.rows), np.nan)
    if (held_out.cases == UNMEASURED_SPECIES).any():
        for number in np.unique(held_out.folds).tolist():
            own = held_out.folds == number
            sources = task.measured[held_out.target] & held_out.scheme.folds[number].training
            distances[own] = task.distances(sources, task.tips[held_out.rows[own]])
    return distances
