"""The contracts of the roles that measure integration, and of the steps of assignment."""

from collections.abc import Iterator
from typing import Any, Protocol, Self, runtime_checkable

from traitwise.data.arrays import Bools, Floats, Ints

__all__ = [
    "EffectRemoval",
    "IntegrationStatistic",
    "LeaveOneOut",
    "ModularityStatistic",
    "SizeCorrection",
    "SweepingClassifier",
]


@runtime_checkable
class IntegrationStatistic(Protocol):
    """How strongly two blocks of traits covary; larger is stronger.

    The study deals with the tree, the resampling and any further blocks. Its ``capabilities``:

    - ``rotation_invariant``: it is the same however each block's axes are turned, and so gets
      blocks with no more columns than there are species.
    - ``with_covariance``: that method takes what `measure` does, and returns its values above a
      row of covariances. The test rests on both.
    - ``symbol``: that attribute is its short name in reports.
    """

    def measure(self, first: Floats, between: Floats, second: Floats) -> Floats:
        """One value per resample, from the covariances within and between p and q traits.

        ``between`` is resamples × p × q. ``first`` is resamples × p × p and ``second`` is
        resamples × q × q, except that either has one layer if all resamples share it.
        """


@runtime_checkable
class ModularityStatistic(Protocol):
    """The other kind of integration statistic: a partition is set against random ones.

    Smaller means that the blocks are more separate.
    """

    def measure_partitions(self, covariance: Floats, first: Bools, second: Bools) -> Floats:
        """One value per partition; ``first`` and ``second`` are partitions × traits."""


class SizeCorrection(Protocol):
    """A transformer with the capability ``corrects_size``; ``y`` numbers classes, if any.

    Attributes:
        contrasts_: Rows × any number of columns: the predictors, centred within the classes, whose
            effects it removed. Leave-one-out must allow for them, as they carry the labels.
    """

    contrasts_: Floats

    def fit(self, X: Any, y: Any = None, log_size: Any = None) -> Self: ...

    def transform(self, X: Any, log_size: Any = None) -> Any: ...


class EffectRemoval(Protocol):
    """A transformer with the capability ``removes_effect``, and `SizeCorrection`'s ``contrasts_``.

    A confounder of floats is a measurement, and any other has levels. New rows come without it.
    """

    contrasts_: Floats

    def fit(self, X: Any, y: Any = None, confounder: Any = None) -> Self: ...

    def transform(self, X: Any) -> Any: ...


class LeaveOneOut(Protocol):
    """A classifier fitted to the first k columns, for k = 1, 2 and as far as it can go."""

    @property
    def groups(self) -> Ints:
        """The groups of the rows that it leaves out in turn, which may be a sample of them."""

    def by_k(self) -> Iterator[Floats]:
        """Log likelihoods, each from a fit without its row, in blocks of groups × k × rows."""

    def probabilities(self, X: Floats, k: int, priors: Floats, /) -> Floats:
        """New rows × groups: calibrated posteriors from the first k columns."""


class SweepingClassifier(Protocol):
    """A classifier with the capability ``sweep``: ``assign`` need not refit it to choose k."""

    def sweep(self, X: Floats, groups: Ints, count: int, contrasts: Floats) -> LeaveOneOut:
        """From rows in groups numbered below a count; a group may be empty.

        ``contrasts`` are orthonormal columns whose effects were removed from ``X``. Treat them as
        covariates when a row is left out.
        """
