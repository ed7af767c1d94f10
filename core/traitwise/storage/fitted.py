"""Fitted objects as the names of trusted classes with their attributes.

Unlike a pickle, a file cannot name a function to call. It can name only an estimator or a record
of a plugin that is already registered, or one of the library classes listed here.
"""

import importlib
import sys
import zlib
from collections import OrderedDict, defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from traitwise.data.tree import Tree
from traitwise.storage import compiled
from traitwise.storage.values import Packer, Unpacker, Unstorable

_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")
# These neither touch files nor follow stored indices in compiled code, except as `compiled` checks.
_TRUSTED_MODULES = (
    *(
        f"sklearn.{name}."
        for name in [
            *("compose", "covariance", "cross_decomposition", "decomposition", "dummy", "impute"),
            *("discriminant_analysis", "kernel_ridge", "linear_model", "model_selection", "svm"),
            *("multioutput", "naive_bayes", "neural_network", "pipeline", "preprocessing", "tree"),
            *("calibration", "ensemble", "feature_selection", "isotonic", "multiclass"),
        ]
    ),
    "lightgbm.sklearn.",
    "xgboost.sklearn.",
    "traitwise.data.",
)
_SCALAR_TYPES = {kind.__name__: kind for kind in (float, int, np.float32, np.float64, np.int64)}


class FittedPacker(Packer):
    """Packs estimators and records too.

    Attributes:
        stamps: For the module of each class met, what must be the same for it to load again.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stamps: dict[str, str] = {}
        self._trees: dict[Tree, int] = {}

    def pack_other(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is Tree:
            if value in self._trees:
                return ["same-tree", self._trees[value]]
            self._trees[value] = len(self._trees)
            return ["tree", *map(self.pack, (value.parents, value.lengths, value.tip_names))]
        if kind in (defaultdict, OrderedDict):
            return self.pack(dict(value))
        if kind in (slice, range):
            return [kind.__name__, *map(self.pack, (value.start, value.stop, value.step))]
        if kind is np.ufunc and any(value is known for known in vars(np).values()):
            return ["ufunc", value.__name__]
        if kind is type and value in _SCALAR_TYPES.values():
            return ["type", value.__name__]
        if isinstance(value, np.dtype) and not value.names:
            return ["dtype", value.str]
        if kind is np.ma.MaskedArray:
            return ["masked", self.pack(np.array(value)), self.pack(np.ma.getmaskarray(value))]
        if kind is np.random.RandomState:
            return ["random-state", self.pack(value.get_state())]
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return ["generator", self.pack(value.bit_generator.state)]
        module, name = kind.__module__, kind.__qualname__
        if form := compiled.pack(value, self):
            return self._stamped(module, form)
        if not _is_model_part(kind) or getattr(sys.modules.get(module), name, None) is not kind:
            raise Unstorable(f"a {name} cannot be stored")
        state = {key: self.pack(item) for key, item in _state(value).items()}
        return self._stamped(module, ["object", module, name, state])

    def _stamped(self, module: str, form: list[Any]) -> list[Any]:
        self.stamps[module] = _stamp(module)
        return form


class FittedUnpacker(Unpacker):
    """Unpacks estimators and records of the libraries, and of some plugins' packages."""

    def __init__(self, block: bytearray, stamps: dict[str, str], packages: Collection[str]) -> None:
        super().__init__(block)
        self._packages = set(packages) - {*_LIBRARIES, "traitwise"}
        self._trees: list[Tree] = []
        self._classes: dict[tuple[str, str], Any] = {}
        for module, stamp in stamps.items():
            package = module.partition(".")[0]
            if _stamp(package if package in _LIBRARIES else self._trusted(module)) != stamp:
                raise Unstorable(f"it was fitted with another version of {package}")

    def unpack_other(self, form: Any) -> Any:
        match form:
            case ["object", str(module), str(name), dict(state)]:
                state = {key: self.unpack(item) for key, item in state.items()}
                return _instance(self._class(module, name), state)
            case ["tree", *fields]:
                self._trees.append(_checked_tree(*map(self.unpack, fields)))
                return self._trees[-1]
            case ["same-tree", int(number)]:
                return self._trees[number]
            case ["slice", *bounds]:
                return slice(*map(self.unpack, bounds))
            case ["range", *bounds]:
                self._spend(len(range(*bounds)))
                return range(*bounds)
            case ["ufunc", str(name)] if type(vars(np).get(name)) is np.ufunc:
                return vars(np)[name]
            case ["type", str(name)]:
                return _SCALAR_TYPES[name]
            case ["dtype", str(name)]:
                return np.dtype(name)
            case ["masked", data, mask]:
                return np.ma.MaskedArray(self.unpack(data), self.unpack(mask))
            case ["random-state", state]:
                legacy, state = np.random.RandomState(0), self.unpack(state)
                if not 0 <= state[2] <= len(state[1]):
                    raise Unstorable("a random state in it is damaged")
                legacy.set_state(state)
                return legacy
            case ["generator", state]:
                generator = np.random.default_rng(0)
                generator.bit_generator.state = self.unpack(state)
                return generator
        return compiled.unpack(form, self)

    def _trusted(self, module: str) -> str:
        package, *inner = module.split(".")
        listed = package in self._packages or f"{module}.".startswith(_TRUSTED_MODULES)
        if not listed or {"__main__", "tests", "conftest", "setup"} & {*inner}:
            raise Unstorable(f"it uses {module[:80]}, which is not part of a registered plugin")
        return module

    def _class(self, module: str, name: str) -> Any:
        if (module, name) not in self._classes:
            kind = vars(importlib.import_module(self._trusted(module))).get(name)
            if not (isinstance(kind, type) and kind.__module__ == module and _is_model_part(kind)):
                raise Unstorable(f"there is no model class {name[:80]} in {module} any more")
            self._classes[module, name] = kind
        return self._classes[module, name]


