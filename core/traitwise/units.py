"""Units of measurement: finding one in a heading, and converting between two."""

import math
import re
from collections import Counter

#: For each dimension, the size of each unit.
_UNITS: dict[str, dict[str, float]] = {
    "length": {"nm": 1e-9, "um micron": 1e-6, "mm millimetre": 1e-3, "cm centimetre": 1e-2}
    | {"dm": 0.1, "m metre": 1, "km kilometre": 1e3, "in inch inches": 0.0254, "ft feet": 0.3048},
    "mass": {"ng": 1e-9, "ug": 1e-6, "mg milligram": 1e-3, "g gr gram": 1, "kg kilogram": 1e3}
    | {"Mg tonne": 1e6, "oz ounce": 28.349523125, "lb pound": 453.59237},
    "time": {"ms": 1e-3, "s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": 86400}
    | {"wk week": 604800, "mo month": 2629800, "y yr year": 31557600, "Ma My Myr": 3.15576e13},
    "length length": {"ha hectare": 1e4},
    "length length length": {"ul": 1e-9, "ml cc": 1e-6, "l litre": 1e-3},
    "force": {"mN": 1e-3, "N newton": 1, "kN": 1e3},
    "pressure": {"Pa": 1, "kPa": 1e3, "MPa": 1e6},
    "frequency": {"Hz": 1, "kHz": 1e3},
    "energy": {"mJ": 1e-3, "J": 1, "kJ": 1e3, "MJ": 1e6, "cal": 4.184, "kcal": 4184},
    "power": {"mW": 1e-3, "W": 1, "kW": 1e3},
    "angle": {"° deg degree": 1, "rad radian": 180 / math.pi},
    "share": {"% percent pct": 0.01, "ratio proportion fraction": 1},
}
_EXACT = {
    name: (dimension.split(), size)
    for dimension, sizes in _UNITS.items()
    for names, size in sizes.items()
    for name in names.split()
}
_CASELESS = {name.lower(): unit for name, unit in reversed(_EXACT.items())}
#: The size of a degree in kelvins, and the kelvins at zero.
_TEMPERATURES = {"c": (1.0, 273.15), "k": (1.0, 0.0), "f": (5 / 9, 273.15 - 32 * 5 / 9)}
_TEMPERATURE = re.compile(r"(?i)(?:[°º]|deg(?:rees?)?)?\s?(?:(c)(?:elsius)?|(f)(?:ahrenheit)?|(k))")
_FACTOR = re.compile(r"\s*(/|per\s|[.·*]|)\s*([^\W\d]+|[%°])\^?(-?[123])?")
_PLAIN = str.maketrans("µμ²³¹⁻−", "uu231--")

_BRACKETED = re.compile(r"(.+?)[\s_]*[(\[](?:in )?([^()\[\]]+)[)\]]")
_SUFFIXED = re.compile(r"(.+?)[\s_.,]+(?:in[\s_.])?([^\s_.]+(?:[_ ]per[_ ]\w+)?)\.?")
#: Without brackets, a short word may as well mean male, left, minimum or a sample's size.
_ONLY_AFTER = {
    "m": "length|height|depth|width|elev|alt|dist|diam|span",
    "n": "force",
    "c": "temp",
    "s": "time|duration|latency",
    "d": "age|gestation|incubation|duration|time",
    "y": "age|longevity|lifespan",
}
#: What comes after these is a divisor.
_PER = re.compile(r"(?i)(?:[\W_](?:per|n|no|ind)|density|rate)$")
_NEVER_BARE = {"in", "min", "ms", "ma", "my", "mo", "pa", "cc", "gr", "dm", "ratio", "second"}


def split_unit(heading: str) -> tuple[str, str]:
    """A heading without its unit, and the unit or "".

    >>> split_unit("SVL (mm)"), split_unit("mass_kg"), split_unit("tail_min")
    (('SVL', 'mm'), ('mass', 'kg'), ('tail_min', ''))
    """
    if (match := _BRACKETED.fullmatch(heading)) and _measure(unit := match[2].strip()):
        is_sex = unit in ("M", "F", "f")
        return (heading, "") if is_sex else (match[1], unit)
    if (match := _SUFFIXED.fullmatch(heading)) and _measure(unit := match[2].replace("_", " ")):
        key, above = unit.lower(), _SUFFIXED.fullmatch(match[1])
        if _PER.search(match[1]) and "per" not in key:
            return heading, ""
        if above and above[2].lower() not in _NEVER_BARE and _measure(above[2]):
            # In sla_mm2_mg the last is a divisor, but svl_m_mm may be the males'.
            is_quotient = len(above[2]) > 1 or above[2] == "g" or key == "s"
            if is_quotient:
                return above[1], f"{above[2]}/{unit}"
        is_clear = key == "g" or (len(key.rstrip("123")) > 1 or key in ("m2", "m3"))
        if re.search(_ONLY_AFTER.get(key, "$^"), match[1].lower()) or (
            is_clear and key not in _NEVER_BARE
        ):
            return match[1], unit
    return heading, ""


def conversion(unit: str, to: str) -> tuple[float, float] | None:
    """The factor and then the offset that turn one unit into another; None if there are none.

    >>> conversion("cm2", "mm²"), conversion("g", "mm")
    ((100.0, 0.0), None)
    """
    ours, theirs = _measure(unit), _measure(to)
    if ours is None or theirs is None:
        return (1.0, 0.0) if unit.casefold().split() == to.casefold().split() else None
    if ours[0] != theirs[0]:
        return None
    return float(f"{ours[1] / theirs[1]:.15g}"), (ours[2] - theirs[2]) / theirs[1]


def _measure(unit: str) -> tuple[Counter[str], float, float] | None:
    """A unit's powers of the dimensions, its size and its zero."""
    if degrees := _TEMPERATURE.fullmatch(unit):
        return Counter(temperature=1), *_TEMPERATURES["".join(degrees.groups("")).lower()]
    text = unit.translate(_PLAIN).replace("meter", "metre").replace("liter", "litre")
    if not text or _FACTOR.sub("", text):
        return None
    dimensions, size = Counter[str](), 1.0
    for joint, name, written in _FACTOR.findall(text):
        singular = name.lower().removesuffix("s") if len(name) > 2 else ""
        found = _EXACT.get(name) or _CASELESS.get(name.lower()) or _CASELESS.get(singular)
        if found is None:
            return None
        power = int(written or 1) * (-1 if joint.strip() in ("/", "per") else 1)
        size *= found[1] ** power
        for dimension in found[0]:
            dimensions[dimension] += power
    return dimensions, size, 0.0
