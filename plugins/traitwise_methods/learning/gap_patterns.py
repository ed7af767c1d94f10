"""Hiding measured values as a table's real gaps do."""

import numpy as np

from traitwise import Bools, Ints


def in_unmeasured_species(measured: Bools, species: Ints) -> Bools:
    """Whether each row's species has no measurement at all, of one trait."""
    return np.logical_not(np.bincount(species, measured))[species]


def borrow_gaps(
    measured: Bools,
    target: int,
    rng: np.random.Generator,
    species: Ints | None = None,
    whole_species: bool = False,
) -> Bools:
    """Which of the measured targets (rows by targets) may be shown while one is hidden.

    Each row borrows the pattern of a row that really lacks the target, so that traits which go
    missing together are hidden together. Given the species, the lenders are rows of species that do
    have the target or, with ``whole_species``, each species borrows from one that has none. If the
    target has no gaps, the others all stay.
    """
    lacking = ~measured[:, target]
    lenders = np.flatnonzero(lacking)
    if species is not None:
        alike = lacking & (in_unmeasured_species(~lacking, species) == whole_species)
        lenders = np.flatnonzero(alike) if alike.any() else lenders
    shown = measured.copy()
    shown[:, target] = False
    if not len(lenders):
        return shown
    if species is None or not whole_species:
        chosen = rng.choice(lenders, len(measured))
    else:
        lenders = lenders[np.argsort(species[lenders], kind="stable")]
        lending = rng.choice(species[lenders], species.max() + 1)[species]
        first, stop = np.searchsorted(species[lenders], [lending, lending + 1])
        chosen = lenders[rng.integers(first, stop)]
    shown &= measured[chosen]
    return shown
