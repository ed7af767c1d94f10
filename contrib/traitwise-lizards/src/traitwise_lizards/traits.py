"""The 14 measurements and 9 performance traits of Lailvaux et al. (2022).

The performance units and K values are the paper's. The spellings and ranges are this pack's own;
the ranges are generous, from the smallest geckos to large monitors, and meant to catch slips.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Trait:
    """A trait's standard name and unit, its plausible range and other headings in use for it."""

    name: str
    unit: str
    least: float
    most: float
    spellings: tuple[str, ...] = ()
    k: int | None = None


def _length(name: str, least: float, most: float, *spellings: str) -> Trait:
    return Trait(name, "mm", least, most, (f"{name} length", *spellings))


MEASUREMENTS = (
    Trait("svl", "mm", 10, 1600, ("snout-vent length", "snout-to-vent length")),
    Trait("mass", "g", 0.05, 170_000, ("body mass", "weight", "body weight")),
    Trait("head_length", "mm", 2, 300, ("head l",)),
    Trait("head_width", "mm", 1, 200, ("head w", "hw")),
    Trait("head_height", "mm", 0.8, 150, ("head depth", "head h", "hh", "hd")),
    _length("femur", 1, 300, "thigh", "thigh length"),
    _length("tibia", 1, 250, "shank", "crus"),
    _length("metatarsus", 0.5, 150, "metatarsal", "metatarsal length"),
    _length("hind_toe", 0.5, 150, "longest hind toe", "longest toe", "fourth toe"),
    _length("humerus", 1, 250, "upper arm"),
    _length("radius", 1, 200, "forearm", "forearm length"),
    _length("metacarpal", 0.3, 100, "metacarpus", "metacarpus length"),
    _length("fore_toe", 0.3, 120, "longest fore toe", "longest finger", "fourth finger"),
    Trait("tail_length", "mm", 0, 1900, ("tail", "tail l")),
)

PERFORMANCE = (
    Trait("sprint_speed", "m/s", 0.02, 11, ("sprint", "max speed", "max sprint speed"), k=84),
    Trait("endurance", "s", 1, 30_000, ("endurance time",), k=154),
    Trait("stamina", "m", 0.5, 1000, ("distance capacity", "exertion distance"), k=25),
    Trait("bite_force", "N", 0.02, 1500, ("bite", "max bite force", "bf"), k=57),
    Trait("jump_distance", "m", 0.02, 2, ("jump dist",), k=46),
    Trait("jump_velocity", "m/s", 0.2, 5, ("jump vel", "take-off velocity"), k=16),
    Trait("jump_acceleration", "m/s2", 3, 150, ("jump acc", "jump accel"), k=29),
    Trait("jump_power", "W/kg", 2, 500, ("jump pow",), k=165),
    Trait("jump_angle", "deg", 0, 90, ("angle", "take-off angle"), k=34),
)

_UNITS = {
    **dict.fromkeys(["degrees", "°"], "deg"),
    **dict.fromkeys(["sec", "seconds"], "s"),
    **{unit: unit for unit in ["mm", "cm", "m", "g", "kg", "mg", "s", "min", "n", "deg"]},
    **{unit: unit for unit in ["ms", "cms", "kmh", "ms2", "wkg"]},
}


def squashed(text: str) -> str:
    """Text without case, spaces or punctuation."""
    return re.sub(r"[^a-z0-9°]", "", text.lower().replace("²", "2"))


def identify(heading: str) -> tuple[Trait, str | None] | None:
    """The trait that a heading names and any unit after it, as in ``SVL (mm)``; no guesses."""
    key = squashed(heading)
    readings = [(key, None), *((key.removesuffix(u), _UNITS[u]) for u in _UNITS if key.endswith(u))]
    for name, unit in readings:
        for trait in (*MEASUREMENTS, *PERFORMANCE):
            if name in map(squashed, (trait.name, *trait.spellings)):
                return trait, unit
    return None
