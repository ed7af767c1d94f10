"""Making held-out cells as far from the nearest measurement as the real gaps are."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.imputation.training import UNMEASURED_SPECIES, Training
from traitwise_methods.learning import in_unmeasured_species

#: Distances are compared only given this many tested species, and this many with gaps.
_FEWEST_TESTED, _FEWEST_GAPS = 20, 5
#: The gaps are far if this share of them are farther than nine in ten tested species.
_MANY_FAR = 0.35


def weighted_like_gaps(training: Training, trait: str, cells: pd.DataFrame) -> pd.DataFrame:
    """A trait's held-out cells, weighted to the mix of distances of its real gaps.

    ``cells`` has each one's ``individual``, ``case``, ``distance`` and ``weight``. It gains the
    species' ``code``, and the ``likeness`` by which the weight is multiplied.
    """
    cells = cells.assign(likeness=1.0, code=training.species[cells["individual"]])
    far = (cells["case"] == UNMEASURED_SPECIES) & cells["distance"].notna()
    real = _distances_of_gaps(training, trait)
    if cells["code"][far].nunique() >= _FEWEST_TESTED and len(real) >= _FEWEST_GAPS:
        cells.loc[far, "likeness"] = _likeness(cells["distance"][far], cells["code"][far], real)
    return cells.assign(weight=cells["weight"] * cells["likeness"])


def gaps_are_farther(training: Training, trait: str, folds: Iterable[tuple[Bools, Ints]]) -> bool:
    """Whether folds, as training and tested rows, fail to reach as far as many real gaps."""
    real, tips = _distances_of_gaps(training, trait), training.tips
    measured = training.measured[trait] & (tips >= 0)
    if len(real) < _FEWEST_GAPS or len(set(training.species[measured])) < _FEWEST_TESTED:
        return False
    tested = [
        training.distances(measured & kept, tips[rows[measured[rows]]]) for kept, rows in folds
    ]
    usual = np.quantile(np.concatenate(tested), 0.9, method="higher")
    return bool(np.mean(real > usual * (1 + 1e-6)) > _MANY_FAR)


def _distances_of_gaps(training: Training, trait: str) -> Floats:
    """The distance of each unmeasured species on the tree."""
    measured = training.measured[trait]
    gaps = in_unmeasured_species(measured, training.species) & ~training.off_tree
    rows = np.flatnonzero(gaps)[np.unique(training.species[gaps], return_index=True)[1]]
    distances = training.distances(measured, training.tips[rows])
    return distances[np.isfinite(distances)]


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
