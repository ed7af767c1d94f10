"""Finding plugins, and looking their components up by name."""

import functools
import importlib.util
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import attrs
import pluggy

from traitwise.components import Choice, Component, load
from traitwise.errors import InputError
from traitwise.hookspecs import ROLES, Hooks
from traitwise.names import find_name, listing
from traitwise.spec import Spec, parse_spec

#: The roles whose components also serve in another.
_ALSO_SERVED_BY = {
    "meta_regressor": ("regressor",),
    "model": ("regressor", "imputer", "classifier"),
}


@attrs.frozen
class Entry:
    """A component, with its role and the distribution or file that it came from."""

    role: str
    component: Component
    origin: str


class Registry:
    """A set of plugins. A new one is empty; `installed` makes one that has every installed plugin.

    Attributes:
        failures: Why each plugin that could not be loaded failed. The others keep working.
    """

    def __init__(self) -> None:
        self._entries: tuple[Entry, ...] = ()
        self.failures: dict[str, str] = {}

    @functools.cached_property
    def _manager(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager("traitwise")
        manager.add_hookspecs(Hooks)
        return manager

    @classmethod
    def installed(cls, files: Iterable[Path] = ()) -> "Registry":
        """The plugins in the ``traitwise`` entry-point group, and those in any Python files."""
        registry, found = cls(), _from_entry_points()
        registry._entries, registry.failures = found._entries, dict(found.failures)
        for file in files:
            try:
                registry.add(_import_file(file), file.name)
            except Exception as error:
                raise InputError(
                    f"The plugin {file} failed to load ({type(error).__name__}: {error}); "
                    "mend it or leave it out."
                ) from error
        return registry

    def add(self, plugin: object, origin: str = "this program") -> None:
        """Register a module or object that implements hooks."""
        self._manager.register(plugin, name=str(id(plugin)))
        roles = {hook: role for role, hook in ROLES.items()}
        entries = []
        for hook in self._manager.get_hookcallers(plugin) or ():
            role = roles[find_name(hook.name, roles, "hook")]
            [own] = (found for found in hook.get_hookimpls() if found.plugin is plugin)
            components: Any = own.function()
            entries += [Entry(role, _portable(each, plugin), origin) for each in components]
        self._entries += tuple(entries)

    def entries(self, role: str) -> list[Entry]:
        """Everything registered in a role."""
        role = find_name(role.replace("-", "_"), ROLES, "role")
        return [entry for entry in self._entries if entry.role == role]

    def packages(self) -> set[str]:
        """The top-level packages that the components come from."""
        factories = (entry.component.factory for entry in self._entries)
        names = (f if isinstance(f, str) else getattr(f, "__module__", "") for f in factories)
        return {name.replace(":", ".").partition(".")[0] for name in names} - {""}

    def serving(self, role: str) -> list[Entry]:
        """All that can be chosen in a role. A ``"model"`` is a regressor, imputer or classifier."""
        roles = [r for r in (role, *_ALSO_SERVED_BY.get(role, ())) if r != "model"]
        return [entry for each in roles for entry in self.entries(each)]

    def find(self, role: str, name: str) -> Entry:
        """The component of a name, among those `serving` a role."""
        candidates = self.serving(role)
        try:
            name = find_name(name, dict.fromkeys(e.component.name for e in candidates), role)
        except InputError as error:
            if not self.failures:
                raise
            raise InputError(f"{error} (Failed to load: {listing(self.failures)}.)") from None
        first, *others = (entry for entry in candidates if entry.component.name == name)
        if rivals := [entry.origin for entry in others if entry.role == first.role]:
            raise InputError(
                f"The {first.role} {name!r} is defined by both {listing([first.origin, *rivals])}; "
                "rename it in one of them or uninstall one."
            )
        return first

    def choose(self, role: str, spec: object) -> Choice:
        """Check a spec such as ``"ridge(alpha=2)"``, or accept an estimator instance."""
        if isinstance(spec, Choice):
            return spec
        if not isinstance(spec, str | Spec):
            from traitwise.instances import choose_instance

            if role == "model":
                role = "regressor" if hasattr(spec, "predict") else "imputer"
                role = "classifier" if hasattr(spec, "predict_proba") else role
            return choose_instance(role, spec)
        parsed = parse_spec(spec) if isinstance(spec, str) else spec
        entry = self.find(role, parsed.name)
        component, parameters = entry.component, {}
        for given, value in parsed.parameters.items():
            key = find_name(given, component.parameters(), f"parameter of {component.name}")
            parameters[key] = self._parameter(component.parts.get(key), value)
        label = spec.strip() if isinstance(spec, str) and parameters else component.name
        return Choice(entry.role, component, label, parameters)

    def _parameter(self, role: str | None, value: object) -> object:
        if role is None or value is None:
            return value
        if isinstance(value, list):
            return [self._parameter(role, item) for item in value]
        return self.choose(role, value if isinstance(value, Spec) else str(value))


def _portable(component: object, plugin: object) -> Component:
    """A factory in the plugin's own module is loaded now, as workers may not find it."""
    if not isinstance(component, Component):
        raise TypeError("a hook must return a list of traitwise.Component")
    is_own = str(component.factory).startswith(f"{getattr(plugin, '__name__', '')}:")
    return attrs.evolve(component, factory=load(component.factory)) if is_own else component


@functools.cache
def _from_entry_points() -> Registry:
    registry, points = Registry(), entry_points(group="traitwise")
    origins = {dist: dist.name for dist in {point.dist for point in points} if dist}
    for point in points:
        origin = origins[point.dist] if point.dist else point.name
        try:
            registry.add(point.load(), origin)
        except Exception as error:
            registry.failures[f"{point.value} ({origin})"] = f"{type(error).__name__}: {error}"
    return registry


def _import_file(file: Path) -> object:
    import cloudpickle

    spec = importlib.util.spec_from_file_location(f"traitwise_file_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a .py file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    # Workers cannot import the file, so its classes travel with each task.
    cloudpickle.register_pickle_by_value(module)
    return module
