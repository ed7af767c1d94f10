"""Procrustes superimposition as a transformer."""

from typing import Any

import attrs
import numpy as np

from traitwise import Floats, option
from traitwise_methods import morphometrics
from traitwise_plugins.readers.landmarks.side_files import read_sliders
from traitwise_plugins.transformers.landmarks.base import LandmarkTransformer


@attrs.define(slots=False, eq=False)
class Procrustes(LandmarkTransformer):
    """Aligns any specimen to the mean of those it was fitted on.

    Args:
        dimensions: 2 or 3, for flat rows.
        sliders: Curve semilandmarks as rows of (before, slide, after) from 1, or their file.
        surfaces: The numbers of the surface semilandmarks, or their file.
        slide_by: ``bending-energy`` or ``procrustes-distance``.
        project: Whether to project to the tangent space at the mean.

    Attributes:
        mean_: The mean shape, at unit size and along its principal axes.
        sizes_: The centroid sizes of the fitted specimens.
    """

    sliders: option.Source = None
    surfaces: option.Source = None
    slide_by: str = "bending-energy"
    project: bool = True

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        return self.fit(X).fitted_.coordinates.reshape(np.shape(X))

    def _learn(self, shapes: Floats) -> None:
        read = read_sliders(self.sliders, self.surfaces, shapes.shape[1])
        self.fitted_ = morphometrics.procrustes(
            shapes, read.curves + 1, read.surfaces + 1, slide_by=self.slide_by, project=self.project
        )
        self.mean_, self.sizes_ = self.fitted_.mean, self.fitted_.sizes

    def _change(self, shapes: Floats) -> Floats:
        return self.fitted_.align(shapes)
