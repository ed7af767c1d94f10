"""Anatomy, from an OBO file or from a table with the columns child, parent and perhaps label."""

import io
import re
from pathlib import Path

import pandas as pd

from traitwise import Anatomy, InputError, known_format, name_key, read_text
from traitwise_plugins.readers.characters.columns import column
from traitwise_plugins.readers.tables.cells import naming, read_cells
from traitwise_plugins.readers.tables.top import top_rows

_NESTING = {"is_a", "part_of", "BFO:0000050", "OBO_REL:part_of"}
_LIMITED = re.compile(
    r"""(?:relationship|is_a|intersection_of):[^!{]*+\{[^}]*?"""
    r"""(?:gci_(?:relation|filler|predicate)|all_only="?true|ardinality="?0\b)"""
)
_CHILD, _PARENT = ("child", "term", "part"), ("parent", "part of")


class OboReader:
    """Reads the terms that are not obsolete, with their ``is_a`` and ``part_of`` links."""

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and known_format(source) == "OBO"

    def read(self, source: Path) -> Anatomy:
        import obonet

        lines = [line.strip() for line in read_text(source).splitlines()]
        limited = {line for line in lines if _LIMITED.match(line)}
        lines = [_as_link(line) for line in lines if line not in limited]
        # The parser wants a header with a name, and a blank line before each stanza.
        text = "\n".join(["ontology: anatomy", *filter(None, lines)]).replace("\n[", "\n\n[")
        try:
            graph = obonet.read_obo(io.StringIO(text))
        except (ValueError, KeyError) as error:
            fault = " ".join(str(error).split())[:120]
            raise InputError(f"{source} is not valid OBO ({fault}); download it again.") from None
        if not graph:
            raise InputError(f"{source} holds no terms; check that it is the file you meant.")
        typedefs = graph.graph["typedefs"]
        nesting = _NESTING | {t.get("id") for t in typedefs if name_key(t.get("name")) == "part of"}
        labels = {term: known.get("name") or term for term, known in graph.nodes(data=True)}
        links = ((part, whole) for part, whole, kind in graph.edges(keys=True) if kind in nesting)
        said = f"Links that hold only in some taxa or cases were left out ({len(limited):,})."
        return Anatomy(labels, tuple(dict.fromkeys(links)), (said,) if limited else ())


def _as_link(line: str) -> str:
    """A term defined as an intersection is a kind of its genus, and has each of its relations."""
    tag, _, value = line.partition(":")
    if tag != "intersection_of":
        return line
    is_relation = len(re.split(r"[!{]", value)[0].split()) > 1
    return f"{'relationship' if is_relation else 'is_a'}:{value}"


class PartReader:
    """Reads a table in which each row makes one term a part of another."""

    def recognises(self, source: object) -> bool:
        if isinstance(source, pd.DataFrame):
            return True
        keys = (set(map(name_key, row)) for row in top_rows(source, None))
        return any(row & {*_CHILD} and row & {*_PARENT} for row in keys)

    def read(self, source: Path | pd.DataFrame) -> Anatomy:
        findings: list[str] = []
        cells = read_cells(source, note=findings.append)
        children, parents = column(cells, *_CHILD), column(cells, *_PARENT)
        with naming(source):
            if not children or not parents:
                raise InputError("it needs rows under the headings child and parent; add them.")
        spelling: dict[str, str] = {}
        labels, links = dict[str, str](), []
        named = column(cells, "label", "name") or children
        for child, parent, label in zip(children, parents, named, strict=True):
            terms = [spelling.setdefault(Anatomy.key(t), t) for t in (child, parent) if t]
            labels |= {term: term for term in terms if term not in labels}
            if child and label:
                labels[terms[0]] = label
            if child and parent:
                links.append((terms[0], terms[1]))
        return Anatomy(labels, tuple(dict.fromkeys(links)), tuple(findings))
