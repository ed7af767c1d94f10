"""Procrustes superimposition as a transformer."""

from traitwise import Floats, option
from traitwise_methods.morphometrics.sliding import align_sliding, superimpose_sliding
from traitwise_methods.morphometrics.superimposition import tangent
from traitwise_plugins.readers.landmarks.side_files import read_sliders
from traitwise_plugins.transformers.landmarks.base import LandmarkTransformer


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

    def __init__(
        self,
        dimensions: int = 2,
        sliders: option.Source = None,
        surfaces: option.Source = None,
        slide_by: str = "bending-energy",
        project: bool = True,
    ) -> None:
        self.dimensions = dimensions
        self.sliders = sliders
        self.surfaces = surfaces
        self.slide_by = slide_by
        self.project = project

    def _learn(self, shapes: Floats) -> None:
        self.sliders_ = read_sliders(self.sliders, self.surfaces, shapes.shape[1], self.slide_by)
        fit, self.references_ = superimpose_sliding(shapes, self.sliders_)
        self.mean_, self.sizes_ = fit.mean, fit.sizes

    def _change(self, shapes: Floats) -> Floats:
        aligned = align_sliding(shapes, self.mean_, self.references_, self.sliders_)
        return tangent(aligned, self.mean_) if self.project else aligned
