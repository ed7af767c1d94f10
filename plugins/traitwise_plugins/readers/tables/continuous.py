"""The continuous characters of a NEXUS or TNT file, as a table of traits."""

import re
from pathlib import Path

import pandas as pd

from traitwise import InputError, known_format, read_format
from traitwise_plugins.readers.tables.cells import naming
from traitwise_plugins.readers.tables.layout import Cells
from traitwise_plugins.readers.tables.traits import TableReader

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
        # This reader is asked about every table, so the two grammars wait until they are needed.
        from traitwise_plugins.readers.tables import matrices

        with naming(source):
            if not isinstance(source, Path) or not self.recognises(source):
                raise InputError("it has no continuous characters of NEXUS or TNT; omit --reader.")
            parse = matrices.of_tnt if known_format(source) == "TNT" else matrices.of_nexus
            return parse(read_format(source))
