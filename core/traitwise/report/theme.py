"""One look for every figure."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from traitwise.report.colours import COLOURS, GREY, INK

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    # A dollar sign in a user's label is not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "traitwise",
}


@contextmanager
def themed() -> Iterator[None]:
    """Draw and save figures in the report's style, whatever a matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # The browser sets the text, and has the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(
    count: int = 1, columns: int = 3, width: float = 8.4, height: float = 2.8
) -> tuple[Figure, list[Axes]]:
    """A figure of some width in inches, with a grid of panels that are each of some height."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def svg_text(figure: Figure) -> str:
    """A figure as SVG; artists drawn with ``rasterized=True`` become one embedded image."""
    if engine := figure.get_layout_engine():
        # Left to savefig, the layout would cost a whole extra drawing.
        engine.execute(figure)
        figure.set_layout_engine(None)
    text = io.StringIO()
    figure.savefig(text, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return text.getvalue()
