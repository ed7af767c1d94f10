"""The rows that a fold's model is asked to complete."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Bools, Ints, species_codes
from traitwise_methods.learning import borrow_gaps


def revealed(
    data: pd.DataFrame,
    targets: Sequence[str],
    target: str,
    rng: np.random.Generator,
    whole_species: bool = False,
) -> Bools:
    """Rows by targets: which targets each row may show while ``target`` is hidden in it."""
    measured, coded = data[list(targets)].notna().to_numpy(), species_codes(data)
    species = None if coded is None else coded[0]
    return borrow_gaps(measured, list(targets).index(target), rng, species, whole_species)


def query(data: pd.DataFrame, rows: Ints, targets: Sequence[str], shown: Bools) -> pd.DataFrame:
    """Some rows, with only the targets that `revealed` lets them show."""
    masked = data.iloc[rows].copy()
    masked[list(targets)] = np.where(shown[rows], masked[list(targets)], np.nan)
    return masked
