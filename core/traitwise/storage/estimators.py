"""An estimator from Python as its class and parameters, from which it can be fitted again.

Unlike a pickle, a file cannot name a function to call. It can name only an estimator of a plugin
that is already registered, or of the libraries listed here.
"""

import inspect
import pkgutil
import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from traitwise.storage.values import Packer, Unpacker, Unstorable

_LIBRARIES = {"sklearn", "lightgbm", "xgboost", "catboost"}
#: Modules that act on import, and estimators that open the files named in their input.
_UNTRUSTED_MODULES = {"__main__", "tests", "conftest", "setup", "externals", "feature_extraction"}
#: Parameters through which a fit would reach files or other machines.
_REACHES_OUT = re.compile("memory|dir$|file|path|machine|nodes$|borders$|model$|forced|^fs$|_log$")


class EstimatorPacker(Packer):
    """Packs estimators too, without anything that they have learnt."""

    def pack_other(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ufunc:
            return ["ufunc", value.__name__]
        if isinstance(value, type) and issubclass(value, float | int | np.number):
            return ["type", value.__name__]
        if not _is_estimator(kind):
            return super().pack_other(value)
        if hasattr(value, "get_params"):
            parameters = value.get_params(deep=False)
        else:
            parameters = {name: getattr(value, name) for name in inspect.signature(kind).parameters}
        packed = {name: self.pack(item) for name, item in parameters.items() if name != "tree"}
        return ["object", kind.__module__, kind.__qualname__, packed]


class EstimatorUnpacker(Unpacker):
    """Builds the estimators of the libraries, and of some plugins' packages."""

    def __init__(self, block: bytearray, packages: Collection[str]) -> None:
        super().__init__(block)
        self._packages = {*packages, *_LIBRARIES}

    def unpack_other(self, form: Any) -> Any:
        match form:
            case ["object", str(module), str(name), dict(stored)]:
                kind = self._class(module, name)
                return kind(**self._parameters(kind, stored))
            case ["ufunc", str(name)] if type(vars(np).get(name)) is np.ufunc:
                return vars(np)[name]
            case ["type", str(name)]:
                return {"float": float, "int": int}.get(name) or np.dtype(name).type
        return super().unpack_other(form)

    def _class(self, module: str, name: str) -> Any:
        package, *inner = module.split(".")
        if package not in self._packages or not _UNTRUSTED_MODULES.isdisjoint(inner):
            raise Unstorable(f"{module[:80]} is not part of a registered plugin")
        kind = pkgutil.resolve_name(f"{module}:{name}")
        if not (isinstance(kind, type) and kind.__module__ == module and _is_estimator(kind)):
            raise Unstorable(f"{name[:80]} is not an estimator")
        return kind

    def _parameters(self, kind: type, stored: dict[str, Any]) -> dict[str, Any]:
        """Format 1 stored what was learnt beside the parameters."""
        named = inspect.signature(kind).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in named.values())
        parameters = {
            name: self.unpack(form)
            for name, form in stored.items()
            if name != "tree" and name == name.strip("_") and (takes_any or name in named)
        }
        if takes_any:
            parameters |= parameters.pop("kwargs", None) or {}
        for name, value in parameters.items():
            if isinstance(value, str) and _REACHES_OUT.search(name):
                raise Unstorable(f"its {name[:80]} is not safe to load")
        return parameters


def stored_objects(form: Any) -> Iterator[list[Any]]:
    """The forms of the objects within a form, outermost first."""
    if isinstance(form, list) and form[:1] == ["object"]:
        yield form
    if isinstance(form, list | dict):
        for item in form.values() if isinstance(form, dict) else form:
            yield from stored_objects(item)


def _is_estimator(kind: type) -> bool:
    return hasattr(kind, "get_params") or hasattr(kind, "get_n_splits")
