"""Finding mirror images, swapped landmarks and outliers.

Each specimen is fitted, on the landmarks that it has, to a median template. Scatter is judged by
medians and quartiles, so that the faults themselves do not hide each other.
"""

import math
import warnings

import attrs
import numpy as np

from traitwise import Bools, Floats
from traitwise_methods.morphometrics.superimposition import rotations

#: The template and the usual scatter come from at most this many specimens.
_SAMPLE = 400
#: With fewer specimens there is no telling what scatter is usual.
_FEWEST_FOR_SCATTER = 8
_MOST_SWAP_TRIALS = 100
#: Squared Procrustes distances below this are rounding error.
_NEGLIGIBLE = 1e-12


@attrs.frozen(eq=False)
class Suspects:
    """What looks wrong, by specimen; positions count from 0.

    Attributes:
        swapped: The two landmarks that fit once they are exchanged.
        outlying: The worst landmark of a shape that is far from the rest.
        sized: An odd centroid size, over the median.
    """

    mirrored: Bools
    shapeless: Bools
    swapped: dict[int, tuple[int, int]] = attrs.Factory(dict)
    outlying: dict[int, int] = attrs.Factory(dict)
    sized: dict[int, float] = attrs.Factory(dict)

    def after(self, count: int) -> "Suspects":
        """Those after some first specimens, whose hand is the right one however few they are."""
        flipped = self.mirrored[:count].mean() > 0.5
        return Suspects(
            self.mirrored[count:] ^ flipped,
            self.shapeless[count:],
            {row - count: pair for row, pair in self.swapped.items() if row >= count},
            {row - count: worst for row, worst in self.outlying.items() if row >= count},
        )


def find_suspects(coordinates: Floats, sizes_comparable: bool) -> Suspects:
    """Examine specimens × landmarks × dimensions, with NaN for a missing landmark."""
    present = ~np.isnan(coordinates[..., 0])
    _, sizes = _standardised(coordinates, present)
    largest = np.abs(np.nan_to_num(coordinates)).max(axis=(1, 2))
    shapeless = (present.sum(axis=1) < 3) | (sizes <= 1e-12 * largest)
    suspects = Suspects(np.zeros(len(coordinates), dtype=bool), shapeless)
    present &= present[present.sum(axis=1).argmax()]
    rows = np.flatnonzero(~shapeless & (present.sum(axis=1) > coordinates.shape[2]))
    if len(rows) < 2:
        return suspects
    present = present[rows]
    unit, sizes = _standardised(coordinates[rows], present)
    sample = slice(None, None, math.ceil(len(rows) / _SAMPLE))
    template = _template(unit[present.sum(axis=1).argmax()], unit[sample], present[sample])
    targets, shares = _standardised(template[None], present)
    mirrored, minority = _mirrored(unit, targets)
    suspects.mirrored[rows[minority]] = True
    if len(rows) < _FEWEST_FOR_SCATTER:
        return suspects
    unit[mirrored, :, 0] *= -1
    residuals = _fitted(unit, targets) - targets
    squares = np.where(present, (residuals**2).sum(axis=2), np.nan)
    usual = np.fmax(_median(squares[sample]), _NEGLIGIBLE)
    strain = np.nan_to_num(squares / usual)
    worst = strain.max(axis=1)
    for at in sorted(np.argsort(-worst)[:_MOST_SWAP_TRIALS].tolist()):
        if worst[at] > 16 and (
            pair := _swap(unit[at], targets[at], present[at], usual, strain[at])
        ):
            suspects.swapped[int(rows[at])] = pair
    distances = np.sqrt(np.nansum(squares, axis=1) + _NEGLIGIBLE)
    for at in np.flatnonzero(_far_above(distances) & (distances > 2 * np.median(distances))):
        if rows[at] not in suspects.swapped:
            suspects.outlying[int(rows[at])] = int(np.nanargmax(squares[at]))
    logs = np.log(np.fmax(sizes / np.fmax(shares, _NEGLIGIBLE), np.finfo(float).tiny))
    logs -= np.median(logs)
    odd = (_far_above(logs) | _far_above(-logs)) & (np.abs(logs) > np.log(3)) & sizes_comparable
    suspects.sized.update(zip(rows[odd].tolist(), np.exp(logs[odd]).tolist(), strict=True))
    return suspects


