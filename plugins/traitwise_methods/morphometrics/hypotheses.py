"""Testing what some predictors add to others, by resampling the others' residuals."""

from collections.abc import Sequence

import attrs
import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.morphometrics.significance import NullDistribution

_CELLS_AT_ONCE = 2**21


@attrs.frozen(eq=False)
class Hypothesis:
    """That the ``added`` columns of a design explain nothing that the ``reduced`` ones do not.

    The ``later`` columns complete the model whose residuals are the error.
    """

    reduced: Floats
    added: Floats
    later: Floats

    @classmethod
    def no_difference(cls, design: Floats, difference: Floats) -> "Hypothesis":
        """That one combination of the coefficients is zero, so that one follows from the rest."""
        pivot = np.abs(difference).argmax()
        merged = design - np.outer(design[:, pivot], difference / difference[pivot])
        return cls(np.delete(merged, pivot, axis=1), design[:, [pivot]], design[:, :0])

    @property
    def columns(self) -> Floats:
        return np.hstack([self.reduced, self.added, self.later])

    def with_columns(self, columns: Floats) -> "Hypothesis":
        """The same hypothesis, after some change to all its columns."""
        ends = np.cumsum([self.reduced.shape[1], self.added.shape[1]])
        return Hypothesis(*np.hsplit(columns, ends))

    @property
    def effective_rows(self) -> float:
        """How many rows of equal leverage would tell as much of the added columns: (Σh)² / Σh²."""
        basis = np.linalg.qr(np.hstack([self.reduced, self.added])).Q[:, self.reduced.shape[1] :]
        leverages = np.square(basis).sum(axis=1)
        return float(leverages.sum() ** 2 / np.square(leverages).sum())


@attrs.frozen(eq=False)
class Resampling:
    """What is done to the residuals in each resample.

    Attributes:
        permute: Deal them to other rows, which needs all rows to vary alike.
        flip: Give each a random sign, which does not.
        clusters: Rows that share their sign, numbered from 0.
    """

    count: int
    seed: int
    permute: bool = True
    flip: bool = False
    clusters: Ints | None = None

    def test(self, values: Floats, hypothesis: Hypothesis) -> NullDistribution:
        """Goodall's F, observed and resampled (Freedman and Lane 1983).

        With Q an orthonormal basis of the design and E the reduced model's residuals, every sum of
        squares of a resample P is part of ‖(PᵀQ)ᵀE‖², so all resamples are one matrix product.
        """
        start, df = hypothesis.reduced.shape[1], hypothesis.added.shape[1]
        basis = np.linalg.qr(hypothesis.columns).Q
        error_df = len(basis) - basis.shape[1]
        residuals = values - basis[:, :start] @ (basis[:, :start].T @ values)
        if self.flip and self.clusters is None:
            rows = independent_rows(basis[:, :start], np.hstack([basis[:, start:], residuals]))
            (basis, residuals), start = np.hsplit(rows, [basis.shape[1] - start]), 0
        rng, total = np.random.default_rng(self.seed), np.vdot(residuals, residuals)
        parts = [np.square(basis.T @ residuals).sum(axis=1)[:, None]]
        step = max(1, _CELLS_AT_ONCE // (basis.shape[1] * max(residuals.shape)))
        for done in range(0, self.count, step):
            bases = self._resampled(basis.T, min(step, self.count - done), rng)
            products = bases.reshape(-1, len(basis)) @ residuals
            parts.append(np.einsum("ij,ij->i", products, products).reshape(len(bases), -1))
        squares = np.hstack(parts)
        squares[squares < 1e-20 * total] = 0
        errors = np.maximum(total - squares.sum(axis=0), 1e-12 * total + 1e-300)
        return NullDistribution(squares[start : start + df].sum(axis=0) / df / (errors / error_df))

    def _resampled(self, axes: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Axes × resamples × rows."""
        rows = np.arange(axes.shape[1])
        orders = np.broadcast_to(rows, (count, len(rows)))
        bases = axes.take(rng.permuted(orders, axis=1) if self.permute else orders, axis=1)
        if self.flip:
            signs = random_signs(count, len(rows), rng)
            bases *= signs if self.clusters is None else signs[:, self.clusters]
        return bases


def random_signs(count: int, rows: int, rng: np.random.Generator) -> Floats:
    """Resamples × rows of +1 and −1."""
    return (1 - 2 * rng.integers(2, size=(count, rows), dtype=np.int8)).astype(np.float64)


def independent_rows(basis: Floats, residuals: Floats) -> Floats:
    """Residuals from an orthonormal basis, as fewer rows that no longer share its errors.

    A Householder reflection turns each axis onto its largest row, which is then all zero and is
    dropped; the other rows hardly move, and so keep their own variances.
    """
    rows = np.hstack([basis, residuals])
    for _ in range(basis.shape[1]):
        axis, rows = rows[:, 0], rows[:, 1:]
        largest = np.abs(axis).argmax()
        mirror = axis / (np.sign(axis[largest]) + axis[largest])
        rows = np.delete(rows - np.outer(mirror, rows[largest]), largest, axis=0)
    return rows


def holm(p_values: Sequence[float] | Floats) -> Floats:
    """P-values adjusted for their number (Holm 1979).

    >>> holm([0.04, 0.01, 0.5]).tolist()
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    adjusted: Floats = np.minimum(raised, 1)[order.argsort()]
    return adjusted
