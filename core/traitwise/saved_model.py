"""``model.traitwise``: a zip archive of a recipe and its training data, and never a pickle.

Nothing fitted is stored, so a file depends on no library's internals: `apply` fits it again.
"""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import attrs
import pandas as pd

from traitwise.errors import InputError
from traitwise.files import LIMITS
from traitwise.option import ComponentSpec
from traitwise.registry import Registry
from traitwise.storage.estimators import EstimatorPacker, EstimatorUnpacker, stored_objects
from traitwise.storage.values import Unstorable

FORMAT = 2
_MANIFEST = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


@attrs.frozen(eq=False)
class SavedModel:
    """All that is needed to fit a model again.

    Attributes:
        study: The study that made it, and that applies it.
        recipe: The choices behind it, as JSON holds them. A component is there as its text.
        tables: The training data.
        components: Those components. The class and parameters of each instance are stored.
        format: The format that it was read from, for a study whose recipe has changed since.
    """

    study: str
    recipe: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    components: Sequence[ComponentSpec] = ()
    format: int = FORMAT
    _stored: "_Instances | None" = None

    def component(self, text: str) -> ComponentSpec:
        """The spec, or the unfitted instance, that a recipe's text stands for."""
        return text if self._stored is None else self._stored.rebuilt(text)

    def write(self, path: str | Path) -> None:
        """Save it."""
        packer = EstimatorPacker()
        instances = [each for each in self.components if not isinstance(each, str | None)]
        manifest = {
            "format": FORMAT,
            "traitwise": version("traitwise"),
            "study": self.study,
            "recipe": dict(self.recipe),
            "tables": {name: packer.pack(table) for name, table in self.tables.items()},
            "instances": {_one_line(each): _form(each, packer) for each in instances},
        }
        text = json.dumps(manifest, separators=(",", ":"), default=lambda value: value.tolist())
        parts = {_MANIFEST: text.encode(), "tables.bin": bytes(packer.block)}
        _write_zip(Path(path), parts, zipfile.ZIP_DEFLATED)
        if sum(map(len, parts.values())) > LIMITS.archive_ratio * Path(path).stat().st_size:
            # So compressible that reading could take it for a bomb.
            _write_zip(Path(path), parts, zipfile.ZIP_STORED)

    @classmethod
    def read(cls, path: str | Path, registry: Registry) -> Self:
        """Open a model file, trusting only the classes of the libraries and of these plugins."""
        path = Path(path)
        LIMITS.check_file(path)
        try:
            with zipfile.ZipFile(path) as archive:
                LIMITS.check_archive(path, archive)
                manifest = json.loads(_part(archive, _MANIFEST))
                if (written := manifest["format"]) > FORMAT:
                    raise InputError(f"{path} was saved by a later traitwise; upgrade to use it.")
                unpacker = EstimatorUnpacker(_part(archive, "tables.bin"), registry.packages())
                tables = {name: unpacker.unpack(form) for name, form in manifest["tables"].items()}
                if not all(isinstance(table, pd.DataFrame) for table in tables.values()):
                    raise TypeError
                stored = _Instances(dict(manifest.get("instances", {})), unpacker)
                if "fitted.json" in archive.namelist():
                    stored = _instances_of_format_1(archive, registry)
                return cls(
                    str(manifest["study"]), dict(manifest["recipe"]), tables, (), written, stored
                )
        except InputError:
            raise
        except _DAMAGE:
            raise InputError(
                f"{path} is not a traitwise model, or is damaged; give the model.traitwise "
                "that a study wrote."
            ) from None

    @staticmethod
    def recognises(path: Path) -> bool:
        """Whether a file looks like a saved model."""
        with path.open("rb") as file:
            start = file.read(64)
        return start.startswith(b"PK") and start[30:].startswith(_MANIFEST.encode())

    def describe(self) -> list[str]:
        """Sentences about what it holds."""
        sizes = (f"{n}, {len(t):,} rows by {t.shape[1]:,} columns" for n, t in self.tables.items())
        return [f"A model saved by {self.study}.", *(f"Training data: {size}." for size in sizes)]


@attrs.frozen
class _Instances:
    """The stored form of each instance, or why it has none, by its text or its class's name."""

    forms: Mapping[str, Any]
    unpacker: EstimatorUnpacker

    def rebuilt(self, text: str) -> ComponentSpec:
        name = text.partition("(")[0]
        form = self.forms.get(_one_line(text), self.forms.get(name))
        try:
            if isinstance(form, str):
                raise Unstorable(form)
            if form is None:
                return text
            instance = self.unpacker.unpack(form)
            if type(instance).__name__ not in text:
                raise Unstorable(f"the file holds a {type(instance).__name__} in its place")
            return instance
        except (*_DAMAGE, ImportError) as error:
            raise InputError(
                f"The model's {name[:80]} cannot be built again ({error}); make it a plugin, give "
                "that with --plugin, or run the study again."
            ) from None


def _instances_of_format_1(archive: zipfile.ZipFile, registry: Registry) -> _Instances:
    """It holds each instance only within the fitted model."""
    forms: dict[str, Any] = {}
    with suppress(*_DAMAGE):
        for form in stored_objects(json.loads(_part(archive, "fitted.json"))):
            forms.setdefault(form[2], form)
    return _Instances(forms, EstimatorUnpacker(_part(archive, "fitted.bin"), registry.packages()))


def _form(instance: object, packer: EstimatorPacker) -> Any:
    try:
        return packer.pack(instance)
    except (Unstorable, RecursionError, AttributeError) as error:
        return str(error)


def _one_line(spec: object) -> str:
    return " ".join(str(spec).split())


def _part(archive: zipfile.ZipFile, name: str) -> bytearray:
    data = bytearray()
    with archive.open(name) as file:
        # In pieces, so that a part that lies about its size cannot inflate first.
        while piece := file.read(2**20):
            data += piece
    return data


def _write_zip(path: Path, parts: Mapping[str, bytes], compression: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, compression, compresslevel=1)
