"""The continuous characters of a NEXUS or TNT file, as a table's cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from traitwise import InputError
from traitwise_plugins.readers import tnt
from traitwise_plugins.readers.characters.assumptions import UNOBEYED, Assumptions, listed
from traitwise_plugins.readers.characters.blocks import blocks, first_of
from traitwise_plugins.readers.characters.declarations import Declarations
from traitwise_plugins.readers.characters.sets import concerning
from traitwise_plugins.readers.tables.layout import Cells
from traitwise_plugins.readers.tokens import commands


def of_nexus(text: str) -> Cells:
    """The first continuous matrix, less what the file sets aside."""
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


def of_tnt(text: str) -> Cells:
    """The continuous characters of the first matrix."""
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
    said = listed({"The file sets aside": aside, UNOBEYED: assumed.unobeyed})
    columns = list(np.array(kept, dtype=object).T[places])
    return Cells([names[at] for at in places], columns, findings=assumed.findings + said)
