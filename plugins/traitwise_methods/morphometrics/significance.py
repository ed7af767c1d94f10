"""From a null distribution to a P-value and an effect size."""

import math
from functools import cached_property
from statistics import NormalDist

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, Ints
from traitwise_methods import comparative
from traitwise_methods.search import maximise

#: Resamples this near the observed value, relative to it, tie with it.
_TIE = 1e-8


@attrs.frozen(eq=False)
class NullDistribution:
    """A statistic's observed value followed by its resampled values, and which tail counts.

    Attributes:
        values: The observed value, then each resample's.
        lower_tail: Whether small values are the extreme ones.
        covariances: A second measure of the same resamples, if P is to rest on both.

    Examples:
        >>> null = NullDistribution(np.array([9.0, 1, 2, 3, 4, 5, 6, 7, 8, 10]))
        >>> null.statistic, null.p_value
        (9.0, 0.2)
    """

    values: Floats
    lower_tail: bool = False
    covariances: Floats | None = None

    @classmethod
    def of(cls, rows: Floats, lower_tail: bool) -> "NullDistribution":
        """From a row of values, or from that and a row of covariances."""
        values, *covariances = np.atleast_2d(rows)
        return cls(values, lower_tail, *covariances)

    @property
    def statistic(self) -> float:
        """The observed value."""
        return float(self.values[0])

    @property
    def p_value(self) -> float:
        """The share of all the resamples, the observed one included, that are at least as extreme.

        With two measures each goes by its better rank, and then its other, so P allows for both.
        """
        ranks = _ranks(-self.values if self.lower_tail else self.values)
        if self.covariances is not None:
            better, worse = np.sort([ranks, _ranks(self.covariances)], axis=0)
            ranks = better * (len(ranks) + 1) + worse
        return float(np.mean(ranks <= ranks[0]))

    @property
    def effect_size(self) -> float:
        """The observed value's standard score, after a Box-Cox transform fitted without it."""
        deviation, spread = self._deviation
        return deviation / spread

    def figures(self) -> dict[str, float]:
        """What every test reports."""
        return {name: getattr(self, name) for name in ("statistic", "p_value", "effect_size")}

    def versus(self, other: "NullDistribution") -> tuple[float, float]:
        """The standard score of the difference from another test's, and its two-sided P."""
        (own, own_spread), (theirs, their_spread) = self._deviation, other._deviation
        score = (own - theirs) / math.hypot(own_spread, their_spread)
        return score, math.erfc(abs(score) / math.sqrt(2))

    @cached_property
    def _deviation(self) -> tuple[float, float]:
        values = self.values
        if np.ptp(values) <= _TIE * abs(self.statistic):
            return 0.0, 1.0
        logs = np.log(values if values.min() > 0 else values - values.min() + 1e-4)
        # With the geometric mean at 1, the likelihood of a power depends on the variance alone.
        null = logs[1:] - logs[1:].mean()
        power = maximise(lambda p: -math.log(_box_cox(null, p).var() + 1e-300), -5, 5, rounds=5)
        transformed = _box_cox(logs, power)
        return float(transformed[0] - transformed.mean()), float(transformed.std())


def pooled_p_values(p_values: ArrayLike, permutations: int = 499) -> Floats:
    """One-sided P-values, trees × tests, pooled over the trees.

    Each becomes a normal score of variance 1, and `comparative.pool` widens that by the variance
    among the trees (Licht 2010). A P of 1 counts as half a resample short of that.

    Examples:
        >>> pooled_p_values([[0.01, 0.001], [0.01, 0.3], [0.01, 0.04]]).round(2)
        array([0.01, 0.16])
    """
    normal = NormalDist()
    scores = np.vectorize(normal.inv_cdf)(np.minimum(p_values, 1 - 0.5 / (permutations + 1)))
    pooled = comparative.pool(scores, np.ones_like(scores))
    return np.asarray(np.vectorize(normal.cdf)(pooled.estimates / np.sqrt(pooled.variances)))


def _ranks(values: Floats) -> Ints:
    """For each value, how many are at least as large."""
    return len(values) - np.sort(values).searchsorted(values - _TIE * np.abs(values))


def _box_cox(logs: Floats, power: float) -> Floats:
    return np.expm1(power * logs) / power if abs(power) > 1e-9 else logs
