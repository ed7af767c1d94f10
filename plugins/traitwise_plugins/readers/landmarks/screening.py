"""Naming what looks wrong in a set of specimens."""

from traitwise import Shapes


def screened(shapes: Shapes) -> Shapes:
    """The shapes with findings."""
    return shapes
