"""Finding a column of a small table, such as annotations, by any of its usual headings."""

import re

import pandas as pd

from traitwise import name_key
from traitwise_plugins.readers.tables.numbers import GAPS

#: What a spreadsheet makes of 1/2 or 1-14, and of a whole number.
DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d{4}|\d\d?-[A-Za-z]{3}|[A-Za-z]{3}-\d\d")
WHOLE = re.compile(r"(-?[0-9]{1,9})(?:\.0*+)?(?:[eE]\+?0++)?")
_TERM = ("term", "term id", "onto id", "region", "body region", "part", "body part", "id")


def column(cells: pd.DataFrame, *headings: str) -> list[str]:
    """The cells under the first of some headings that a table has, with "" for gaps; or none."""
    names = {name_key(name): name for name in cells}
    found = [cells[names[heading]].tolist() for heading in headings if heading in names]
    return ["" if cell in GAPS else cell for cell in found[0]] if found else []


def number_column(cells: pd.DataFrame, *headings: str) -> list[str]:
    """A `column` that may hold whole numbers, with 12.0 as 12."""
    return [whole[1] if (whole := WHOLE.fullmatch(c)) else c for c in column(cells, *headings)]


def terms_and_labels(cells: pd.DataFrame) -> list[tuple[str, str]]:
    """Each row's term and label; either stands in for the other."""
    terms, labels = ([c.rstrip(".") for c in column(cells, *of)] for of in (_TERM, ["label"]))
    pairs = zip(terms or labels, labels or terms, strict=True)
    return [(term or label, label or term) for term, label in pairs]
