"""Rendering a report as one page that needs no network."""

import base64
import math
import re
from collections.abc import Callable, Sequence
from numbers import Integral, Real

import jinja2

from traitwise.report.blocks import Plot, Report
from traitwise.study_file import Provenance

_NOT_ALLOWED_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def render(
    make_report: Callable[[], Report], verdicts: Sequence[str], provenance: Provenance
) -> dict[str, str]:
    """The text of ``report.html`` and of each figure, by file name."""
    report = make_report()
    plots = [b for section in report.sections for b in section.blocks if isinstance(b, Plot)]
    figures = {plot.name: _svg(plot) for plot in plots}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("traitwise.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "kind": lambda block: type(block).__name__}
    page = environment.get_template("page.html").render(
        report=report,
        verdicts=verdicts,
        provenance=provenance,
        images={name: base64.b64encode(svg.encode()).decode() for name, svg in figures.items()},
        citations=sorted({component.citation for component in provenance.used} - {""}),
    )
    return {"report.html": page} | {f"figures/{name}.svg": svg for name, svg in figures.items()}


def _svg(plot: Plot) -> str:
    if isinstance(plot.figure, str):
        return plot.figure
    from traitwise.report.theme import svg_text, themed

    with themed():
        return _NOT_ALLOWED_IN_XML.sub("", svg_text(plot.figure))


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        number = float(value)
        if math.isnan(number):
            return ""
        return (f"{number:,.0f}" if 100 <= abs(number) < 1e12 else f"{number:.3g}").replace(
            "-", "−"
        )
    return "" if value is None else str(value)
