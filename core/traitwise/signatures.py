"""The formats that are not tables, by how their files start, whether or not a reader knows them."""

import re
from functools import lru_cache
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
    "TNT": r"\A\s*+(?:(?:[a-z]++[^;,\r\n]{0,200}+;|'[^']*+')\s*+){0,40}?"
    r"[xt]read(?:\s*+['(/]|\s++\d|\s[^,;\t]{0,200}?[\r\n]\d++ ++\d)",
    "RevBayes trees": r'\A"?Iteration"?[\t ,;][^\r\n]*+\s++"?\d[^(\r\n]*+\(',
    "Landmark Editor points": r"\A\W*+Version[ \t,;]++1(?:[.,]0)?\W++\d++\W++[SCP]\d{3}",
    "StereoMorph": r'\A[\s"]*+<(?:shapes|landmarks\.pixel)\b',
    "Amira": r'\A[\s"]*+#\s*+(?:AmiraMesh|Avizo|HyperMesh)',
    "MeshLab points": r"\A\s*+(?:<[?!][^<>]*+>\s*+)*+<PickedPoints",
    "OBO": r"(?:\A|[\r\n])(?:format-version:|\[Term\])",
    "FASTA": r"\A\s*+>[^\r\n]*+[\r\n]++[\w?*.-]++\s",
    "PHYLIP": r"\A\s*+\d++ ++\d++[ \t]*+[\r\n]++\s*+[a-z]\S*+[ \t]++\S{4}",
    "a 3D mesh": r"\A(?:ply\s++format |solid\b[^\r\n]*+\s++facet normal)",
    "PDF": r"\A%PDF-",
    "R data": r"\ARD[AX][23]\n",
    "JSON": r'\A\s*+(?:\[\s*+)?\{\s*+"',
    "XML or HTML": r"\A\s*+<(?:\?xml|!|svg|html|nex|phyloxml|beast)",
}


def known_format(path: Path) -> str:
    """The name of a file's format, or "" if it may be a table."""
    return _format_of(read_head(path))


# Each reader in turn asks about the same file.
@lru_cache(maxsize=1)
def _format_of(head: str) -> str:
    return next((name for name, start in _SIGNATURES.items() if re.search(start, head, re.I)), "")
