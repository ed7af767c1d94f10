"""Starting a plugin: a small installable package with a working component and its tests."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import jinja2

from traitwise.errors import InputError
from traitwise.hookspecs import ROLES
from traitwise.names import find_name, name_key
from traitwise.registry import Registry


@attrs.frozen
class Starter:
    """What a template declares, and the commands that try it. Both may hold template fields.

    Attributes:
        more: Further templates, by where they go.
    """

    role: str
    declarations: Sequence[str]
    commands: Sequence[str]
    record: str = "Component"
    more: Mapping[str, str] = attrs.Factory(dict)


def _in_demo(study: str, arguments: str) -> list[str]:
    return [f"demo {study} --out {{name}}-demo", f"run {{name}}-demo/study.toml {arguments}"]


def _compared(rival: str, model: str = "{name}") -> list[str]:
    return _in_demo("compare", f"--splitter species --model {rival} --model {model}")


STARTERS = {
    "imputer": Starter("imputer", ['accepts={{"missing"}}'], _compared("phylo-mixed")),
    "regressor": Starter(
        "regressor", ['grid={{"neighbours": [3, 5, 10, 20]}}'], _compared("ridge")
    ),
    "tree_regressor": Starter("regressor", ['needs={{"tree", "species"}}'], _compared("ridge")),
    "meta_regressor": Starter("meta_regressor", [], _compared("stack", '"stack(meta={name})"')),
    "splitter": Starter(
        "splitter", ['needs={{"species"}}'], _in_demo("compare", "--model ridge --splitter {name}")
    ),
    "integration_statistic": Starter(
        "integration_statistic", [], _in_demo("integrate", "--statistic {name}")
    ),
    "classifier": Starter("classifier", [], _in_demo("assign", "--classifier {name}")),
    "reader": Starter(
        "reader",
        ['produces="TraitTable"'],
        ["check {folder}/tests/example.txt"],
        "Reader",
        {"tests/example.txt": "example.txt"},
    ),
    "study": Starter(
        "study",
        ['options="{package}.options:{class}Options"', 'demo="{package}.study:demo"'],
        _in_demo("{name}", "--least-species 10"),
        "Study",
        {"src/{package}/options.py": "options.py"},
    ),
}


def write_plugin(name: str, kind: str, folder: Path, registry: Registry) -> dict[str, Any]:
    """Write the package, and return the words that its templates were filled with."""
    kind = find_name(kind.replace("-", "_"), STARTERS, "role with a template")
    starter, role = STARTERS[kind], STARTERS[kind].role
    name = name.lower().replace("_", "-").removeprefix("traitwise-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 30:
        raise InputError(
            f"{name!r} cannot name a plugin; use up to 30 letters, digits and hyphens."
        )
    if name in ("plugins", "methods", "app"):
        raise InputError(f"traitwise_{name} is a built-in package; choose another name.")
    for entry in registry.entries(role):
        if name_key(entry.component.name) == name_key(name):
            raise InputError(f"{entry.origin} already has a {role} {name!r}; choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; choose another name, or a new --out.")
    words: dict[str, Any] = {
        "name": name,
        "role": role,
        "hook": ROLES[role],
        "package": f"traitwise_{name.replace('-', '_')}",
        "class": f"{name}-{role.rpartition('_')[2]}".title().replace("-", ""),
        "starter": kind,
        "record": starter.record,
        "folder": shlex.quote(str(folder)),
    }
    words["declarations"] = [line.format_map(words) for line in starter.declarations]
    words["commands"] = [line.format_map(words) for line in starter.commands]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{words['package']}/__init__.py": "hook.py",
        f"src/{words['package']}/{role}.py": f"{kind}.py",
        f"tests/test_{words['package']}.py": "test.py",
        **{place.format_map(words): template for place, template in starter.more.items()},
    }
    for place, template in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        text = templates.get_template(f"{template}.jinja").render(words)
        (folder / place).write_text(text, encoding="utf-8")
    return words
