"""The files that the user has given the app, and what `check` says of them."""

import functools
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import attrs

import traitwise
from traitwise import InputError, Registry

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[-.~ ]|[. ]$')
_MOST_NAME_BYTES = 200


@attrs.frozen(eq=False)
class Reading:
    """What a file was found to hold, or why it could not be read.

    Attributes:
        kind: The name of its data type.
        columns: The headings of a table.
        species: That of each row.
        suggestions: For each of its species that a tree lacks, what it might stand for.
    """

    name: str
    kind: str = ""
    description: Sequence[str] = ()
    findings: Sequence[str] = ()
    error: str = ""
    columns: Sequence[str] = ()
    species: Sequence[str] = ()
    suggestions: Sequence[Any] = ()


class Uploads:
    """A folder of files, or of folders of landmark files, that requests know only by name."""

    def __init__(self, folder: Path, plugins: Any = ()) -> None:
        self.folder, self._plugins = folder, plugins
        self._read = functools.lru_cache(maxsize=256)(self._check)
        folder.mkdir(mode=0o700, exist_ok=True)

    def names(self) -> list[str]:
        """The newest first."""
        paths = sorted(self.folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime_ns)
        return [path.name for path in paths]

    def path(self, name: str) -> Path:
        if name not in self.names():
            raise InputError(f"No file named {name!r} has been added; add it first.")
        return self.folder / name

    def add(self, name: str, stream: IO[bytes]) -> str:
        """Keep a file in place of any of that name; gives the name that it got."""
        with self._adding(name) as path:
            _copy(stream, path)
        return path.name

    def add_folder(self, name: str, files: Iterable[tuple[str, IO[bytes]]]) -> str:
        """The same for a folder, given its files' names and content."""
        with self._adding(name) as folder:
            folder.mkdir()
            for file, stream in files:
                _copy(stream, folder / plain_name(file))
        return folder.name

    def remove(self, name: str) -> None:
        """Runs keep their own copies."""
        path = self.path(name)
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def settle(self, data: str, synonyms: Mapping[str, str]) -> str:
        """Keep the names to use for a file's species; gives the name of that synonyms file."""
        import pandas as pd

        pairs = pd.DataFrame(synonyms.items(), columns=["name", "use"])
        return self.add(settled_names(data), io.BytesIO(traitwise.csv_text(pairs).encode()))

    def reading(self, name: str, **options: Any) -> Reading:
        """What `check` finds with some of its options, whose files are paths."""
        paths = [self.path(name), *(v for v in options.values() if isinstance(v, Path))]
        return self._read(name, tuple(options.items()), tuple(p.stat().st_mtime_ns for p in paths))

    def without_folder(self, message: str) -> str:
        return message.replace(f"{self.folder}{os.sep}", "")

    @staticmethod
    def load_readers(registry: Registry) -> None:
        """Import them while the user is still choosing files."""
        for entry in registry.entries("reader"):
            with suppress(ImportError):
                traitwise.load(entry.component.factory)

    @contextmanager
    def _adding(self, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            yield (new := Path(scratch, plain_name(name)))
            with suppress(InputError):
                self.remove(new.name)
            new.rename(self.folder / new.name)

    def _check(self, name: str, options: tuple[tuple[str, Any], ...], _versions: object) -> Reading:
        try:
            found = traitwise.check(self.folder / name, plugin=self._plugins, **dict(options))
        except InputError as error:
            return Reading(name, error=self.without_folder(str(error)))
        data = found.data
        is_table = isinstance(data, traitwise.TraitTable)
        return Reading(
            name,
            "SavedModel" if data is None else type(data).__name__,
            next(iter(found.descriptions.values())),
            [self.without_folder(finding) for finding in found.findings],
            columns=list(data.frame if is_table else getattr(data, "labels", ())),
            species=getattr(data, "species", None) or (),
            suggestions=found.suggestions,
        )


def settled_names(data: str) -> str:
    """What the synonyms that were settled on the page for a file are called."""
    return f"{Path(data).stem}-settled-names.csv"


def _copy(stream: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)


def plain_name(name: str) -> str:
    """An upload's name, as one that any system can keep and that leads to no other folder."""
    name = _NOT_IN_A_NAME.sub("_", re.split(r"[/\\]", name)[-1])
    if not 0 < len(name.encode()) <= _MOST_NAME_BYTES:
        raise InputError("That file's name is empty or too long; rename it.")
    if name.lower().endswith(".toml"):
        raise InputError(f"{name} names other files on this computer; run it from the terminal.")
    return name
