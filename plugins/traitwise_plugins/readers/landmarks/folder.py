"""A folder of landmark files, typically one to a specimen, in the order of their names."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from traitwise import InputError, Registry, Shapes, find_reader, known_format, listing
from traitwise_plugins.readers.landmarks.base import LandmarkReader, noting
from traitwise_plugins.readers.landmarks.joining import joined

_SUFFIXES = (".fcsv", ".mrk.json", ".tps", ".nts", ".dta", ".pts", ".pp", ".landmarkascii")
#: Beside other landmark files, these describe the specimens or hold them over again.
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")


@attrs.frozen
class FolderReader(LandmarkReader):
    """Reads `Shapes` with every installed reader of them; ``curves`` is as for TPS."""

    curves: bool = True
    registry: Registry = attrs.Factory(Registry.installed)

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) and source.is_dir()

    def parse(self, source: Path) -> Shapes:
        if not source.is_dir():
            raise InputError(f"{source} is not a folder; omit --reader.")
        files = sorted(file for file in source.iterdir() if not file.name.startswith("."))
        tables = {f for f in files if f.suffix.lower() in _TABLES and not known_format(f)}
        parts = self._read([f for f in files if f not in tables]) or self._read(sorted(tables))
        skipped = [file.name for file in files if str(file) not in parts]
        if not parts:
            raise InputError(f"{source} holds no landmark files; give the folder that does.")
        shapes = joined(parts)
        if not skipped:
            return shapes
        return noting(shapes, f"Not read from {source.name}: {listing(skipped)}.")

    def _read(self, files: Sequence[Path]) -> dict[str, Shapes]:
        passed: dict[str, Any] = attrs.asdict(self, recurse=False) | {"screen": False}
        registry, parts = passed.pop("registry"), {}
        for file in files:
            # SlicerMorph saves a specimen in both formats.
            is_copy = file.suffix == ".fcsv" and file.with_suffix(".mrk.json").is_file()
            if is_copy or file.is_dir():
                continue
            if found := find_reader(registry, file, ["Shapes"], **passed):
                part = found[1].read(file)
                unnamed = part.ids in (("0",), ("1",))
                parts[str(file)] = attrs.evolve(part, ids=[file.stem]) if unnamed else part
            elif file.name.lower().endswith(_SUFFIXES):
                raise InputError(f"{file} is empty or damaged; mend it or move it away.")
        return parts
