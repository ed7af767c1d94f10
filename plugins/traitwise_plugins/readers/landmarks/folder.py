"""A folder of landmark files, typically one to a specimen, in the order of their names."""

from pathlib import Path
from typing import Any

import attrs

from traitwise import InputError, Registry, Shapes, find_reader, known_format, listing
from traitwise_plugins.readers.landmarks.base import LandmarkReader
from traitwise_plugins.readers.landmarks.joining import joined

_SUFFIXES = (".fcsv", ".mrk.json", ".tps", ".nts", ".dta")
#: Tables beside the landmark files describe the specimens, or hold them over again.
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
        parts, skipped = {}, []
        for file in sorted(file for file in source.iterdir() if not file.name.startswith(".")):
            reader = self._reader(file)
            if reader is None and file.name.lower().endswith(_SUFFIXES):
                raise InputError(f"{file} is empty or damaged; mend it or move it away.")
            # SlicerMorph saves a specimen in both formats.
            twin = file.suffix == ".fcsv" and file.with_suffix(".mrk.json").is_file()
            if reader is None or twin:
                skipped.append(file.name)
                continue
            part = reader.read(file)
            unnamed = part.ids in (("0",), ("1",))
            parts[str(file)] = attrs.evolve(part, ids=[file.stem]) if unnamed else part
        if not parts:
            raise InputError(f"{source} holds no landmark files; give the folder that does.")
        shapes = joined(parts)
        left_out = [f"Not read from {source.name}: {listing(skipped)}."] if skipped else []
        return attrs.evolve(shapes, findings=(*shapes.findings, *left_out))

    def _reader(self, file: Path) -> Any:
        if file.is_dir() or (file.suffix.lower() in _TABLES and not known_format(file)):
            return None
        passed: dict[str, Any] = attrs.asdict(self, recurse=False) | {"screen": False}
        found = find_reader(passed.pop("registry"), file, ["Shapes"], **passed)
        return found[1] if found else None
