"""Hiding measured values as a table's real gaps do."""

import numpy as np

from traitwise import Bools, Ints


def in_unmeasured_species(measured: Bools, species: Ints) -> Bools:
    """Whether each row's species has no measurement at all, of one trait."""
    return np.logical_not(np.bincount(species, measured))[species]


def gap_lenders(
    measured: Bools, rng: np.random.Generator, species: Ints | None, whole_species: bool
) -> Ints:
    """For each row, a row that really lacks a trait; or itself, if none does.

    Given the species, the lenders are rows of species that do have the trait or, with
    ``whole_species``, each species borrows from one that has none.
    """
    if measured.all():
        return np.arange(len(measured))
    lenders = np.flatnonzero(~measured)
    if species is not None:
        alike = ~measured & (in_unmeasured_species(measured, species) == whole_species)
        lenders = np.flatnonzero(alike) if alike.any() else lenders
    if species is None or not whole_species:
        return rng.choice(lenders, len(measured))
    lenders = lenders[np.argsort(species[lenders], kind="stable")]
    lending = rng.choice(species[lenders], species.max() + 1)[species]
    first, stop = np.searchsorted(species[lenders], [lending, lending + 1])
    return np.asarray(lenders[rng.integers(first, stop)])


def borrow_gaps(
    measured: Bools,
    target: int,
    rng: np.random.Generator,
    species: Ints | None = None,
    whole_species: bool = False,
) -> Bools:
    """Which of the measured targets (rows by targets) may be shown while one is hidden.

    Each row takes its lender's pattern, so traits that go missing together are hidden together.
    """
    shown: Bools = (
        measured & measured[gap_lenders(measured[:, target], rng, species, whole_species)]
    )
    shown[:, target] = False
    return shown
