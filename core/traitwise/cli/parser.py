"""Turning declared options into a command line."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from traitwise import option
from traitwise.errors import InputError
from traitwise.names import find_name
from traitwise.options import Declared

_PLACEHOLDERS = {
    option.File: "FILE",
    option.Location: "DIR",
    option.Names: "A,B",
    option.Assignments: "NAME=VALUE",
    option.Integer: "N",
    option.Number: "X",
    option.Component: "SPEC",
}


class Parser(argparse.ArgumentParser):
    """Collects the options that were typed, as text; the options class converts and checks them."""

    def __init__(self, command: str, summary: str, fields: Iterable[Declared]) -> None:
        super().__init__(
            f"traitwise {command}",
            description=summary,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        self.fields = list(fields)
        for field in self.fields:
            name = field.name if field.kind.positional else field.flag
            self.add_argument(name, help=describe(field).replace("%", "%%"), **_settings(field))
        positional = [field.flag for field in self.fields if field.kind.positional]
        self.usage = " ".join([self.prog, *positional, "[options]"])

    def given(self, arguments: Sequence[str]) -> dict[str, Any]:
        """The options in a command line, by name."""
        namespace, unknown = self.parse_known_intermixed_args(arguments)
        if unknown and unknown[0].startswith("-"):
            flags = [field.flag for field in self.fields if not field.kind.positional]
            find_name(unknown[0].partition("=")[0], flags, "option")
        if unknown:
            self.error(f"{unknown[0]!r} was not expected")
        values = {name: value for name, value in vars(namespace).items() if value != []}
        for field in self.fields:
            if isinstance(field.kind, option.Names) and field.name in values:
                values[field.name] = ",".join(values[field.name])
            elif not field.kind.many and isinstance(values.get(field.name), list):
                values[field.name], *repeats = values[field.name]
                if repeats:
                    self.error(f"{field.flag} can be given only once")
        return values

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help.")


def describe(field: Declared) -> str:
    """An option's help, with its default."""
    default = field.default
    if isinstance(default, tuple):
        default = ", ".join(map(str, default))
    shown = not field.required and default is not False and default not in (None, "")
    repeatable = field.kind.many and not isinstance(field.kind, option.Names)
    return field.kind.help + " Repeatable." * repeatable + f" Default: {default}." * shown


def _settings(field: Declared) -> dict[str, Any]:
    kind = field.kind
    if kind.positional:
        return {"metavar": field.flag, "nargs": "*" if kind.many else "?"}
    if isinstance(kind, option.Flag):
        return {"action": argparse.BooleanOptionalAction if field.default else "store_true"}
    settings: dict[str, Any] = {
        "action": "append",
        "metavar": next((text for k, text in _PLACEHOLDERS.items() if isinstance(kind, k)), "TEXT"),
    }
    if isinstance(kind, option.OneOf):
        settings["metavar"] = "|".join(kind.choices)
        if kind.bare:
            settings |= {"nargs": "?", "const": kind.bare}
    return settings
