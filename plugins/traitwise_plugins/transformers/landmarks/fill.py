"""Estimation of missing landmarks as a transformer."""

import attrs

from traitwise import Floats, option
from traitwise_methods.morphometrics.filling import (
    fill_by_spline,
    fill_by_symmetry,
    reference_shape,
)
from traitwise_plugins.readers.landmarks.side_files import read_pairs
from traitwise_plugins.transformers.landmarks.base import LandmarkTransformer


@attrs.define(slots=False, eq=False)
class FillLandmarks(LandmarkTransformer):
    """Mirrors what the other side has, then warps the fitted mean for what is still missing.

    Args:
        dimensions: 2 or 3, for flat rows.
        pairs: Rows of (left, right) landmark numbers from 1, or their file.
    """

    pairs: option.Source = None

    def _learn(self, shapes: Floats) -> None:
        self.pairs_ = read_pairs(self.pairs, shapes.shape[1])
        self.reference_ = reference_shape(fill_by_symmetry(shapes, self.pairs_))

    def _change(self, shapes: Floats) -> Floats:
        return fill_by_spline(fill_by_symmetry(shapes, self.pairs_), self.reference_)
