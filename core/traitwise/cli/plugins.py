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
from traitwise.names import find_name, listing, name_key
from traitwise.options import Declared, Options, declared
from traitwise.registry import Entry, Registry
from traitwise.spec import parse_spec

_ACTION = "list [ROLE], show NAME, check NAME, check ROLE, or new NAME --role ROLE."
_NAME = "A component, as NAME or ROLE/NAME, or a role. Without it, check takes the --plugin files."
FIELDS = [
    Declared("action", option.Text(_ACTION, positional=True), "list"),
    Declared("name", option.Text(_NAME, positional=True), None),
    Declared("role", option.Text("For new: a role, or tree-regressor."), None),
    Declared("out", option.Location("For new: the folder to write; NAME if not given."), None),
    *(field for field in declared(Options) if field.name == "plugin"),
]

Given = Mapping[str, Any]


def plugins_command(arguments: Sequence[str]) -> int:
    """List, show or check components, or start a new one."""
    actions = {"list": _list, "show": _show, "check": _check, "new": _new}
    given = Parser("plugins", TOOLS["plugins"][0], FIELDS).given(arguments)
    action = actions[find_name(given.get("action", "list"), actions, "plugins action")]
    files = plugin_files(arguments)
    return action(Registry.installed(files), {**given, "plugin": files})


def _list(registry: Registry, given: Given) -> int:
    role = given.get("name", given.get("role"))
    listed = {each: registry.entries(each) for each in ([role] if role else ROLES)}
    shown = [entry for entries in listed.values() for entry in entries]
    names = max((len(entry.component.name) for entry in shown), default=0)
    origins = max((len(entry.origin) for entry in shown), default=0)
    for each, entries in listed.items():
        print(each)
        for entry in entries:
            component = entry.component
            print(f"  {component.name:{names}}  {entry.origin:{origins}}  {component.summary}")
    for plugin, why in registry.failures.items():
        print(f"Failed to load {plugin}: {why}")
    return 0


def _everything(registry: Registry) -> list[Entry]:
    return [entry for role in ROLES for entry in registry.entries(role)]


def _role_and_spec(registry: Registry, address: str) -> tuple[str, str]:
    """Read ``ROLE/SPEC``, or a spec alone whose name only one role has."""
    if "/" in address.partition("(")[0]:
        role, _, spec = address.partition("/")
        return role, spec
    entries = _everything(registry)
    names = dict.fromkeys(entry.component.name for entry in entries)
    name = find_name(parse_spec(address).name, names, "component")
    role, *others = dict.fromkeys(e.role for e in entries if e.component.name == name)
    if others:
        rivals = listing(f"{each}/{name}" for each in [role, *others])
        raise InputError(f"{name!r} names {rivals}; give one of those.")
    return role, address


def _show(registry: Registry, given: Given) -> int:
    if "name" not in given:
        raise InputError("Name a component, as in: traitwise plugins show ridge.")
    role, spec = _role_and_spec(registry, given["name"])
    entry = registry.find(role, parse_spec(spec).name)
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


def _to_check(registry: Registry, given: Given) -> list[tuple[str, str]]:
    """The roles and specs of one component, of a whole role, or of all in the --plugin files."""
    if "name" in given:
        if name_key(given["name"].replace("-", "_")) not in map(name_key, ROLES):
            return [_role_and_spec(registry, given["name"])]
        entries = registry.entries(given["name"])
    else:
        files = {file.name for file in given["plugin"]}
        entries = [entry for entry in _everything(registry) if entry.origin in files]
    if not entries:
        raise InputError(
            "Name what to check: a component, a role, or a --plugin file with a @hookimpl function."
        )
    return [(entry.role, entry.component.name) for entry in entries]


def _check(registry: Registry, given: Given) -> int:
    subjects, broken = _to_check(registry, given), 0
    from traitwise.testing import check

    for role, spec in subjects:
        verdicts = check(role, spec, registry)
        kept = sum(verdict.passed for verdict in verdicts)
        broken += len(verdicts) - kept
        for verdict in verdicts:
            if len(subjects) == 1 or not verdict.passed:
                print(verdict)
        outcome = "keeps" if kept == len(verdicts) else "breaks"
        print(f"{role}/{spec} {outcome} its contract ({kept} of {len(verdicts)} rules).")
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
    print(*(f"  traitwise {command}" for command in words["commands"]), sep="\n")
    return 0
