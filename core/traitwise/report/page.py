"""Rendering a report as one page that needs no network."""

import base64
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real

import jinja2

from traitwise.report.blocks import Plot, Report
from traitwise.study_file import Provenance

_NOT_ALLOWED_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def render(
    make_report: Callable[[], Report], verdicts: Sequence[str], provenance: Provenance
) -> dict[str, str]:
    """The text of ``report.html`` and of each figure, by file name."""
    failures: list[str] = []
    report = Report(provenance.study, [], "")
    with drawing("The report", failures):
        report = make_report()
    figures = {}
    for block in [*report.overview, *(b for section in report.sections for b in section.blocks)]:
        if isinstance(block, Plot):
            with drawing(f"The figure {block.name}", failures):
                figures[block.name] = _svg(block)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("traitwise.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell_text, "kind": lambda block: type(block).__name__}
    page = environment.get_template("page.html").render(
        report=report,
        verdicts=verdicts,
        failures=failures,
        provenance=provenance,
        images={name: base64.b64encode(svg.encode()).decode() for name, svg in figures.items()},
        citations=sorted({component.citation for component in provenance.used} - {""}),
    )
    return {"report.html": page} | {f"figures/{name}.svg": svg for name, svg in figures.items()}


@contextmanager
def drawing(what: str, failures: list[str]) -> Iterator[None]:
    """Turn a failure to draw into a warning, so that it never costs a finished study its tables."""
    try:
        yield
    except Exception as error:
        failures.append(f"{what} could not be drawn ({type(error).__name__}: {error}).")
        warnings.warn(failures[-1], RuntimeWarning, stacklevel=3)


def _svg(plot: Plot) -> str:
    if isinstance(plot.figure, str):
        return plot.figure
    from traitwise.report.theme import svg_text, themed

    with themed():
        return _NOT_ALLOWED_IN_XML.sub("", svg_text(plot.figure))


def cell_text(value: object) -> str:
    """A value as a page shows it."""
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
