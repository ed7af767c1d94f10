"""Finding a column of a small table, such as annotations, by any of its usual headings."""

import pandas as pd

from traitwise import name_key
from traitwise_plugins.readers.tables.numbers import GAPS

_TERM = ("term", "term id", "onto id", "region", "body region", "part", "body part", "id")


def column(cells: pd.DataFrame, *headings: str) -> list[str]:
    """The cells under the first of some headings that a table has, with "" for gaps; or none."""
    names = {name_key(name): name for name in cells}
    found = [cells[names[heading]].tolist() for heading in headings if heading in names]
    return ["" if cell in GAPS else cell for cell in found[0]] if found else []


def terms_and_labels(cells: pd.DataFrame) -> list[tuple[str, str]]:
    """Each row's term and label; either stands in for the other."""
    terms, labels = column(cells, *_TERM), column(cells, "label")
    pairs = zip(terms or labels, labels or terms, strict=True)
    return [(term or label, label or term) for term, label in pairs]
