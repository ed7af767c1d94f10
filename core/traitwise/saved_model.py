"""``model.traitwise``: a zip archive that is never a pickle.

model.json, tables.bin     the format, study, recipe and training tables: every release reads them
fitted.json, fitted.bin    the fitted parts: only the versions that wrote them read them
"""

import json
import zipfile
import zlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import attrs
import pandas as pd

from traitwise.errors import InputError
from traitwise.files import LIMITS
from traitwise.hookspecs import ROLES
from traitwise.registry import Registry
from traitwise.storage.fitted import FittedPacker, FittedUnpacker
from traitwise.storage.values import Packer, Unpacker, Unstorable

FORMAT = 1
_MANIFEST = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


@attrs.frozen(eq=False)
class SavedModel:
    """A fitted model, with all that is needed to fit it again.

    Attributes:
        study: The study that made it, and that applies it.
        recipe: The choices behind it, as JSON holds them.
        tables: The training data.
        fitted: Any nest of estimators, plugins' attrs records, arrays, tables, trees and plain
            values. A record is rebuilt through its constructor, so its own checks run. An
            estimator whose kernels follow stored indices checks them in ``check_loaded()``.
        why_refit: After reading, why ``fitted`` is None, as a sentence.
    """

    study: str
    recipe: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    fitted: Any = None
    why_refit: str | None = None

    def write(self, path: str | Path) -> None:
        """Save it. Fitted parts that cannot be stored are left out, and reading says why."""
        packer = Packer()
        manifest = {
            "format": FORMAT,
            "traitwise": version("traitwise"),
            "study": self.study,
            "recipe": dict(self.recipe),
            "tables": {name: packer.pack(table) for name, table in self.tables.items()},
        }
        try:
            fitted = self._fitted_parts()
        except (Unstorable, RecursionError) as error:
            fitted, manifest["unstored"] = {}, str(error)
        parts = {_MANIFEST: _json(manifest), "tables.bin": packer.block, **fitted}
        _write_zip(Path(path), parts, zipfile.ZIP_DEFLATED)
        if sum(map(len, parts.values())) > LIMITS.archive_ratio * Path(path).stat().st_size:
            # So compressible that reading could take it for a bomb.
            _write_zip(Path(path), parts, zipfile.ZIP_STORED)

    def _fitted_parts(self) -> dict[str, bytes | bytearray]:
        if self.fitted is None:
            raise Unstorable("it holds only the recipe and the training data")
        packer = FittedPacker()
        form = packer.pack(self.fitted)
        if len(packer.block) > LIMITS.file_bytes:
            raise Unstorable("its fitted parts were too large to store")
        document = {"stamps": packer.stamps, "fitted": form}
        return {"fitted.json": _json(document), "fitted.bin": packer.block}

    @classmethod
    def read(cls, path: str | Path, registry: Registry) -> Self:
        """Open a model file, trusting only the classes of the libraries and of these plugins."""
        path = Path(path)
        LIMITS.check_file(path)
        try:
            with zipfile.ZipFile(path) as archive:
                LIMITS.check_archive(path, archive)
                manifest = json.loads(_part(archive, _MANIFEST))
                if manifest["format"] > FORMAT:
                    raise InputError(f"{path} was saved by a later traitwise; upgrade to use it.")
                unpacker = Unpacker(_part(archive, "tables.bin"))
                tables = {name: unpacker.unpack(form) for name, form in manifest["tables"].items()}
                if not all(isinstance(table, pd.DataFrame) for table in tables.values()):
                    raise TypeError
                fitted, why = _read_fitted(archive, manifest, registry)
                return cls(str(manifest["study"]), dict(manifest["recipe"]), tables, fitted, why)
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
        return [
            f"A model saved by {self.study}.",
            *(f"Training data: {size}." for size in sizes),
            self.why_refit or "Its fitted parts can be used as they are.",
        ]


def _read_fitted(
    archive: zipfile.ZipFile, manifest: Mapping[str, Any], registry: Registry
) -> tuple[Any, str | None]:
    try:
        if "unstored" in manifest:
            raise Unstorable(manifest["unstored"])
        if manifest["traitwise"] != version("traitwise"):
            raise Unstorable(f"it was saved by traitwise {manifest['traitwise']}")
        document = json.loads(_part(archive, "fitted.json"))
        block = _part(archive, "fitted.bin")
        unpacker = FittedUnpacker(block, document["stamps"], _plugin_packages(registry))
        return unpacker.unpack(document["fitted"]), None
    except Unstorable as error:
        reason = str(error)
    except Exception as error:  # Whatever a library raises, the recipe still serves.
        reason = f"its fitted parts did not load ({type(error).__name__})"
    return None, f"The model is fitted again from its recipe and training data, as {reason}."


def _plugin_packages(registry: Registry) -> set[str]:
    factories = [entry.component.factory for role in ROLES for entry in registry.entries(role)]
    names = (f if isinstance(f, str) else getattr(f, "__module__", "") for f in factories)
    return {name.replace(":", ".").partition(".")[0] for name in names}


def _part(archive: zipfile.ZipFile, name: str) -> bytearray:
    data = bytearray()
    with archive.open(name) as file:
        # In pieces, so that a part that lies about its size cannot inflate first.
        while piece := file.read(2**20):
            data += piece
    return data


def _json(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":"), default=lambda v: v.tolist()).encode()


def _write_zip(path: Path, parts: Mapping[str, bytes | bytearray], compression: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, compression, compresslevel=1)
