"""``traitwise plugins``."""

import inspect
from collections.abc import Sequence

from traitwise import option
from traitwise.cli.commands import TOOLS, plugin_files
from traitwise.cli.parser import Parser, describe
from traitwise.components import Study, load
from traitwise.errors import InputError
from traitwise.hookspecs import ROLES
from traitwise.names import find_name
from traitwise.options import Declared, Options, declared
from traitwise.registry import Entry, Registry


def plugins_command(arguments: Sequence[str]) -> int:
    """List components, or show one."""
    actions = {"list": _list, "show": _show}
    fields = [
        Declared("action", option.Text(" or ".join(actions) + ".", positional=True), "list"),
        Declared("component", option.Text("ROLE/NAME, or a role to list.", positional=True), None),
        *(field for field in declared(Options) if field.name == "plugin"),
    ]
    given = Parser("plugins", TOOLS["plugins"][0], fields).given(arguments)
    action = actions[find_name(given.get("action", "list"), actions, "plugins action")]
    action(Registry.installed(plugin_files(arguments)), given.get("component"))
    return 0


def _list(registry: Registry, role: str | None) -> None:
    for each in [role] if role else ROLES:
        print(each)
        for entry in registry.entries(each):
            print(f"  {entry.component.name:20}{entry.origin:20}{entry.component.summary}")
    for plugin, why in registry.failures.items():
        print(f"Failed to load {plugin}: {why}")


def _find(registry: Registry, address: str | None) -> Entry:
    role, slash, name = (address or "").partition("/")
    if not slash:
        raise InputError("Name the component as ROLE/NAME, such as regressor/ridge.")
    return registry.find(role, name)


def _show(registry: Registry, address: str | None) -> None:
    entry = _find(registry, address)
    component = entry.component
    print(f"{entry.role}/{component.name}, from {entry.origin}\n{component.summary}")
    facts = {
        "Needs": ", ".join(sorted(component.needs)),
        "Accepts": ", ".join(sorted(component.accepts)),
        "Tuned over": ", ".join(component.grid),
        "Cite": component.citation,
    }
    print(*(f"{title}: {fact}\n" for title, fact in facts.items() if fact), sep="", end="")
    print("Parameters:")
    if isinstance(component, Study):
        for field in declared(load(component.options)):
            print(f"  {field.flag:20}{describe(field)}")
        return
    for name, default in component.parameters().items():
        print(f"  {name}" + ("" if default is inspect.Parameter.empty else f" = {default!r}"))
