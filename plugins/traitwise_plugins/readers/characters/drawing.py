"""A user's SVG, copied through a list of what is allowed, so that only a drawing comes out."""

import re
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import attrs
from lxml import etree

from traitwise import LIMITS, InputError, listing, read_head

SVG = "http://www.w3.org/2000/svg"
SHAPES = {"path", "rect", "circle", "ellipse", "polygon", "polyline", "use"}
_ELEMENTS = SHAPES | {"svg", "g", "defs", "symbol", "line", "text", "tspan", "title", "style"}
_ELEMENTS |= {"linearGradient", "radialGradient", "stop", "clipPath", "image"}
#: Wrappers that mean nothing in a still picture, but hold part of it.
_GROUPS = {"a", "switch"}
_UNREMARKABLE = {"metadata", "desc"}
_ATTRIBUTE = re.compile(
    r"id|class|style|d|points|viewBox|preserveAspectRatio|transform|width|height|[cdfr]?[xy][12]?|r"
    r"|offset|opacity|color|display|visibility|overflow|spreadMethod|paint-order|vector-effect"
    r"|gradient(?:Units|Transform)|clipPathUnits|(?:fill|stroke|stop|font|text|clip)(?:-[a-z]+)*"
)
_LABELS = ("{http://www.inkscape.org/namespaces/inkscape}label", "data-name")
_HREFS = ("href", "{http://www.w3.org/1999/xlink}href")
_PICTURE = re.compile(r"data:image/(?:png|jpe?g);base64,[\sA-Za-z0-9+/=]*+")
#: In CSS, only escapes, at-rules and functions can reach outside; these functions cannot.
_HARMLESS = re.compile(
    r"""url\(\s*+['"]?#[\w.:-]++['"]?\s*+\)"""
    r"|\b(?:rgba?|hsla?|matrix|translate|scale|rotate|skew[XY])\s*+\("
)
_MOST_BYTES, _MOST_ELEMENTS = 30_000_000, 500_000


@attrs.frozen(eq=False)
class Drawing:
    """The root element of a clean copy, and findings about what was left out."""

    root: Any
    findings: tuple[str, ...] = ()

    suffix: ClassVar[str] = ".svg"

    def describe(self) -> list[str]:
        names = [e.get("data-name") or e.get("id") for e in self.root.iterdescendants()]
        return [f"A drawing. Its named parts: {listing(filter(None, names), 20) or 'none'}."]

    def to_text(self) -> str:
        return str(etree.tostring(self.root, encoding="unicode"))


class DrawingReader:
    """Reads a `Drawing`."""

    def recognises(self, source: object) -> bool:
        head = read_head(source).lstrip() if isinstance(source, Path) else ""
        return head.startswith("<") and "svg" in head

    def read(self, source: Path) -> Drawing:
        LIMITS.check_file(source, _MOST_BYTES)
        # libxml2 itself refuses nesting beyond 256 and entities that expand out of proportion.
        parser = etree.XMLParser(
            resolve_entities="internal",
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            parsed = etree.fromstring(source.read_bytes(), parser)
        except etree.XMLSyntaxError as error:
            fault = " ".join(str(error.msg).split())[:150]
            raise InputError(
                f"{source} cannot be read as SVG ({fault}); save it as plain SVG."
            ) from None
        if _name(parsed) != "svg":
            raise InputError(f"{source} is not an SVG drawing; save it as plain SVG.")
        root, dropped = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG}), Counter[str]()
        _copy(parsed, root, dropped)
        _refuse_expansion(source, root)
        if "viewBox" not in root.attrib:
            root.set("viewBox", f"0 0 {_pixels(root.get('width'))} {_pixels(root.get('height'))}")
        return Drawing(root, (f"Left out of the picture: {listing(dropped)}.",) if dropped else ())


def _name(element: Any) -> str:
    """An element's name, if it belongs to SVG."""
    space, _, name = str(element.tag).rpartition("}")
    return name if space in ("", "{" + SVG) and isinstance(element.tag, str) else ""


def _is_inert(css: str) -> bool:
    return not re.search(r"[(\\@<]", _HARMLESS.sub("", css))


def _copy(source: Any, target: Any, dropped: Counter[str]) -> None:
    for key, value in source.attrib.items():
        if key in _LABELS:
            target.set("data-name", value)
        elif key in _HREFS and _name(source) not in _GROUPS:
            is_image = _name(source) == "image"
            if _PICTURE.fullmatch(value) if is_image else re.fullmatch(r"#[\w.:-]++", value):
                target.set("href", value)
            else:
                dropped["references to other files"] += 1
        elif _ATTRIBUTE.fullmatch(key) and (key == "id" or _is_inert(value)):
            target.set(key, value)
        elif _ATTRIBUTE.fullmatch(key) or key.lower().startswith("on"):
            dropped["event handlers and styles that reach outside"] += 1
    if _name(source) == "style":
        rules = [rule + "}" for rule in (source.text or "").split("}")[:-1]]
        target.text = "".join(filter(_is_inert, rules))
        if not all(map(_is_inert, rules)):
            dropped["event handlers and styles that reach outside"] += 1
        return
    has_text = _name(source) in ("text", "tspan", "title")
    target.text = source.text if has_text else None
    for child in source:
        name = "g" if _name(child) in _GROUPS else _name(child)
        if name in _ELEMENTS:
            copy = etree.SubElement(target, f"{{{SVG}}}{name}")
            _copy(child, copy, dropped)
            copy.tail = child.tail if has_text else None
        elif name and name not in _UNREMARKABLE:
            dropped[f"{name[:30]} elements"] += 1


def _refuse_expansion(path: Path, root: Any) -> None:
    """Each ``use`` repeats what it refers to, so a small file can stand for a vast drawing."""
    targets = {f"#{e.get('id')}": e for e in reversed(list(root.iter())) if e.get("id")}
    pending, count = [root], 0
    while pending:
        element = pending.pop()
        pending += element
        if _name(element) == "use" and element.get("href") in targets:
            pending.append(targets[element.get("href")])
        if (count := count + 1) + len(pending) > _MOST_ELEMENTS:
            raise InputError(f"{path} draws over {_MOST_ELEMENTS:,} elements; simplify it.")


def _pixels(length: str | None) -> float:
    match = re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)(px|pt|mm|cm|in|)\s*", length or "")
    scales = {"pt": 96 / 72, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}
    return float(match[1]) * scales.get(match[2], 1) if match else 1000
