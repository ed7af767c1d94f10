"""The continuous characters of a NEXUS or TNT file, as a table of traits."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import InputError, known_format, listing, read_format
from traitwise_plugins.readers import tnt
from traitwise_plugins.readers.characters.assumptions import Assumptions
from traitwise_plugins.readers.characters.blocks import blocks, first_of
from traitwise_plugins.readers.characters.declarations import Declarations
from traitwise_plugins.readers.characters.sets import concerning
from traitwise_plugins.readers.tables.cells import naming
from traitwise_plugins.readers.tables.layout import Cells
from traitwise_plugins.readers.tables.traits import TableReader
from traitwise_plugins.readers.tokens import commands

_CONTINUOUS = {
    "NEXUS": re.compile(r"(?i)\bdatatype\s*+=\s*+continuous"),
    "TNT": re.compile(r"(?i)(?:nstates\s++|&\s*+\[\s*+)cont"),
}


class ContinuousReader(TableReader):
    """Reads a `TraitTable` with a row for each taxon."""

    def recognises(self, source: object) -> bool:
        if not isinstance(source, Path) or not (stated := _CONTINUOUS.get(known_format(source))):
            return False
        return bool(stated.search(read_format(source)))

    def cells(self, source: Path | pd.DataFrame) -> Cells:
        with naming(source):
            if not isinstance(source, Path) or not self.recognises(source):
                raise InputError("it has no continuous characters of NEXUS or TNT; omit --reader.")
            return (_of_tnt if known_format(source) == "TNT" else _of_nexus)(read_format(source))


def _of_nexus(text: str) -> Cells:
    given = list(commands(text))
    if not (block := first_of(matrices := blocks(given), ["continuous"])):
        raise InputError("it has no complete MATRIX of DATATYPE=CONTINUOUS; export one.")
    gaps = {block.settings.get("missing", "?"), block.settings.get("gap", "-")}
    rows = {
        taxon: ["?" if cell in gaps else cell.strip("() ") for cell in cells]
        for taxon, cells in block.rows().items()
    }
    assumed = Assumptions(*block.labels())
    own = list(concerning(given, block.commands))
    Declarations(assumed, list(rows), {}, block.count).obey(own)
    if len(matrices) > 1:
        assumed.findings.append(f"Of {len(matrices)} matrices, the first continuous one was read.")
    return _cells(rows, assumed)


def _of_tnt(text: str) -> Cells:
    matrix = tnt.first_matrix(text)
    others = {n: kind for n, kind in enumerate(matrix.types, 1) if kind != "continuous"}
    assumed = Assumptions(*tnt.labels(text), others=others)
    if others:
        assumed.findings.append(f"The {len(others):,} characters of other types were left out.")
    return _cells(matrix.rows, assumed)


def _cells(rows: Mapping[str, Sequence[str]], assumed: Assumptions) -> Cells:
    kept = [[taxon, *cells] for taxon, cells in rows.items() if taxon not in assumed.deleted]
    if not kept:
        raise InputError("it deletes all its taxa; restore some.")
    names = ["species", *assumed.distinct_names(len(kept[0]) - 1)]
    places = sorted(set(range(len(names))) - {*assumed.others, *assumed.excluded})
    aside = [*(names[at] for at in sorted(assumed.excluded)), *sorted(assumed.deleted)]
    notes = {"The file sets aside": aside, "Commands that are not obeyed here": assumed.unobeyed}
    said = [f"{what}: {listing(items, 20)}." for what, items in notes.items() if items]
    columns = list(np.array(kept, dtype=object).T[places])
    return Cells([names[at] for at in places], columns, findings=assumed.findings + said)
