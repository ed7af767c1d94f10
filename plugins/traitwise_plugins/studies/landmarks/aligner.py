"""The components that fill, change and superimpose landmarks, in their order."""

import attrs
import numpy as np

from traitwise import Choice, Context, Floats, InputError, Ints, Shapes
from traitwise_methods.morphometrics import Aligned, Sliders, centroid_sizes
from traitwise_plugins.readers.landmarks.side_files import read_pairs, read_sliders
from traitwise_plugins.studies.landmarks.options import LandmarkOptions

EVERY_ROW = slice(None)


@attrs.frozen(eq=False)
class Aligner:
    """Each step learns from the ``training`` specimens alone, and then changes them all.

    A component gets rows of x1, y1, x2, ... and those of ``dimensions``, ``sliders``,
    ``surfaces``, ``slide_by`` and ``random_state`` that it names. Symmetry needs no other
    specimen, so ``pairs`` have already been used, as the landmarks were read.
    """

    fill: Choice
    transforms: tuple[Choice, ...]
    superimpose: Choice
    sliders: Sliders
    pairs: Ints
    seed: int = 0

    @classmethod
    def chosen(cls, context: Context, options: LandmarkOptions, shapes: Shapes) -> "Aligner":
        """The steps that a study's options ask for."""
        count = shapes.coordinates.shape[1]
        sliders = read_sliders(None, None, count)
        if options.slide_by != "none":
            curves = shapes.sliders if options.sliders is None else options.sliders
            sliders = read_sliders(curves, options.surfaces, count, options.slide_by)
        # The report cites a way of filling only if there was something to fill.
        chooser = context if shapes.missing.any() else context.registry
        return cls(
            chooser.choose("transformer", options.fill),
            tuple(context.choose("transformer", spec) for spec in options.transform),
            context.choose("transformer", options.superimpose),
            sliders,
            read_pairs(options.pairs, count),
            options.seed,
        )

    def within(self, landmarks: Ints) -> "Aligner":
        """For some landmarks by themselves, given in rising order."""
        return attrs.evolve(self, sliders=self.sliders.within(landmarks))

    def run(self, points: Floats, training: slice | Ints = EVERY_ROW) -> Aligned:
        """Every step in turn."""
        points = self.transformed(self.filled(points, training), training)
        return Aligned(self.aligned(points, training), centroid_sizes(points))

    def filled(self, points: Floats, training: slice | Ints = EVERY_ROW) -> Floats:
        return self._apply(self.fill, points, training) if np.isnan(points).any() else points

    def transformed(self, points: Floats, training: slice | Ints = EVERY_ROW) -> Floats:
        for choice in self.transforms:
            points = self._apply(choice, points, training)
        return points

    def aligned(self, points: Floats, training: slice | Ints = EVERY_ROW) -> Floats:
        if len(self.sliders.points) and "sliders" not in self.superimpose.component.parameters():
            raise InputError(f"{self.superimpose.label} cannot slide; add --slide-by none.")
        return self._apply(self.superimpose, points, training)

    def _apply(self, choice: Choice, points: Floats, training: slice | Ints) -> Floats:
        step = choice.build(
            dimensions=points.shape[2],
            sliders=self.sliders.curves + 1,
            surfaces=self.sliders.surfaces + 1,
            slide_by=self.sliders.criterion,
            random_state=self.seed,
        )
        rows = points.reshape(len(points), -1)
        if training is EVERY_ROW:
            changed = np.asarray(step.fit_transform(rows), dtype=np.float64)
        else:
            changed = np.asarray(step.fit(rows[training]).transform(rows), dtype=np.float64)
        if changed.size != points.size:
            raise InputError(f"{choice.label} must turn landmarks into as many landmarks.")
        return changed.reshape(points.shape)
