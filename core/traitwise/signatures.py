"""The formats that are not tables, by how their files start, whether or not a reader knows them."""

import re
from pathlib import Path

from traitwise.files import read_head

_SIGNATURES = {
    "NEXUS": r"\A\s*+#nexus",
    # A table's title may be in brackets too, but it closes them on its line, with no length inside.
    "Newick": r"\A\s*+(?:\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]\s*+)*+"
    r"\((?:[^()\r\n]*+(?!\))|[^()]*?:\s*+[-\d.\[{]|[^()]*+\)\w*+;\s*+(?:\(|\Z))",
    "TPS": r"(?:\A|[\r\n])[ \t]*+LM3?[ \t]*+=[ \t]*+\d",
    "NTSYS": r"""\A(?:\s*+["'][^\r\n]*+)*+\s*+1 ++\d++(?:[LBE] ++\d|[^\r\n]*DIM *+=)""",
    "Morphologika": r"(?:\A|[\r\n])[ \t]*+\[[ \t]*+individuals[ \t]*+\]",
    "3D Slicer markups": r"\A[\s\S]{0,200}#\s?markups\s?fiducial",
    "JSON": r'\A\s*+\{\s*+"',
    "XML or HTML": r"\A\s*+<(?:\?xml|!|svg|html)",
}


def known_format(path: Path) -> str:
    """The name of a file's format, or "" if it may be a table."""
    head = read_head(path)
    return next((name for name, start in _SIGNATURES.items() if re.search(start, head, re.I)), "")
