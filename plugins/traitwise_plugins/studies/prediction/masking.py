"""Hiding measured values as the table's real gaps do."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Bools, Ints


def revealed(
    data: pd.DataFrame, targets: Sequence[str], target: str, rng: np.random.Generator
) -> Bools:
    """Rows by targets: which targets each row may show while ``target`` is hidden in it.

    Each row borrows the pattern of a row that really lacks the target, so that traits which go
    missing together are hidden together. If the target has no gaps, the others all stay.
    """
    measured = data[list(targets)].notna().to_numpy()
    column = list(targets).index(target)
    donors = measured[~measured[:, column]]
    shown: Bools = measured & rng.choice(donors, len(data)) if len(donors) else measured.copy()
    shown[:, column] = False
    return shown


def query(data: pd.DataFrame, rows: Ints, targets: Sequence[str], shown: Bools) -> pd.DataFrame:
    """Some rows, with only the targets that `revealed` lets them show."""
    masked = data.iloc[rows].copy()
    masked[list(targets)] = np.where(shown[rows], masked[list(targets)], np.nan)
    return masked
