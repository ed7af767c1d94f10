"""The user's drawing, coloured and given a key."""

import copy
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from lxml import etree

from traitwise.report import INK, Plot
from traitwise_plugins.readers.characters.drawing import SHAPES, SVG
from traitwise_plugins.studies.drawing.colours import PLASMA, ColourScale
from traitwise_plugins.studies.phenome.canvas import Canvas
from traitwise_plugins.studies.phenome.colours import rate_colours

_UNPAINTED = "#e4e7ea"
_WIDTH, _HEIGHT, _KEY, _LINE, _TITLE = 820, 480, 540, 20, 32
_FILL = re.compile(r"(?:^|[;{\s])fill\s*+:\s*+([^;}]*+)")


def paintings(canvas: Canvas, tables: Mapping[str, pd.DataFrame]) -> list[Plot]:
    """A painting for each branch and time asked for, all on one scale."""
    views = canvas.values(tables)
    values = np.array([value for view in views.values() for value in view.values()])
    scale = (
        rate_colours(values) if canvas.own is None else ColourScale.around(values, False, PLASMA)
    )
    return [
        Plot(
            "anatomy" if len(views) == 1 else f"anatomy_{number}",
            _paint(canvas, title, view, scale),
            f"{title}: {canvas.statistic.replace('_', ' ')} by region; other parts are grey.",
        )
        for number, (title, view) in enumerate(views.items(), 1)
    ]


def _paint(canvas: Canvas, title: str, values: Mapping[str, float], scale: ColourScale) -> str:
    drawing = copy.deepcopy(canvas.drawing)
    elements, filled = list(drawing.iter()), _filled_shapes(drawing)
    colours = dict(zip(values, scale(list(values.values())).tolist(), strict=True))
    fills = dict.fromkeys(filled, _UNPAINTED)
    for name, colour in colours.items():
        for part in (elements[at] for at in canvas.parts[name]):
            # A part that is only an outline is filled in.
            fills |= dict.fromkeys([e for e in part.iter() if e in filled] or part.iter(), colour)
    for element, colour in fills.items():
        element.set("style", f"{element.get('style', '')};fill:{colour}!important".lstrip(";"))
    height = _TITLE + max(_HEIGHT, _LINE * (len(values) + 3))
    page = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG})
    page.attrib.update({"width": str(_WIDTH), "viewBox": f"0 0 {_WIDTH} {height}"})
    drawing.attrib.update(
        {"x": "0", "y": str(_TITLE), "width": str(_KEY - 20), "height": str(_HEIGHT)}
    )
    page.append(drawing)

    def add(tag: str, text: str | None, style: str, **place: int) -> None:
        attributes = {key: str(value) for key, value in place.items()}
        element = etree.SubElement(page, f"{{{SVG}}}{tag}", attributes, style=style)
        element.text = text and re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text)

    font = f"font:13px sans-serif;fill:{INK}"
    add(
        "text",
        canvas.statistic.replace("_", " "),
        f"{font};font-weight:600",
        x=_KEY,
        y=_TITLE + _LINE,
    )
    add("text", title[:100], f"{font};font-size:16px;font-weight:600", x=4, y=_LINE)
    for row, name in enumerate(sorted(values, key=lambda name: -values[name]), 2):
        y = _TITLE + row * _LINE
        add("rect", None, f"fill:{colours[name]}", x=_KEY, y=y - 12, width=14, height=14)
        add("text", f"{values[name]:.3g}", font, x=_KEY + 20, y=y)
        add("text", name, font, x=_KEY + 85, y=y)
    return str(etree.tostring(page, encoding="unicode"))


def _filled_shapes(drawing: Any) -> set[Any]:
    """The shapes that are areas, not outlines, by their own fill or an inherited one."""
    by_class: dict[str, str] = {}
    for sheet in drawing.iter(f"{{{SVG}}}style"):
        for rule in (sheet.text or "").split("}"):
            if fill := _FILL.search(rule):
                names = re.findall(r"\.([\w-]++)", rule.partition("{")[0])
                by_class |= dict.fromkeys(names, fill[1])
    fills: dict[Any, str] = {None: "black"}
    for element in drawing.iter():
        given = [
            *_FILL.findall(element.get("style", "")),
            *map(by_class.get, element.get("class", "").split()),
            element.get("fill"),
        ]
        fills[element] = next(filter(None, given), fills[element.getparent()]).strip()
    # What a ``use`` repeats takes its fill from that element.
    shown = {
        e for e in drawing.iter(*(f"{{{SVG}}}{name}" for name in SHAPES)) if fills[e] != "none"
    }
    return shown - {e for defs in drawing.iter(f"{{{SVG}}}defs") for e in defs.iter()}
