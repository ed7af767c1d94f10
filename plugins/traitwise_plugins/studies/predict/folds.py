"""Validation that is as far from the nearest measurement as the real gaps are."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Context, Floats, phylo
from traitwise_methods.learning import in_unmeasured_species
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.schemes import Scheme, split
from traitwise_plugins.evaluation.task import UNMEASURED_SPECIES, Task
from traitwise_plugins.evaluation.validation import HeldOut
from traitwise_plugins.studies.predict.calibration import held_out_copies

#: A trait with fewer measured species than this cannot spare a fifth of them, and gets ten folds.
_FEW_SPECIES = 30
#: On a large table, folds stop once every trait has had so many species, or rows, tested.
_LARGE_TABLE, _ENOUGH = 1000, {"species": 300, "random": 1000}
#: With this many species, three folds of clades are enough, and reach farther than five.
_MANY_SPECIES = 60
#: Clades are held out too if this share of the gaps are farther than nine in ten tested species.
_MANY_FAR = 0.35
#: Distances are compared only given this many tested species, and this many with gaps.
_FEWEST_TESTED, _FEWEST_GAPS = 20, 5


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
    if schemes and (far := [t for t in task.targets if _are_far(task, t, schemes[0].folds)]):
        schemes.append(scheme("clade", far))
    return [*schemes, scheme("random", task.targets)] if sizes.max() > 1 else schemes


def weighted_cells(task: Task, trait: str, held_out: Sequence[HeldOut]) -> pd.DataFrame:
    """The model's held-out cells of a trait, weighted to the mix of distances of its real gaps."""
    frames = []
    for each in held_out:
        distances = np.full(len(each.rows), np.nan)
        if (each.cases == UNMEASURED_SPECIES).any():
            for number in np.unique(each.folds).tolist():
                own, fold = each.folds == number, each.scheme.folds[number]
                distances[own] = _distances(task, trait, fold.training)[each.rows[own]]
        frames.append(each.frame(0, "").assign(individual=each.rows, distance=distances))
    if task.copies.repeated and not task.kinds[trait].states:
        frames.append(held_out_copies(task.copies, trait))
    cells = pd.concat(frames, ignore_index=True).assign(likeness=1.0)
    cells["code"] = task.species[cells["individual"]]
    far = (cells["case"] == UNMEASURED_SPECIES) & cells["distance"].notna()
    real = _of_gaps(task, trait)
    if cells["code"][far].nunique() >= _FEWEST_TESTED and len(real) >= _FEWEST_GAPS:
        cells.loc[far, "likeness"] = _likeness(cells["distance"][far], cells["code"][far], real)
    return cells.assign(weight=cells["weight"] * cells["likeness"])


def _likeness(tested: pd.Series, species: pd.Series, real: Floats) -> Floats:
    """Post-stratification by distance, in bins that each hold enough tested species."""
    bins = int(np.clip(species.nunique() // 12, 2, 6))
    edges = np.unique(np.quantile(tested, np.arange(1, bins) / bins).round(9))
    own, theirs = (np.digitize(np.round(values, 9), edges, right=True) for values in (tested, real))
    have, want = (np.bincount(b, minlength=len(edges) + 1) / len(b) for b in (own, theirs))
    # A chi-squared statistic shrinks the weights to 1 where the mixes differ only by chance.
    units = 1 / (1 / species.nunique() + 1 / len(real))
    surprise = units * np.sum((want - have) ** 2 / ((want + have) / 2).clip(1e-9))
    trust = 0.98 * max(1 - 2 * bins / max(surprise, 1e-9), 0)
    return np.asarray(1 + trust * (want[own] / have[own] - 1))


def _are_far(task: Task, trait: str, folds: Sequence[Fold]) -> bool:
    real, measured = _of_gaps(task, trait), task.measured[trait] & (task.tips >= 0)
    if len(real) < _FEWEST_GAPS or len(set(task.species[measured])) < _FEWEST_TESTED:
        return False
    tested = [_distances(task, trait, f.training)[f.tested[measured[f.tested]]] for f in folds]
    usual = np.quantile(np.concatenate(tested), 0.9, method="higher")
    return bool(np.mean(real > usual * (1 + 1e-6)) > _MANY_FAR)


def _of_gaps(task: Task, trait: str) -> Floats:
    """The distance of each unmeasured species on the tree."""
    gaps = in_unmeasured_species(task.measured[trait], task.species) & ~task.off_tree
    rows = np.flatnonzero(gaps)[np.unique(task.species[gaps], return_index=True)[1]]
    distances = _distances(task, trait, task.measured[trait])[rows]
    return distances[np.isfinite(distances)]


def _distances(task: Task, trait: str, training: Bools) -> Floats:
    """Each row's distance from the nearest species that has the trait in training; else NaN."""
    marked = task.tips[task.measured[trait] & training & (task.tips >= 0)]
    if task.tree is None or not len(marked):
        return np.full(len(task.data), np.nan)
    return np.where(task.tips >= 0, phylo.nearest_marked(task.tree, marked)[task.tips], np.nan)