def _standardised(points: Floats, present: Bools) -> tuple[Floats, Floats]:
    """Configurations centred and at unit size over the landmarks present, zero elsewhere."""
    points = np.where(present[..., None], points, 0)
    weights = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
    points = (points - weights[:, None] @ points) * present[..., None]
    sizes = np.sqrt(np.einsum("nkd,nkd->n", points, points))
    return points / np.where(sizes > 0, sizes, 1)[:, None, None], sizes


def _fitted(unit: Floats, targets: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return unit @ rotations(unit.transpose(0, 2, 1) @ targets)


def _misfits(products: Floats) -> tuple[Floats, Floats]:
    """From XᵀY, the squared distance after the best rotation, and after the best reflection."""
    values = np.linalg.svd(products, compute_uv=False)
    last = values[:, -1] * np.sign(np.linalg.det(products))
    shared = 2 - 2 * values[:, :-1].sum(axis=1) + _NEGLIGIBLE
    return shared - 2 * last, shared + 2 * last


def _template(start: Floats, unit: Floats, present: Bools) -> Floats:
    template = start
    for _ in range(3):
        targets, shares = _standardised(template[None], present)
        turned, reflected = _misfits(unit.transpose(0, 2, 1) @ targets)
        facing = unit.copy()
        facing[reflected < turned, :, 0] *= -1
        offsets = (_fitted(facing, targets) - targets) * shares[:, None, None]
        template = template + np.nan_to_num(_median(np.where(present[..., None], offsets, np.nan)))
    return template


def _mirrored(unit: Floats, targets: Floats) -> tuple[Bools, Bools]:
    """The mirror images of the template, and the specimens of the rarer hand."""
    turned, reflected = _misfits(unit.transpose(0, 2, 1) @ targets)
    best, other = np.minimum(turned, reflected), np.maximum(turned, reflected)
    # Flat, straight or very varied shapes fit about as well either way, and have no hand.
    clear = (other > 4 * best) & (other > 10 * np.median(best))
    left, right = clear & (reflected < turned), clear & (reflected >= turned)
    if np.mean(clear) < 0.5:
        return np.zeros_like(left), np.zeros_like(left)
    return left, (right if (left.sum(), left[0]) > (right.sum(), right[0]) else left)


def _swap(
    unit: Floats, target: Floats, present: Bools, usual: Floats, strain: Floats
) -> tuple[int, int] | None:
    """The best exchange of a strained landmark, if both fit badly before it and well after."""
    strained = np.argsort(-strain)[:4]
    first, second = (a.ravel() for a in np.meshgrid(strained, np.flatnonzero(present)))
    changes = (unit[first] - unit[second])[:, :, None] * (target[first] - target[second])[:, None]
    best = _misfits(unit.T @ target - changes)[0].argmin()
    pair = sorted([int(first[best]), int(second[best])])
    mended = unit.copy()
    mended[pair] = unit[pair[::-1]]
    fitted = _fitted(mended[None], target[None])[0]
    after = ((fitted[pair] - target[pair]) ** 2).sum(axis=1)
    before = ((fitted[pair[::-1]] - target[pair]) ** 2).sum(axis=1)
    convincing = before.sum() > 6 * after.sum() and (before > 9 * usual[pair]).all()
    return (pair[0], pair[1]) if convincing and present[pair].all() else None


def _far_above(values: Floats) -> Bools:
    """Tukey's outer fence."""
    low, high = np.quantile(values, [0.25, 0.75])
    beyond: Bools = values > high + 3 * (high - low)
    return beyond


def _median(values: Floats) -> Floats:
    """The median over specimens of what is present, NaN where nothing is."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        medians: Floats = np.nanmedian(values, axis=0)
    return medians
