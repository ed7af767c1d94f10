"""A folder of landmark files, typically one to a specimen, in the order of their names."""

from collections.abc import Iterator
from pathlib import Path

import attrs

from traitwise import InputError, Shapes, listing
from traitwise_plugins.readers.landmarks.base import LandmarkReader
from traitwise_plugins.readers.landmarks.joining import joined
from traitwise_plugins.readers.landmarks.morphologika import MorphologikaReader
from traitwise_plugins.readers.landmarks.nts import NtsReader
from traitwise_plugins.readers.landmarks.slicer import FcsvReader, MarkupsReader
from traitwise_plugins.readers.landmarks.tps import TpsReader

_SUFFIXES = (".fcsv", ".mrk.json", ".tps", ".nts", ".dta")


@attrs.frozen
class FolderReader(LandmarkReader):
    """Reads `Shapes` from Slicer, TPS, NTS and Morphologika files; ``curves`` is as for TPS."""

    curves: bool = True

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and source.is_dir()

    def parse(self, source: Path) -> Shapes:
        if not source.is_dir():
            raise InputError(f"{source} is not a folder; omit --reader.")
        parts, skipped = {}, []
        for file in _files(source):
            reader = next((r for r in self._readers() if r.recognises(file)), None)
            if reader is None and file.name.lower().endswith(_SUFFIXES):
                raise InputError(f"{file} is empty or damaged; mend it or move it away.")
            # SlicerMorph saves a specimen in both formats.
            twin = file.suffix == ".fcsv" and file.with_suffix(".mrk.json").is_file()
            if reader is None or twin:
                skipped.append(file.name)
                continue
            part = reader.parse(file)
            unnamed = part.ids in (("0",), ("1",))
            parts[str(file)] = attrs.evolve(part, ids=[file.stem]) if unnamed else part
        if not parts:
            raise InputError(f"{source} holds no landmark files; give the folder that does.")
        shapes = joined(parts)
        left_out = [f"Not read from {source.name}: {listing(skipped)}."] if skipped else []
        return attrs.evolve(shapes, findings=(*shapes.findings, *left_out))

    def _readers(self) -> Iterator[LandmarkReader]:
        for reader in (FcsvReader, MarkupsReader, NtsReader, MorphologikaReader):
            yield reader(missing=self.missing, usual_codes=self.usual_codes)
        yield TpsReader(self.curves, missing=self.missing, usual_codes=self.usual_codes)


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if not file.name.startswith("."))
