"""Specimens as configurations of landmarks."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Bools, Floats, Ints, frozen_array
from traitwise.errors import InputError
from traitwise.files import csv_text
from traitwise.names import listing

if TYPE_CHECKING:
    import pandas as pd


def _texts(values: Sequence[object]) -> tuple[str, ...]:
    return tuple(map(str, values))


def _flags(values: ArrayLike) -> Bools:
    return frozen_array(values, np.bool_)


def _points(values: ArrayLike) -> Floats:
    points = np.array(values, dtype=float)
    if points.ndim != 3 or points.shape[2] not in (2, 3) or not points.size:
        raise InputError(
            f"Coordinates of shape {points.shape} were given; arrange them as specimens × "
            "landmarks × 2 or 3 dimensions."
        )
    points[~np.isfinite(points).all(axis=2)] = np.nan
    return frozen_array(points)


@attrs.frozen(eq=False)
class Shapes:
    """Landmarks in two or three dimensions, scaled but not superimposed.

    Attributes:
        coordinates: Specimens × landmarks × dimensions. A missing landmark is NaN on every axis.
            The points of curves follow the fixed landmarks.
        ids: Each specimen's name as its file gives it; names may repeat.
        images: Each specimen's image, or "".
        curves: The number of points on each curve.
        labels: What else the file says of each specimen, such as its sex, as text.
        landmark_names: The landmarks' names, if the file has any.
        unscaled: Which specimens lack a scale, in a format that has one.
        mirrored: Which specimens are mirror images of most of the others; None until examined.
        findings: What looked wrong, or was decided, in reading.
        omits_missing: Whether the format leaves a missing landmark out, name and all.
    """

    coordinates: Floats = attrs.field(converter=_points)
    ids: tuple[str, ...] = attrs.field(converter=_texts)
    images: tuple[str, ...] = attrs.field(converter=_texts, kw_only=True)
    curves: tuple[int, ...] = attrs.field(default=(), kw_only=True)
    labels: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, kw_only=True)
    landmark_names: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    unscaled: Bools = attrs.field(converter=_flags, kw_only=True)
    mirrored: Bools | None = attrs.field(default=None, kw_only=True)
    findings: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    omits_missing: bool = attrs.field(default=False, kw_only=True)

    suffix: ClassVar[str] = ".tps"
    #: In a file, a landmark with one of these on every axis is missing.
    missing_codes: ClassVar[tuple[float, ...]] = (-1, -999, 9999, -9999)

    @ids.default
    def _numbers(self) -> Sequence[object]:
        return range(1, len(self) + 1)

    @images.default
    def _no_images(self) -> Sequence[object]:
        return [""] * len(self)

    @unscaled.default
    def _all_scaled(self) -> ArrayLike:
        return np.zeros(len(self), dtype=bool)

    def __attrs_post_init__(self) -> None:
        each = [self.ids, self.images, self.unscaled, *self.labels.values()]
        if any(len(values) != len(self) for values in each):
            raise InputError(f"There are {len(self):,} specimens; give each one id and one label.")
        if self.fixed < 0:
            raise InputError("The curves have more points than there are landmarks; recount them.")

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def fixed(self) -> int:
        """The number of landmarks that are not points of a curve."""
        return int(self.coordinates.shape[1]) - sum(self.curves)

    @property
    def sliders(self) -> Ints:
        """The inner points of the curves as rows of (before, point, after), counted from 1."""
        ends = self.fixed + np.cumsum([0, *self.curves])
        inner = [np.arange(start + 2, stop) for start, stop in pairwise(ends)]
        triples: Ints = np.concatenate([np.arange(0), *inner])[:, None] + np.arange(-1, 2)
        return triples

    @property
    def missing(self) -> Bools:
        """Specimens × landmarks: which are missing."""
        return np.isnan(self.coordinates[:, :, 0])

    @property
    def sizes_comparable(self) -> bool:
        """Whether the specimens share a unit: all have a scale, or none has."""
        return bool(self.unscaled.all() or not self.unscaled.any())

    @property
    def ids_are_counters(self) -> bool:
        """Whether the ids are whole numbers from 0 or 1, as a program deals them."""
        return all(map(str.isdecimal, self.ids)) and not {"0", "1"}.isdisjoint(self.ids)

    def require_sizes(self, purpose: str) -> None:
        """Refuse a purpose, such as ``"--allometry"``, if only some specimens have a scale."""
        if not self.sizes_comparable:
            raise InputError(
                f"{purpose} needs sizes, but only some specimens have a SCALE; add one to "
                f"{self.naming(self.unscaled)}."
            )

    def namings(self) -> list[tuple[str, ...]]:
        """The names that another file may know the specimens by: ids, then any images."""
        stems = tuple(re.sub(r"^.*[/\\]|\.\w{2,4}$", "", image) for image in self.images)
        return [self.ids, stems, self.images] if all(self.images) else [self.ids]

    def distinct_names(self) -> tuple[str, ...]:
        """Names that tell the specimens apart, with their record numbers if nothing else does."""
        ids, *images = self.namings()
        # tpsDig numbers its records, and people know them by their images.
        for names in [*images, ids] if self.ids_are_counters else [ids, *images]:
            if len(set(names)) == len(self):
                return names
        return tuple(f"{name} (record {at})" for at, name in enumerate(self.ids, 1))

    def naming(self, chosen: Bools | Ints) -> str:
        """Some specimens as a phrase."""
        return listing(np.array(self.distinct_names(), dtype=object)[chosen])

    def take(self, chosen: Bools | Ints | Sequence[int]) -> "Shapes":
        """Some of the specimens."""
        rows = np.arange(len(self))[np.asarray(chosen)]
        return attrs.evolve(
            self,
            coordinates=self.coordinates[rows],
            ids=[self.ids[row] for row in rows],
            images=[self.images[row] for row in rows],
            labels={name: tuple(v[row] for row in rows) for name, v in self.labels.items()},
            unscaled=self.unscaled[rows],
            mirrored=None if self.mirrored is None else self.mirrored[rows],
        )

    def describe(self) -> list[str]:
        specimens, _, dimensions = self.coordinates.shape
        counted = f"{specimens:,} specimens" if specimens > 1 else "1 specimen"
        lines = [f"{counted}, {self.fixed:,} landmarks, {dimensions} dimensions."]
        if self.curves:
            lines.append(f"Curves: {len(self.curves):,}, of {listing(self.curves)} points.")
        if self.unscaled.all():
            lines.append("No specimen has a SCALE, so coordinates are in the file's units.")
        if self.labels:
            lines.append(f"Labels: {listing(self.labels, 50)}.")
        return lines

    def to_frame(self) -> "pd.DataFrame":
        """A row per specimen: ``id``, the labels, then ``x1``, ``y1`` and so on."""
        import pandas as pd

        _, landmarks, dimensions = self.coordinates.shape
        axes = [f"{axis}{at + 1}" for at in range(landmarks) for axis in "xyz"[:dimensions]]
        values = pd.DataFrame(self._writable().reshape(len(self), -1), columns=axes)
        return pd.concat([pd.DataFrame({"id": self.ids, **self.labels}), values], axis=1)

    def to_csv(self) -> str:
        """The text of a wide table of coordinates, which keeps neither curves nor images."""
        return csv_text(self.to_frame())

    def to_text(self) -> str:
        """The text of a TPS file."""
        records = (self._record(row, points) for row, points in enumerate(self._writable()))
        return "".join(f"{' '.join(line.splitlines())}\n" for lines in records for line in lines)

    def _writable(self) -> Floats:
        """The coordinates, with any real point that looks like a missing code nudged off it."""
        points = self.coordinates
        coded = np.isin(points, self.missing_codes) & (points == points[..., :1])
        return np.where(coded.all(axis=2, keepdims=True), points * (1 + 1e-14), points)

    def _record(self, row: int, points: Floats) -> Iterator[str]:
        lines = [" ".join(map(repr, point)).replace("nan", "NA") for point in points.tolist()]
        yield f"LM{'3' if points.shape[1] == 3 else ''}={self.fixed}"
        yield from lines[: self.fixed]
        if self.curves:
            yield f"CURVES={len(self.curves)}"
        start = self.fixed
        for count in self.curves:
            yield f"POINTS={count}"
            yield from lines[start : start + count]
            start += count
        if self.images[row]:
            yield f"IMAGE={self.images[row]}"
        yield f"ID={self.ids[row]}"
        if self.labels:
            pairs = io.StringIO()
            csv.writer(pairs).writerow(f"{name}={v[row]}" for name, v in self.labels.items())
            yield f"VARIABLES={pairs.getvalue()}"
        if not self.unscaled[row]:
            yield "SCALE=1"
