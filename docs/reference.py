"""MkDocs hooks that write the component, command and API references from the code."""

import inspect
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

from traitwise import Registry, Study, load
from traitwise.cli.commands import TOOLS
from traitwise.cli.parser import describe
from traitwise.hookspecs import ROLES, Hooks
from traitwise.options import declared
from traitwise.testing.general import SUPPLIED

CORE = ["contracts", "events", "option", "phylo", "report", "testing", "validation"]
LIBRARY = [
    "comparative",
    "categories",
    "imputation",
    "markov",
    "morphometrics",
    "assignment",
    "learning",
]
PUBLIC = ["", *(f"_methods.{name}" for name in LIBRARY)]
PUBLIC += [f".{name}" for name in CORE]


def on_config(config: Any) -> None:
    for title, folder in {"Methods": "methods", "Formats and limits": "formats"}.items():
        [section] = (section for section in config.nav if title in section)
        pages = sorted(Path(config.docs_dir, folder).glob("*.md"))
        section[title] = [f"{folder}/{page.name}" for page in pages]


def on_files(files: Files, config: Any) -> None:
    for page in (components, commands, api):
        text = "\n\n".join(page())
        files.append(File.generated(config, f"reference/{page.__name__}.md", content=text))


def components() -> Iterator[str]:
    yield "# Components"
    yield "Name one as `name` or `name(key=value, ...)`. `traitwise plugins` lists those installed."
    for role, hook in ROLES.items():
        yield f"## {role}"
        yield f"{inspect.getdoc(getattr(Hooks, hook))} Hook: `{hook}`."
        for component in built_in(role):
            yield f"### {component.name}"
            yield component.summary
            if isinstance(component, Study):
                continue
            parameters = component.parameters().items()
            facts = {
                "Parameters": [f"`{k}={v!r}`" for k, v in parameters if k not in SUPPLIED],
                "Tuned": [f"`{name}`" for name in component.grid],
                "Needs": sorted(component.needs),
                "Accepts": sorted(component.accepts),
                "Cite": [component.citation] if component.citation else [],
            }
            yield "\n".join(f"- {title}: {', '.join(f)}" for title, f in facts.items() if f)
            if details := own_doc(load(component.factory)):
                yield f"```text\n{details}\n```"


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "A study is also a Python function with the same options: `--drop-unmatched` is "
        "`drop_unmatched=True`. `traitwise COMMAND --help` lists any command's options."
    )
    yield table("command", ((name, summary) for name, (summary, _) in TOOLS.items()))
    for study in built_in("study"):
        yield f"## {study.name}"
        yield study.summary
        yield table("option", ((f.flag, describe(f)) for f in declared(load(study.options))))


def api() -> Iterator[str]:
    yield "# Python API"
    yield "The public names. The study functions take the options of the [commands](commands.md)."
    studies = {study.name for study in built_in("study")}
    for suffix in PUBLIC:
        module = import_module(f"traitwise{suffix}")
        yield f"## {module.__name__}"
        yield f"```text\n{inspect.getdoc(module)}\n```" if suffix else ""
        for name in sorted(set(getattr(module, "__all__", dir(module))) - studies):
            member = getattr(module, name)
            home = getattr(member, "__module__", "")
            is_own = home.startswith(module.__name__) or hasattr(module, "__all__")
            if name[0] != "_" and is_own and not inspect.ismodule(member):
                yield f"### {name}"
                yield f"```text\n{described(name, member)}\n```"


def built_in(role: str) -> list[Any]:
    return [e.component for e in Registry.installed().entries(role) if e.origin == "traitwise"]


def table(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = (f"| `{name}` | {text.replace('|', '&#124;')} |" for name, text in rows)
    return "\n".join([f"| {heading} | meaning |", "| --- | --- |", *lines])


def own_doc(member: object) -> str:
    is_ours = getattr(member, "__module__", "").startswith("traitwise")
    return inspect.cleandoc(member.__doc__ or "").replace("`", "") if is_ours else ""


def described(name: str, member: Any) -> str:
    """A function's or class's signature and docstring, with those of its public members."""
    if isinstance(member, property) or hasattr(member, "attrname"):
        return f"{name}\n{indented(inspect.getdoc(member) or '')}".rstrip()
    if not (inspect.isclass(member) or inspect.isroutine(member)):
        return f"{name} = {member!r}"
    is_plain = inspect.isclass(member) and not hasattr(member, "__attrs_attrs__")
    lines = [name + ("" if is_plain else signature(member)), indented(own_doc(member))]
    for key, value in vars(member).items() if inspect.isclass(member) else ():
        if key[0] != "_" and (inspect.isroutine(value) or isinstance(value, property)):
            lines.append("\n" + indented(described(f".{key}", getattr(member, key))))
    return "\n".join(filter(None, lines))


def signature(member: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(member).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(r"=(NOTHING|<[^>]*>)", "=...", str(inspect.Signature(parameters)))


def indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())
