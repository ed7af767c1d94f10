"""The formats that are not tables, by how their files start, whether or not a reader knows them."""

import csv
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from traitwise.files import read_head, read_text

_SIGNATURES = {
    "NEXUS": r"\A\s*+#nexus",
    # A table's title may be in brackets too, but it closes them on its line, with no length inside.
    "Newick": r"\A\s*+(?:\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]\s*+)*+"
    r"\((?:[^()\r\n]*+(?!\))|[^()]*?:\s*+[-\d.\[{]|[^()]*+\)\w*+;\s*+(?:\(|\Z))",
    "PAML or r8s trees": r"\A\s*+(?:\d++[ \t]++\d++\s++|tree\s[^=\r\n]*+=[^(\r\n]*+)\(",
    "TPS": r"(?:\A|[\r\n])[ \t]*+LM3?[ \t]*+=[ \t]*+\d",
    "NTSYS": r"""\A(?:\s*+["'][^\r\n]*+)*+\s*+1 ++\d++(?:[LBE] ++\d|[^\r\n]*DIM *+=)""",
    "Morphologika": r"(?:\A|[\r\n])[ \t]*+\[[ \t]*+individuals[ \t]*+\]",
    "3D Slicer markups": r"\A[\s\S]{0,200}#\s?markups\s?fiducial",
    "TNT": r"(?:\A|[\r\n;'])[ \t]*+(?:xread\b|tread\W*?['(])",
    "RevBayes trees": r'\A"?Iteration"?[\t ,;][^\r\n]*+\s++"?\d[^(\r\n]*+\(',
    "Landmark Editor points": r"\A\W*+Version[ \t,;]++1(?:[.,]0)?\W++\d++\W++[SCP]\d{3}",
    "StereoMorph": r'\A[\s"]*+<(?:shapes|landmarks\.pixel)\b',
    "Amira": r'\A[\s"]*+#\W*+(?:AmiraMesh|Avizo|HyperMesh)',
    "MeshLab or Fiji points": r"\A\s*+(?:<\?[^<>]*+>\s*+)?"
    r"<(?:!DOCTYPE\W++)?(?:PickedPoints|namedpointset)",
    "OBO": r"(?:\A|[\r\n])(?:format-version:|\[Term\])",
    "FASTA": r"\A\s*+>[^\r\n]*+[\r\n]++[\w?*.-]++\s",
    "PHYLIP": r"\A\s*+\d++ ++\d++[ \t]*+[\r\n]++\s*+[a-z]\S*+[ \t]++\S{4}",
    "a 3D mesh": r"\A(?:ply\s++format |solid\b[^\r\n]*+\s++facet normal"
    r"|(?:(?:#|mtllib |[og] )[^\r\n]*+\s++)*+v(?: ++[-\d.e]++){3})",
    "PDF": r"\A%PDF-",
    "rich text": r"\A\{\\rtf",
    "a Git LFS pointer": r"\Aversion \S++\s++oid sha256:",
    "R data": r"\ARD[AX][23]\n",
    "JSON": r'\A\s*+(?:\[\s*+)?\{\s*+"',
    "XML or HTML": r"\A\s*+<(?:\?xml|!|svg|html|nex|phyloxml|beast)",
}
_TOP = 2**12


def known_format(path: Path) -> str:
    """The name of a file's format, or "" if it may be a table."""
    return _format_of(read_head(path))


# Each reader in turn asks about the same file.
@lru_cache(maxsize=1)
def _format_of(head: str) -> str:
    for text in dict.fromkeys([head, _as_typed(head[:_TOP].rpartition("\n")[0])]):
        for name, start in _SIGNATURES.items():
            if re.search(start, text, re.IGNORECASE):
                return name
    return ""


def read_format(path: Path) -> str:
    """The text of a file that is no table, less what a spreadsheet added if one saved it."""
    return _as_typed(read_text(path))


def _as_typed(text: str) -> str:
    """A spreadsheet pads every line to one width, and quotes the cells that hold marks."""
    top = text[:_TOP].splitlines()[:-1]
    for mark in "\t,;":
        if '"' not in text and not any(line.endswith(mark) for line in top):
            continue
        # One width comes of padding only if some line fills it.
        rows = _grid(text.splitlines(), mark) if not top or _grid(top, mark) else []
        if any(row[-1] for row in rows if row):
            return "".join(mark.join(_unpadded(row)) + "\n" for row in rows)
    return text


def _grid(lines: list[str], mark: str) -> list[list[str]]:
    """The cells of lines that are quoted and divided as a spreadsheet would have; or else none."""
    cell = rf'(?:"(?=[^"]*?[,;\t]|[^"]*+"")(?:[^"]++|"")*+"|[^"{mark}]*+)'
    if all(map(re.compile(rf"{cell}(?:{mark}{cell})*+").fullmatch, lines)):
        with suppress(csv.Error):
            rows = list(csv.reader(lines, delimiter=mark))
            return rows if len({len(row) for row in rows if row}) == 1 else []
    return []


def _unpadded(row: list[str]) -> list[str]:
    return row[: max((at for at, cell in enumerate(row, 1) if cell), default=0)]