@cache
def _stamp(module: str) -> str:
    """A library's version, or the checksum of a plugin's module, which may change unannounced."""
    if (package := module.partition(".")[0]) in _LIBRARIES:
        return str(importlib.import_module(package).__version__)
    source = getattr(importlib.import_module(module), "__file__", None)
    return f"{zlib.crc32(Path(source).read_bytes()):08x}" if source else ""


@cache
def _is_model_part(kind: type) -> bool:
    is_record = attrs.has(kind) or hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_asdict")
    return is_record or hasattr(kind, "get_params") or hasattr(kind, "get_n_splits")


def _state(value: Any) -> dict[str, Any]:
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    declared = [field.name for field in getattr(value, "__attrs_attrs__", ())]
    if declared and not hasattr(value, "get_params"):
        return {name: getattr(value, name) for name in declared}
    names = [*declared, *getattr(value, "__dataclass_fields__", ())]
    return {name: getattr(value, name) for name in names} | getattr(value, "__dict__", {})


def _instance(kind: Any, state: dict[str, Any]) -> Any:
    if hasattr(kind, "_asdict"):
        return kind(**state)
    if fields := getattr(kind, "__attrs_attrs__", ()):
        # Through the constructor, so that a record's own checks run.
        instance = kind(**{f.alias: state.pop(f.name) for f in fields if f.init})
    else:
        instance = object.__new__(kind)
    # A stored attribute may not stand in for a method, nor name a cache folder of pickles.
    if _methods(kind) & state.keys() or state.get("memory") is not None:
        raise Unstorable(f"its {kind.__name__} has settings that are not safe to load")
    for name, value in state.items():
        if hasattr(instance, "__dict__") and not hasattr(kind, "__slots__"):
            instance.__dict__[name] = value
        else:
            object.__setattr__(instance, name, value)
    compiled.check_estimator(instance)
    if hasattr(kind, "check_loaded") and any(name.endswith("_") for name in state):
        instance.check_loaded()
    return instance


@cache
def _methods(kind: type) -> set[str]:
    return {name for name in dir(kind) if name[:2] == "__" or callable(getattr(kind, name, None))}


def _checked_tree(parents: Any, lengths: Any, names: Any) -> Tree:
    """Kernels follow a tree's parents unchecked, so they must be in preorder."""
    path = [-1]
    for node, parent in enumerate(parents.tolist()):
        while path and path[-1] != parent:
            path.pop()
        if not path or (parent < 0) != (node == 0):
            raise Unstorable("a phylogeny in it is damaged")
        path.append(node)
    return Tree(parents, lengths, names)
