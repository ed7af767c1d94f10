"""The discrete characters of a TNT file, with its ``ccode``, ``cnames`` and ``taxcode``."""

import re
import string
from collections.abc import Iterator
from pathlib import Path

from traitwise import Characters, InputError, known_format, match_names, read_format
from traitwise_plugins.readers import tnt
from traitwise_plugins.readers.characters.assumptions import Assumptions
from traitwise_plugins.readers.characters.cells import Alphabet
from traitwise_plugins.readers.characters.nexus import MatrixReader

_SYMBOLS = string.digits + string.ascii_uppercase[:22]
_CODE = re.compile(r"/\s*+\d++|(?:\d{1,9})?\.(?:\d{1,9})?|\d{1,9}|\{[^{}]*+\}|\S")
#: These change what a character costs, or which count; the rest steer a search for trees.
_UNOBEYED = ("costs", "smatrix", "cstree", "ancstates", "piwe", "xpiwe", "blocks", "xinact")


class TntReader(MatrixReader):
    """Reads `Characters`. Unlike TNT, it counts them from 1."""

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Path) or known_format(source) != "TNT":
            return False
        try:
            return set(tnt.first_matrix(read_format(source)).types) != {"continuous"}
        except InputError:
            return "xread" in dict(tnt.commands(read_format(source)))

    def parse(self, text: str) -> Characters:
        matrix = tnt.first_matrix(text)
        numbered = enumerate(matrix.types, 1)
        assumed = Assumptions(others={n: kind for n, kind in numbered if kind != "standard"})
        assumed.names, assumed.labels = tnt.labels(text)
        assumed.findings.append("TNT counts characters from 0; here its character 0 is number 1.")
        for name, rest in tnt.commands(text):
            if name == "procedure" and rest.strip() == "/":
                break
            if name == "ccode":
                is_obeyed = _ccode(rest, assumed, len(matrix.types))
            elif name == "taxcode":
                is_obeyed = _taxcode(rest, assumed, matrix.taxa)
            else:
                is_obeyed = len(name) < 2 or not any(each.startswith(name) for each in _UNOBEYED)
            if not is_obeyed:
                assumed.pass_over(name, rest)
        columns = Alphabet(_SYMBOLS).columns(matrix.rows, assumed.others)
        return assumed.matrix(matrix.taxa, columns, _SYMBOLS)


def _scope(word: str, count: int) -> Iterator[int]:
    """The members of ``3``, ``3.7``, ``3.`` or ``.``, counted from 0."""
    first, dot, last = word.partition(".")
    stop = int(last) + 1 if last else count if dot else int(first) + 1
    return iter(range(int(first or 0), min(stop, count)))


def _ccode(rest: str, assumed: Assumptions, count: int) -> bool:
    """Each mark holds for the characters after it, until its opposite or a ``*``."""
    kind, out, is_obeyed = "", None, True
    for word in _CODE.findall(rest):
        if word in "+-":
            kind = "ord" if word == "+" else "unord"
        elif word in "[]":
            out = word == "]"
        elif word == "*":
            kind, out = "", None
        elif word[0] in ".0123456789":
            numbers = {at + 1 for at in _scope(word, count)}
            if kind:
                assumed.types |= dict.fromkeys(numbers, kind)
            if out is not None:
                assumed.exclude(numbers, out)
        elif word != ")" and "".join(word.split()) != "/1":
            is_obeyed = False
    return is_obeyed


def _taxcode(rest: str, assumed: Assumptions, taxa: list[str]) -> bool:
    out, is_obeyed = False, True
    for word in re.findall(r"[-+]|[^\s+-]\S*+", rest):
        if word in "+-":
            out = word == "-"
            continue
        is_scope = re.fullmatch(r"[0-9]{0,9}\.?[0-9]{0,9}", word)
        rows = list(_scope(word, len(taxa))) if is_scope else match_names([word], taxa)
        is_obeyed &= -1 not in rows
        assumed.delete((taxa[row] for row in rows if row >= 0), out)
    return is_obeyed
