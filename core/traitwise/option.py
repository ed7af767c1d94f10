"""The kinds of option. A study declares each of its options with one::

    maps: Annotated[int, option.Integer("Histories per character.", least=1)] = 100

A kind converts and checks the value, whether it came from the command line, Python or TOML.
"""

import csv
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from traitwise.errors import InputError
from traitwise.names import find_name

#: A path, a DataFrame or one of the data types.
Source: TypeAlias = Any
#: ``"name"``, ``"name(key=value, ...)"`` or an estimator instance.
ComponentSpec: TypeAlias = Any


@attrs.frozen
class Kind:
    """What all kinds share.

    Attributes:
        help: One sentence, for ``--help`` and the reference.
        many: The option can be repeated; its value is a tuple.
        positional: It is an argument on the command line, without a flag.
        usual: Most users set it, so the app shows it at once, as it does the required ones.
        local: It belongs to this run only, and is neither written to nor read from a study file.
    """

    help: str
    many: bool = attrs.field(default=False, kw_only=True)
    positional: bool = attrs.field(default=False, kw_only=True)
    usual: bool = attrs.field(default=False, kw_only=True)
    local: bool = attrs.field(default=False, kw_only=True)

    def convert(self, value: Any) -> Any:
        """The checked value of the whole option."""
        if not self.many:
            return self.one(value)
        return tuple(map(self.one, value if isinstance(value, list | tuple) else [value]))

    def one(self, value: Any) -> Any:
        """The checked value of a single occurrence."""
        raise NotImplementedError


@attrs.frozen
class Text(Kind):
    """Free text, such as a column's name."""

    def one(self, value: Any) -> str:
        if not isinstance(value, str | int | float | os.PathLike):
            raise InputError(f"expected text, got {value!r}.")
        return str(value)


@attrs.frozen
class Address(Text):
    """Where a service is or, from Python, a connection to it."""

    def one(self, value: Any) -> Any:
        return value


@attrs.frozen
class Names(Kind):
    """A list of names, or one text with commas between them."""

    many: bool = attrs.field(default=True, kw_only=True)

    def convert(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, str):
            value = next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True), [])
        if not hasattr(value, "__iter__"):
            raise InputError(f"expected a list of names, got {value!r}.")
        return tuple(dict.fromkeys(filter(None, (str(name).strip() for name in value))))


@attrs.frozen
class Column(Text):
    """A column of the study's table, which the app offers in a list with the words in ``also``."""

    also: Sequence[str] = ()


@attrs.frozen
class Columns(Names):
    """Several such columns."""


@attrs.frozen
class Assignments(Kind):
    """``name=value`` pairs, or a dict."""

    many: bool = attrs.field(default=True, kw_only=True)

    def convert(self, value: Any) -> dict[str, str]:
        if isinstance(value, dict):
            return {str(name): str(text) for name, text in value.items()}
        return dict(super().convert(value))

    def one(self, value: Any) -> tuple[str, str]:
        name, equals, text = str(value).partition("=")
        if not equals:
            raise InputError(f"expected name=value, got {value!r}.")
        return name.strip(), text.strip()


@attrs.frozen
class Number(Kind):
    """A finite number within bounds."""

    least: float = -math.inf
    most: float = math.inf

    def one(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number) or isinstance(value, bool):
            raise InputError(f"expected a number, got {value!r}.")
        if number < self.least:
            raise InputError(f"the least allowed is {self.least:,}, got {value}.")
        if number > self.most:
            raise InputError(f"the most allowed is {self.most:,}, got {value}.")
        return number


@attrs.frozen
class Integer(Number):
    """A whole number within bounds."""

    def one(self, value: Any) -> int:
        number = super().one(value)
        if not number.is_integer():
            raise InputError(f"expected a whole number, got {value!r}.")
        return int(number)


@attrs.frozen
class Flag(Kind):
    """On or off: ``--name`` or ``--no-name``."""

    def one(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise InputError(f"expected true or false, got {value!r}.")
        return value


@attrs.frozen
class OneOf(Kind):
    """One of a few words. ``bare`` is the word meant by the flag alone, if it may stand alone."""

    choices: Sequence[str]
    bare: str | None = None

    def one(self, value: Any) -> str:
        return find_name(str(value), self.choices, "choice")


@attrs.frozen
class Location(Kind):
    """A path that need not exist yet."""

    def one(self, value: Any) -> Path:
        if not isinstance(value, str | os.PathLike) or not str(value):
            raise InputError(f"expected a path, got {value!r}.")
        return Path(value).expanduser()


@attrs.frozen
class File(Location):
    """An input: a file, a folder or, from Python, data in memory."""

    def one(self, value: Any) -> Source:
        if isinstance(value, dict) or (isinstance(value, list) and _holds_phylos(value)):
            from traitwise.data.ape import trees_from_r

            return trees_from_r(value)
        if not isinstance(value, str | os.PathLike | int | float):
            return value
        path = super().one(value)
        if not path.exists():
            raise InputError(f"there is no file {path}; check the path.")
        return path

    def is_name(self, value: Any) -> bool:
        """Whether a value is the name of something else, and no path."""
        return False


def _holds_phylos(items: list[Any]) -> bool:
    return any(isinstance(item, dict) and "edge" in item for item in items[:1])


@attrs.frozen
class FileOrName(File):
    """A file, or the name of a component in a role that stands for one."""

    role: str

    def one(self, value: Any) -> Source:
        return value if self.is_name(value) else super().one(value)

    def is_name(self, value: Any) -> bool:
        return isinstance(value, str) and bool(re.fullmatch(r"[\w-]+(\(.*\))?", value))


@attrs.frozen
class Component(Kind):
    """A component in a role, by spec or as an instance."""

    role: str

    def one(self, value: Any) -> ComponentSpec:
        if isinstance(value, int | float | dict | list | tuple | type):
            raise InputError(f"expected one {self.role}'s name or an instance, got {value!r}.")
        return value
