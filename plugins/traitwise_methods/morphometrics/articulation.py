"""Setting a jointed part to a common angle (Adams 1999)."""

import attrs
import numpy as np

from traitwise import Floats, InputError, Ints


@attrs.frozen(eq=False)
class Joint:
    """A hinge, with landmarks counted from 0.

    Attributes:
        hinge: One landmark in 2D; in 3D, two on the axis of the joint.
        fixed: Landmarks whose centroid marks the direction of the part that stays.
        moving: The landmarks that turn; their centroid marks the direction of that part.
    """

    hinge: Ints
    fixed: Ints
    moving: Ints

    def angles(self, shapes: Floats) -> Floats:
        """Each specimen's signed angle from the fixed part to the moving part, in radians."""
        points, axes = self._about_hinge(shapes)
        fixed, moving = (points[:, part].mean(axis=1) for part in (self.fixed, self.moving))
        fixed -= axes * (fixed * axes).sum(axis=1, keepdims=True)
        sines = (np.cross(fixed, moving) * axes).sum(axis=1)
        angles: Floats = np.arctan2(sines, (fixed * moving).sum(axis=1))
        return angles

    def mean_angle(self, shapes: Floats) -> float:
        """The specimens' circular mean angle."""
        return float(np.angle(np.exp(1j * self.angles(shapes)).mean()))

    def set_to(self, shapes: Floats, angle: float) -> Floats:
        """The specimens with the moving part turned to an angle."""
        points, axes = self._about_hinge(shapes)
        arms, axes = points[:, self.moving], axes[:, None]
        turns = (angle - self.angles(shapes))[:, None, None]
        radial = arms - axes * (arms * axes).sum(axis=2, keepdims=True)
        moves = (np.cos(turns) - 1) * radial + np.sin(turns) * np.cross(axes, radial)
        turned = shapes.copy()
        turned[:, self.moving] += moves[..., : shapes.shape[2]]
        return turned

    def _about_hinge(self, shapes: Floats) -> tuple[Floats, Floats]:
        """The landmarks in 3D with the hinge at the origin, and each hinge's unit axis."""
        dimensions = shapes.shape[2]
        if len(self.hinge) != dimensions - 1:
            raise InputError("A hinge is one landmark in 2D, and two on its axis in 3D.")
        if not (len(self.fixed) and len(self.moving)) or np.isin(self.fixed, self.moving).any():
            raise InputError("A joint needs fixed and moving landmarks, with none in both.")
        points = np.pad(shapes - shapes[:, self.hinge[:1]], [(0, 0), (0, 0), (0, 3 - dimensions)])
        if dimensions == 2:
            return points, np.tile([0.0, 0.0, 1.0], (len(shapes), 1))
        axes = points[:, self.hinge[1]]
        return points, axes / np.linalg.norm(axes, axis=1, keepdims=True)
