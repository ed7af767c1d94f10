"""Rubin's rules, over draws of a table's gaps and over a sample of trees."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats

#: Degrees of freedom that stand for a normal distribution.
_NORMAL = 1e9


@attrs.frozen(eq=False)
class Pooled:
    """Estimates that allow for the differences among several fits.

    Attributes:
        variances: The total variance of each estimate.
        covariance: Their whole covariance matrix, if the fits gave theirs.
        df: The degrees of freedom of each.
        gap_share: The share of each variance that comes from differences among draws.
        tree_share: The share that comes from differences among trees.
    """

    estimates: Floats
    variances: Floats
    covariance: Floats | None
    df: Floats
    gap_share: Floats
    tree_share: Floats

    def table(self, names: Sequence[str] | None = None, level: float = 0.95) -> pd.DataFrame:
        """``term`` if named, then ``estimate``, ``se``, ``lower``, ``upper`` and ``p_value``."""
        from scipy import special

        errors = np.sqrt(self.variances)
        half_width = special.stdtrit(self.df, (1 + level) / 2) * errors
        with np.errstate(all="ignore"):
            p_values = 2 * special.stdtr(self.df, -np.abs(self.estimates) / errors)
        columns = {
            "estimate": self.estimates,
            "se": errors,
            "lower": self.estimates - half_width,
            "upper": self.estimates + half_width,
            "p_value": p_values,
            "df": np.where(self.df > _NORMAL / 2, np.inf, self.df),
            "gap_share": self.gap_share,
            "tree_share": self.tree_share,
        }
        return pd.DataFrame(columns if names is None else {"term": names} | columns)

    def test(self, tested: Sequence[int], absent: Sequence[int] = ()) -> tuple[float, float]:
        """Wald's F and P for some estimates all being zero, in a model without ``absent``."""
        from scipy import special

        if self.covariance is None:
            raise ValueError("A joint test needs the fits' covariance matrices.")

        def squares(places: list[int]) -> float:
            values, block = self.estimates[places], covariance[np.ix_(places, places)]
            return float(values @ np.linalg.solve(block, values))

        covariance = self.covariance
        ratio = max(squares([*tested, *absent]) - squares([*absent]), 0) / len(tested)
        return ratio, float(special.fdtrc(len(tested), self.df[list(tested)].mean(), ratio))


def pool(
    estimates: ArrayLike,
    covariances: ArrayLike,
    df: ArrayLike = np.inf,
    trees: ArrayLike | None = None,
) -> Pooled:
    """Combine m fits, each to one draw of the gaps on one tree.

    The estimate is the fits' mean, and its variance is ``U + (1 + 1/m) B``, with U their mean
    variance and B the variance among them (Rubin 1987). Degrees of freedom follow Barnard and
    Rubin (1999), but are those of the single fits if all agree. One fit is returned as it is.

    Args:
        estimates: Fits × quantities; NaN, here and in its variance, where a fit lacks one.
        covariances: Fits × quantities × quantities or, for variances alone, fits × quantities.
        df: The degrees of freedom of one fit, or of each of its quantities.
        trees: A number for each fit's tree; without it, all are draws on one tree.

    >>> pooled = pool([[1.0], [2.0], [3.0]], [[1.0], [1.0], [1.0]])
    >>> pooled.estimates, pooled.variances.round(3), pooled.gap_share.round(3)
    (array([2.]), array([2.333]), array([0.571]))
    """
    values = np.asarray(estimates, dtype=np.float64)
    within = np.nanmean(np.asarray(covariances, dtype=np.float64), axis=0)
    mean, count = np.nanmean(values, axis=0), (~np.isnan(values)).sum(axis=0)
    inflation, freedom = 1 + 1 / count, (count - 1).clip(1)
    departures = np.nan_to_num(values - mean) * np.sqrt(inflation / freedom)
    between = np.square(departures).sum(axis=0)
    covariance = within + departures.T @ departures if within.ndim == 2 else None
    variances = within + between if covariance is None else np.diag(covariance)

    gaps = between
    if trees is not None:
        by_tree = pd.DataFrame(values).groupby(np.asarray(trees))
        squares = np.nansum(np.square(values - by_tree.transform("mean").to_numpy()), axis=0)
        gaps = np.minimum(inflation * squares / max(len(values) - len(by_tree), 1), between)
    share, gap_share = np.array([between, gaps]) / np.where(variances > 0, variances, 1)
    observed = np.minimum(df, _NORMAL) * (1 - share).clip(1e-9)
    pooled_df = (1 / (share**2 / freedom + 1 / observed)).clip(1)
    return Pooled(mean, variances, covariance, pooled_df, gap_share, share - gap_share)
