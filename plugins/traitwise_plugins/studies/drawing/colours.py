"""Colours for values along a scale, and for things that must be told apart."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from traitwise import Floats
from traitwise.report import COLOURS, GREY
from traitwise_plugins.studies.drawing.sketch import MARKERS, WIDTH, Axis, Look, Sketch


def _ramp(anchors: str, count: int = 64) -> tuple[str, ...]:
    """Shades that pass evenly through some colours."""
    points = np.frombuffer(bytes.fromhex(anchors), np.uint8).reshape(-1, 3)
    places = np.linspace(0, len(points) - 1, count)
    shades = np.column_stack([np.interp(places, range(len(points)), part) for part in points.T])
    return tuple(f"#{shade.tobytes().hex()}" for shade in shades.round().astype(np.uint8))


#: Van der Walt and Smith's scales. Both stop short of the yellow that vanishes on white.
VIRIDIS = _ramp("440154 482878 3e4a89 30698e 25848e 1fa088 38b977 73d056 bddf26")
PLASMA = _ramp("0d0887 46039f 7201a8 9a169f bc3587 d6556d eb7655 fa9c3c fdc627")
#: Points along Mikhailov's turbo.
_RAINBOW = "30123b 4685fa 28bceb 1ae4b6 a4fc3c faba39 e4450a 7a0403"
_STATES = (*COLOURS, "#f0e442", "#8c510a", "#b2df8a", GREY)
#: How many series `look` tells apart.
LOOKS = len(COLOURS) * len(MARKERS)


def look(place: int) -> Look:
    """A series' colour and marker. Neighbours differ in both, so that they survive grey print."""
    return COLOURS[place % len(COLOURS)], MARKERS[place % len(MARKERS)]


def state_colours(count: int) -> Sequence[str]:
    """A colour for each of a character's states."""
    return _STATES[:count] if count <= len(_STATES) else _ramp(_RAINBOW, count)


@attrs.frozen
class ColourScale:
    """Gives values from ``low`` to ``high`` their shades, and NaN grey."""

    low: float
    high: float
    log: bool = False
    shades: Sequence[str] = VIRIDIS

    @classmethod
    def around(cls, values: Floats, log: bool = False, shades: Sequence[str] = VIRIDIS) -> Self:
        axis = Axis.around(values, 0, 1, log)
        return cls(axis.low, axis.high, log, shades)

    def __call__(self, values: ArrayLike) -> NDArray[np.str_]:
        places = Axis(self.low, self.high, 0, len(self.shades) - 1, self.log)(values).round()
        return np.array([*self.shades, GREY]).take(np.nan_to_num(places, nan=-1).astype(np.int64))

    def key(self, sketch: Sketch, label: str, high_first: bool = False) -> None:
        """Add the key to the foot of a sketch."""
        ends, y = (0.3 * WIDTH, 0.7 * WIDTH)[:: -1 if high_first else 1], sketch.height + 18
        axis = Axis(self.low, self.high, ends[0], ends[1], self.log)
        starts = np.linspace(axis.start, axis.stop, len(self.shades), endpoint=False)
        # Each shade runs on to the end, under the next, so that no seams show.
        sketch.lines(starts, y - 6, axis.stop, y - 6, self.shades, 12)
        sketch.x_axis(axis, y, label)
        sketch.height = y + 40
