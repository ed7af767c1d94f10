"""``traitwise plugins``."""

import inspect
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from traitwise import option
from traitwise.cli.commands import TOOLS, plugin_files
from traitwise.cli.parser import Parser, describe
from traitwise.components import Study, load
from traitwise.errors import InputError
from traitwise.hookspecs import ROLES
from traitwise.names import find_name
from traitwise.options import Declared, Options, declared
from traitwise.registry import Entry, Registry

_ACTION = "list [ROLE], show ROLE/NAME, check ROLE[/NAME] or new NAME --role ROLE."
FIELDS = [
    Declared("action", option.Text(_ACTION, positional=True), "list"),
    Declared("name", option.Text("What the action is about.", positional=True), None),
    Declared("role", option.Text("For new: the role of the component to write."), None),
    Declared("out", option.Location("For new: the folder to write; NAME if not given."), None),
    *(field for field in declared(Options) if field.name == "plugin"),
]

Given = Mapping[str, Any]


def plugins_command(arguments: Sequence[str]) -> int:
    """List, show or check components, or start a new one."""
    actions = {"list": _list, "show": _show, "check": _check, "new": _new}
    given = Parser("plugins", TOOLS["plugins"][0], FIELDS).given(arguments)
    action = actions[find_name(given.get("action", "list"), actions, "plugins action")]
    return action(Registry.installed(plugin_files(arguments)), given)


def _list(registry: Registry, given: Given) -> int:
    role = given.get("name", given.get("role"))
    listed = {each: registry.entries(each) for each in ([role] if role else ROLES)}
    everything = [entry for entries in listed.values() for entry in entries]
    names = max((len(entry.component.name) for entry in everything), default=0)
    origins = max((len(entry.origin) for entry in everything), default=0)
    for each, entries in listed.items():
        print(each)
        for entry in entries:
            component = entry.component
            print(f"  {component.name:{names}}  {entry.origin:{origins}}  {component.summary}")
    for plugin, why in registry.failures.items():
        print(f"Failed to load {plugin}: {why}")
    return 0


def _find(registry: Registry, address: str) -> Entry:
    role, slash, name = address.partition("/")
    if not slash:
        raise InputError("Name the component as ROLE/NAME, such as regressor/ridge.")
    return registry.find(role, name)


def _show(registry: Registry, given: Given) -> int:
    entry = _find(registry, given.get("name", ""))
    component = entry.component
    print(f"{entry.role}/{component.name}, from {entry.origin}\n{component.summary}")
    facts = {
        "Needs": ", ".join(sorted(component.needs)),
        "Accepts": ", ".join(sorted(component.accepts)),
        "Tuned over": ", ".join(component.grid),
        "Cite": component.citation,
    }
    print(*(f"{title}: {fact}\n" for title, fact in facts.items() if fact), sep="", end="")
    if isinstance(component, Study):
        lines = [f"{f.flag:19} {describe(f)}" for f in declared(load(component.options))]
    else:
        lines = [
            name if default is inspect.Parameter.empty else f"{name} = {default!r}"
            for name, default in component.parameters().items()
        ]
    if lines:
        print("Parameters:", *lines, sep="\n  ")
    return 0


def _check(registry: Registry, given: Given) -> int:
    if "name" not in given:
        raise InputError("Name what to check as ROLE/NAME, such as regressor/ridge, or as a role.")
    from traitwise.testing import check

    role, _, spec = given["name"].partition("/")
    broken = 0
    for each in [spec] if spec else [entry.component.name for entry in registry.entries(role)]:
        verdicts = check(role, each, registry)
        kept = sum(verdict.passed for verdict in verdicts)
        broken += len(verdicts) - kept
        for verdict in verdicts:
            if spec or not verdict.passed:
                print(verdict)
        outcome = "keeps" if kept == len(verdicts) else "breaks"
        print(f"{role}/{each} {outcome} its contract ({kept} of {len(verdicts)} rules).")
    return 1 if broken else 0


def _new(registry: Registry, given: Given) -> int:
    if "name" not in given or "role" not in given:
        raise InputError("Give a name and a role: traitwise plugins new my-model --role regressor.")
    from traitwise.scaffold import write_plugin

    folder = Path(given.get("out", given["name"])).expanduser()
    words = write_plugin(given["name"], given["role"], folder, registry)
    method = folder / "src" / words["package"] / f"{words['role']}.py"
    print(f"Wrote {folder}. Put your method in {method}, then:\n")
    print(f"  pip install -e {shlex.quote(str(folder.absolute()))}")
    print(f"  traitwise plugins check {words['role']}/{words['name']}")
    print(f"  traitwise demo {words['study']} --out demo")
    print(f"  traitwise run demo/study.toml {words['arguments']}")
    return 0
