"""What a report is made of. All text is escaped when the page is rendered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    import pandas as pd
    from markupsafe import Markup
    from matplotlib.figure import Figure


@attrs.frozen
class Table:
    """A table; the page can sort and search a long one, and shows its first ``most_rows``."""

    frame: "pd.DataFrame"
    caption: str = ""
    most_rows: int = 200


@attrs.frozen
class Plot:
    """A figure, or the text of an SVG drawing. It is also saved as ``figures/<name>.svg``."""

    name: str
    figure: "Figure | str"
    caption: str


@attrs.frozen
class Widget:
    """Interactive HTML, rendered by the study from a template with autoescaping."""

    html: "Markup"
    caption: str = ""


#: A plain string is a paragraph.
Block = str | Table | Plot | Widget


@attrs.frozen
class Section:
    """A heading and what stands under it."""

    title: str
    blocks: Sequence[Block]


@attrs.frozen
class Report:
    """A study's part of the page, between the verdicts and the citations.

    Attributes:
        methods: A paragraph that a user could put in a paper.
        overview: What opens the page in place of the verdicts, such as a small table of them.
    """

    title: str
    sections: Sequence[Section]
    methods: str
    overview: Sequence[Block] = ()
