"""A digest of a computation that is the same from one run of Python to the next."""

import hashlib
import io
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

_PLAIN = {str, int, float, complex, bool, type(None)}
_STARTED = time.time_ns()


def fingerprint(value: object) -> str:
    """A digest of all that pickling a value would send, and of the files of the code it names.

    A pickle's own bytes would not do: they vary with the order of sets and with which equal
    objects happen to be shared.
    """
    return _Walk().digest(value).hex()


def code_version(plugins: Iterable[str]) -> list[object]:
    """What changes when anything is installed, or when traitwise or a plugin module is edited."""
    places = [Path(place) for place in sys.path if Path(place).is_dir()]
    files = {str(record) for place in places for record in place.glob("*.dist-info/RECORD")}
    for name in {"traitwise", *(plugin.partition(".")[0] for plugin in plugins)}:
        source = getattr(sys.modules.get(name), "__file__", None)
        if source and "site-packages" not in Path(source).parts:
            is_package = Path(source).name == "__init__.py"
            files.update(map(str, Path(source).parent.rglob("*.py")) if is_package else [source])
    return [sys.version, [_stamp(file) for file in sorted(files)]]


def _stamp(file: str) -> str:
    if not Path(file).is_file():
        return file
    status = Path(file).stat()
    # A file edited since Python started may not be the code that runs: trust it in this run only.
    run = _STARTED if status.st_mtime_ns > _STARTED else ""
    return f"{file} {status.st_size} {status.st_mtime_ns} {run}"


class _Walk:
    def __init__(self) -> None:
        self._pickler = cloudpickle.Pickler(io.BytesIO())
        # Each object is held as well as its digest, so that its id is not reused.
        self._seen: dict[int, tuple[object, bytes]] = {}

    def digest(self, value: object) -> bytes:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, b"cycle %r" % type(value).__name__
            hasher = hashlib.sha256(type(value).__name__.encode())
            for chunk in self._chunks(value):
                hasher.update(chunk)
            self._seen[id(value)] = value, hasher.digest()
        return self._seen[id(value)][1]

    def _chunks(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if kind in _PLAIN or (kind in (list, tuple) and _PLAIN.issuperset(map(type, value))):
            yield ascii(value).encode()
        elif kind in (bytes, bytearray):
            yield value
        elif kind in (list, tuple):
            yield from map(self.digest, value)
        elif kind is dict:
            yield from map(self.digest, value.items())
        elif kind in (set, frozenset):
            yield from sorted(map(self.digest, value))
        elif kind is np.ndarray and value.dtype.kind in "biufcSU":
            yield f"{value.dtype} {value.shape}".encode()
            yield np.ascontiguousarray(value).data
        else:
            yield self.digest(self._parts(value))

    def _parts(self, value: Any) -> object:
        reduced = self._pickler.reducer_override(value)
        if reduced is NotImplemented:
            if isinstance(value, type | FunctionType):
                return sys.modules.get(value.__module__), value.__qualname__
            if isinstance(value, ModuleType) and getattr(value, "__spec__", None):
                return value.__name__, _stamp(getattr(value, "__file__", None) or "")
            reducer = self._pickler.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):
            is_builtin = isinstance(value, BuiltinFunctionType)
            return value.__module__ if is_builtin else type(value), reduced
        make, arguments, *rest = reduced
        if isinstance(value, type):
            # cloudpickle tags each class that it sends with a random number.
            arguments = [a for a in arguments if not re.fullmatch("[0-9a-f]{32}", str(a))]
        return make, arguments, [list(p) if isinstance(p, Iterator) else p for p in rest]
