"""Starting a plugin: a small installable package with a working component and its tests."""

import re
from pathlib import Path

import jinja2

from traitwise.errors import InputError
from traitwise.hookspecs import ROLES
from traitwise.names import find_name, name_key
from traitwise.registry import Registry

#: For each role that has a template: the Component's declarations, and a command that uses it.
STARTERS = {
    "imputer": (
        'accepts={"missing"}',
        "compare",
        "--splitter species --model phylo-mixed --model NAME",
    ),
    "regressor": (
        'grid={"neighbours": [3, 5, 10, 20]}',
        "compare",
        "--splitter species --model ridge --model NAME",
    ),
    "meta_regressor": (
        "",
        "compare",
        '--splitter species --model stack --model "stack(meta=NAME)"',
    ),
    "splitter": ('needs={"species"}', "compare", "--model ridge --splitter NAME"),
    "integration_statistic": ("", "integrate", "--statistic NAME"),
    "classifier": ("", "assign", "--classifier NAME"),
}


def write_plugin(name: str, role: str, folder: Path, registry: Registry) -> dict[str, str]:
    """Write the package, and return the words that its templates were filled with."""
    role = find_name(role.replace("-", "_"), STARTERS, "role with a template")
    name = name.lower().replace("_", "-").removeprefix("traitwise-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 30:
        raise InputError(
            f"{name!r} cannot name a plugin; use up to 30 letters, digits and hyphens."
        )
    if name == "plugins":
        raise InputError("traitwise_plugins holds the built-in plugins; choose another name.")
    for entry in registry.entries(role):
        if name_key(entry.component.name) == name_key(name):
            raise InputError(f"{entry.origin} already has a {role} {name!r}; choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; choose another name, or a new --out.")
    declarations, study, arguments = STARTERS[role]
    words = {
        "name": name,
        "role": role,
        "hook": ROLES[role],
        "package": f"traitwise_{name.replace('-', '_')}",
        "class": f"{name}-{role.rpartition('_')[2]}".title().replace("-", ""),
        "declarations": declarations,
        "study": study,
        "arguments": arguments.replace("NAME", name),
    }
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
        f"src/{words['package']}/{role}.py": f"{role}.py",
        f"tests/test_{words['package']}.py": "test.py",
    }
    for place, template in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        text = templates.get_template(f"{template}.jinja").render(words)
        (folder / place).write_text(text, encoding="utf-8")
    return words
