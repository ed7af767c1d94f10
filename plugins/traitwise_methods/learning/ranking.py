"""Comparing models across data sets (Demšar 2006)."""

from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def mean_ranks(errors: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean rank, best first, from a table of errors with a column for each model.

    The index names each row's data set, which is the independent unit: its rows' ranks are averaged
    first, and the 95% interval is Student's across data sets. A gap is a failure, and ranks last.

    >>> errors = pd.DataFrame({"a": [1.0, 1.0, 3.0], "b": [2.0, None, 2.0]}, index=list("xyz"))
    >>> mean_ranks(errors).set_index("model")["mean_rank"].round(2).to_dict()
    {'a': 1.33, 'b': 1.67}
    """
    ranks = errors.fillna(np.inf).round(12).rank(axis=1).groupby(level=0).mean()
    rows = [(model, *np.clip(_mean_and_limits(ranks[model]), 1, ranks.shape[1])) for model in ranks]
    table = pd.DataFrame(rows, columns=["model", "mean_rank", "rank_lower", "rank_upper"])
    return table.sort_values("mean_rank", kind="stable", ignore_index=True)


def paired_ratios(errors: pd.DataFrame) -> pd.DataFrame:
    """For each pair of models, exp(mean log(error / other's error)) with its 95% interval.

    ``errors`` is as for `mean_ranks`. A pair is compared where both worked; ``tasks`` counts those
    data sets, and ``wins`` the ones on which ``model`` has less error than ``other``.

    >>> errors = pd.DataFrame({"a": [1.0, 2.0], "b": [2.0, 4.0]}, index=list("xy"))
    >>> paired_ratios(errors)[["model", "ratio", "wins"]].round(2).to_numpy().tolist()
    [['a', 0.5, 2], ['b', 2.0, 0]]
    """
    logs, rows = np.log(errors.clip(lower=1e-12)), []
    for model, other in permutations(errors, 2):
        by_task = (logs[model] - logs[other]).groupby(level=0).mean().dropna()
        ratio_and_limits = np.exp(_mean_and_limits(by_task))
        rows.append((model, other, *ratio_and_limits, len(by_task), (by_task < 0).sum()))
    return pd.DataFrame(
        rows, columns=["model", "other", "ratio", "lower", "upper", "tasks", "wins"]
    )


def _mean_and_limits(values: pd.Series) -> list[float]:
    mean, half_width = values.mean(), stdtrit(len(values) - 1, 0.975) * values.sem()
    return [mean, mean - half_width, mean + half_width]
