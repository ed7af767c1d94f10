"""Estimation of missing landmarks as a transformer."""

from typing import Any

from traitwise import Floats, option
from traitwise_methods.morphometrics.filling import (
    fill_by_spline,
    fill_by_symmetry,
    reference_shape,
)
from traitwise_plugins.readers.landmarks.side_files import read_pairs
from traitwise_plugins.transformers.landmarks.base import LandmarkTransformer


class FillLandmarks(LandmarkTransformer):
    """Mirrors what the other side has, then warps the fitted mean for what is still missing.

    Args:
        dimensions: 2 or 3, for flat rows.
        pairs: Rows of (left, right) landmark numbers from 1, or their file.
    """

    def __init__(self, dimensions: int = 2, pairs: option.Source = None) -> None:
        self.dimensions = dimensions
        self.pairs = pairs

    def _learn(self, shapes: Floats) -> None:
        self.pairs_ = read_pairs(self.pairs, shapes.shape[1])
        self.reference_ = reference_shape(fill_by_symmetry(shapes, self.pairs_))

    def _change(self, shapes: Floats) -> Floats:
        return fill_by_spline(fill_by_symmetry(shapes, self.pairs_), self.reference_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
