"""``study.toml``: what a result came from, and enough to repeat it.

format = 2
study = "predict"
[options]           # paths are relative to this file
[inputs]            # SHA-256 of each input file
[outputs]           # SHA-256 of each file written; --overwrite removes no others
[versions]

A preset is the same file, with only ``[options]`` and perhaps ``study``.
"""

import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs
import tomli_w

from traitwise import option
from traitwise.components import Component
from traitwise.errors import InputError
from traitwise.files import LIMITS, csv_text, read_toml
from traitwise.names import find_name
from traitwise.options import Options, declared
from traitwise.report.folder import STUDY_FILE, Writer, sealed, sha256, text_writer

FORMAT = 2
_LIBRARIES = ("traitwise", "numpy", "scipy", "pandas", "scikit-learn", "numba", "lightgbm")


def digest(path: Path) -> str:
    """The SHA-256 of a file, or of the files in a folder."""
    if path.is_dir():
        parts = [digest(file) for file in sorted(path.iterdir()) if file.is_file()]
        return hashlib.sha256("".join(parts).encode()).hexdigest()
    LIMITS.check_file(path)
    return sha256(path)


@attrs.frozen
class Provenance:
    """The study, options and inputs behind a result, and what was noticed on the way."""

    study: str
    options: Options
    digests: Mapping[Path, str]
    findings: Sequence[str]
    used: Sequence[Component]
    simulated: bool = False

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: version(name) for name in _LIBRARIES}

    def writers(self, out: Path, outputs: Sequence[str]) -> dict[str, Writer]:
        """The study file, and a copy of each input that has no lasting file of its own."""
        copies: dict[str, Writer] = {}
        digests = {}

        def recorded(name: str, kind: option.Kind, value: Any) -> Any:
            if not isinstance(kind, option.File) or kind.is_name(value):
                return value if isinstance(value, str | int | float) else repr(value)
            if not isinstance(value, Path):
                suffix, text = _as_file(value)
                place = f"inputs/{name}{suffix}"
                copies[place] = text_writer(text)
            elif self.simulated:
                place = f"inputs/{value.name}"
                copies[place] = partial(shutil.copyfile, value)
            else:
                place = _path_from(out, value)
                digests[place] = self.digests[value]
            return place

        options: dict[str, Any] = {}
        for field in declared(type(self.options)):
            name, kind, value = field.name, field.kind, getattr(self.options, field.name)
            if kind.local or value is None:
                continue
            if isinstance(value, dict):
                options[name] = value
            elif not kind.many:
                options[name] = recorded(name, kind, value)
            elif value or field.default:
                options[name] = [recorded(f"{name}-{n}", kind, v) for n, v in enumerate(value, 1)]

        def write(path: Path) -> None:
            document = {
                "format": FORMAT,
                "study": self.study,
                **({"simulated": True} if self.simulated else {}),
                "options": options,
                "inputs": digests,
                "outputs": {name: sha256(path.parent / name) for name in [*outputs, *copies]},
                "versions": self.versions,
            }
            text_writer(sealed(tomli_w.dumps(document)))(path)

        return copies | {STUDY_FILE: write}


def _path_from(folder: Path, file: Path) -> str:
    folder, file = folder.resolve(), file.resolve()
    same_drive = folder.anchor == file.anchor
    return Path(os.path.relpath(file, folder) if same_drive else file).as_posix()


def _as_file(data: Any) -> tuple[str, str]:
    """The suffix and text of a file that stands for data in memory."""
    import pandas as pd

    from traitwise.data.table import TraitTable

    items = data if isinstance(data, list | tuple) else [data]
    if items and all(hasattr(type(item), "to_text") for item in items):
        return items[0].suffix, "".join(item.to_text() for item in items)
    return ".csv", csv_text(TraitTable.with_index_as_columns(pd.DataFrame(data)))


@attrs.frozen
class StudyFile:
    """A study file or preset as read."""

    path: Path
    document: Mapping[str, Any]

    @classmethod
    def read(cls, path: Path) -> "StudyFile":
        document = read_toml(path)
        types = {"format": int, "study": str, "simulated": bool}
        types |= dict.fromkeys(["options", "inputs", "outputs", "versions"], dict)
        # Checked first, as a later format may have other keys.
        if isinstance(written := document.get("format"), int) and written > FORMAT:
            raise InputError(f"{path} was written by a later traitwise; upgrade to run it.")
        for key, value in document.items():
            if not isinstance(value, types.get(key, ())):
                raise InputError(
                    f"{path}: {key!r} does not belong at the top of a study file in that form; "
                    'write study = "name" there and the options under [options].'
                )
        return cls(path, document)

    def options(self, options_class: type[Options]) -> dict[str, Any]:
        """Its options, with paths resolved. Those that run code or place output are refused."""
        fields = {field.name: field for field in declared(options_class)}
        renamed = options_class.former_names.get(self.document.get("format", FORMAT), {})
        found = {}
        for written, value in self.document.get("options", {}).items():
            key = renamed.get(written, written)
            field = fields[find_name(key.replace("-", "_"), fields, f"option for {self.path}")]
            if field.kind.local and field.name != "preset":
                raise InputError(
                    f"{self.path} may not set {key!r}; remove it and give {field.flag} yourself."
                )
            if isinstance(field.kind, option.File) and not field.kind.is_name(value):
                many = isinstance(value, list) and field.kind.many
                value = [self._beside(item) for item in value] if many else self._beside(value)
            if field.name in found:
                raise InputError(f"{self.path} sets {field.name} twice; keep one.")
            found[field.name] = value
        return found

    def changed_inputs(self) -> list[str]:
        """The inputs whose content is not what the study first ran on."""
        digest_once = cache(digest)
        return [
            name
            for name, expected in self.document.get("inputs", {}).items()
            if self._beside(name).is_file() and digest_once(self._beside(name)) != expected
        ]

    def _beside(self, name: object) -> Path:
        if not isinstance(name, str) or not name.strip() or "\0" in name:
            raise InputError(f"{self.path} has {name!r} for a path; write a file's name in quotes.")
        # Backslashes are folders in a file from Windows.
        relative = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
        return Path(os.path.normpath(self.path.resolve().parent / relative))
