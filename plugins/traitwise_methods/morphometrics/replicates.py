"""How well repeated digitisings of an individual agree."""

from typing import Any

import attrs
import numpy as np

from traitwise import Floats, InputError, Ints
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.shape_rows import ShapeRows, ShapeVariables, compacted
from traitwise_methods.morphometrics.significance import NullDistribution


@attrs.frozen(eq=False)
class Repeatability:
    """The variance among individuals and among their replicates, summed over the variables.

    Attributes:
        errors: The variance among replicates in each variable.
    """

    among: float
    errors: Floats

    @property
    def within(self) -> float:
        return float(self.errors.sum())

    @property
    def value(self) -> float:
        """The share of one digitising's variance that is the individual's own."""
        return self.among / (self.among + self.within) if self.among else 0.0


def repeatability(shapes: ShapeVariables, individuals: Any, groups: Any = None) -> Repeatability:
    """The intraclass correlation of replicates (Arnqvist and Mårtensson 1998).

    From a one-way Procrustes ANOVA, the variance among individuals is (MS among − MS within) / n₀,
    where n₀ is the effective number of replicates, and R = among / (among + within).

    Args:
        shapes: Every replicate. Individuals that were digitised once may be among them.
        individuals: Each one's individual, matched by its index if it is a Series.
        groups: Each one's species or group, whose differences are then not counted.

    >>> round(repeatability([[0], [2], [10], [12]], list("aabb")).value, 3)
    0.961
    """
    rows = ShapeRows.of(shapes)
    codes, _ = rows.grouped(individuals)
    sets = np.zeros_like(codes) if groups is None else rows.grouped(groups)[0]
    counts = np.bincount(codes)
    among_df, within_df = len(counts) - sets.max() - 1, len(codes) - len(counts)
    if min(among_df, within_df) < 1:
        raise InputError("Repeatability needs two or more individuals, and a replicate of one.")
    means = group_means(rows.values, codes)[codes]
    errors = np.square(rows.values - means).sum(axis=0) / within_df
    among = np.square(means - group_means(rows.values, sets)[sets]).sum() / among_df
    replicates = (len(codes) - (counts[codes] / np.bincount(sets)[sets]).sum()) / among_df
    return Repeatability(max(float((among - errors.sum()) / replicates), 0.0), errors)


def individual_effect(values: Floats, codes: Ints, count: int, seed: int) -> NullDistribution:
    """The sum of squares among individuals, and with the replicates dealt to others at random."""
    centred, rng = compacted(values - values.mean(axis=0)), np.random.default_rng(seed)
    counts = np.bincount(codes)
    orders = [np.argsort(codes), *(rng.permutation(len(codes)) for _ in range(count))]
    sums = (np.add.reduceat(centred[order], counts.cumsum() - counts) for order in orders)
    return NullDistribution(np.array([np.vdot(each, each / counts[:, None]) for each in sums]))
