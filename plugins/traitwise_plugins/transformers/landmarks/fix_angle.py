"""A common articulation angle as a transformer."""

import math
from collections.abc import Sequence
from typing import ClassVar

import attrs

from traitwise import Floats
from traitwise_methods.morphometrics.articulation import Joint
from traitwise_plugins.readers.landmarks.side_files import read_numbers
from traitwise_plugins.transformers.landmarks.base import LandmarkTransformer


@attrs.define(slots=False, eq=False)
class FixAngle(LandmarkTransformer):
    """Turns some landmarks about a hinge, to the fitted specimens' mean angle.

    Args:
        hinge: The joint's landmark, from 1; in 3D, two landmarks on its axis.
        fixed: Landmarks of the part that stays, such as the cranium.
        moving: All landmarks of the part that turns, such as the jaw.
        degrees: The angle between the two parts' centroids, in place of the mean.
        dimensions: 2 or 3, for flat rows.
    """

    example_parameters: ClassVar = {"hinge": 1, "fixed": [2, 3], "moving": [4, 5]}

    hinge: int | Sequence[int] = ()
    fixed: int | Sequence[int] = ()
    moving: int | Sequence[int] = ()
    degrees: float | None = None

    def _learn(self, shapes: Floats) -> None:
        parts = (self.hinge, self.fixed, self.moving)
        self.joint_ = Joint(*(read_numbers(p, shapes.shape[1], ("landmark",))[:, 0] for p in parts))
        self.angle_ = self.joint_.mean_angle(shapes)
        if self.degrees is not None:
            self.angle_ = math.copysign(math.radians(self.degrees), self.angle_)

    def _change(self, shapes: Floats) -> Floats:
        return self.joint_.set_to(shapes, self.angle_)
