"""Bins of geological time."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise

import pandas as pd

from traitwise import InputError, find_name

RANKS = ("periods", "epochs", "stages")


def time_bins(bins: str | Sequence[float]) -> pd.DataFrame:
    """Named spans of time, in millions of years before the present.

    Args:
        bins: ``"periods"``, ``"epochs"`` or ``"stages"`` of the International Chronostratigraphic
            Chart (Cohen et al. 2013, version 2024/12); or the ages that bound bins of your own.

    Returns:
        The columns ``bin``, ``age_start`` and ``age_end``, the oldest bin first.

    Examples:
        >>> time_bins("periods").set_index("bin").loc["Cretaceous"].tolist()
        [143.1, 66.0]
        >>> time_bins([0, 10, 25]).bin.tolist()
        ['25 to 10', '10 to 0']
    """
    if isinstance(bins, str):
        with files(__package__).joinpath("timescale.csv").open(encoding="utf-8") as file:
            chart = pd.read_csv(file, index_col="rank").loc[find_name(bins, RANKS, "kind of bin")]
        chart["age_end"] = chart.age_start.shift(fill_value=0)
        return chart[::-1].reset_index(drop=True)
    if len(ages := sorted(set(bins), reverse=True)) < 2:
        raise InputError("Bins need two ages or more, such as 66,34,23,0.", option="bins")
    rows = [(f"{start:g} to {end:g}", start, end) for start, end in pairwise(ages)]
    return pd.DataFrame(rows, columns=["bin", "age_start", "age_end"])
