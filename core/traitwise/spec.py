"""Component specs, which are parsed and never evaluated.

spec  = name [ "(" [ key "=" value { "," key "=" value } ] ")" ]
value = number | quoted text | true | false | None | "[" values "]" | spec
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn, TypeVar

import attrs

from traitwise.errors import InputError

T = TypeVar("T")

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^\s()\[\],='"]+|\S""")
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "None": None}
_MOST_BRACKETS = 100


@attrs.frozen
class Spec:
    """A component's name and the parameters given to it."""

    name: str
    parameters: Mapping[str, object] = attrs.field(factory=dict)


def parse_spec(text: str) -> Spec:
    """Read ``name`` or ``name(key=value, ...)``."""
    parser = _Parser(text)
    if text.count("(") + text.count("[") > _MOST_BRACKETS:
        parser.fail(f"at most {_MOST_BRACKETS} brackets")
    spec = parser.spec()
    if parser.tokens:
        parser.fail("nothing more")
    return spec


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]

    def fail(self, expected: str) -> NoReturn:
        place = f"at {self.tokens[-1]!r}" if self.tokens else "at the end"
        raise InputError(
            f"Cannot read the component {self.text[:200]!r}: expected {expected} {place}; "
            "write name or name(key=value, ...)."
        )

    def take(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def word(self) -> str:
        if not self.tokens or self.tokens[-1][0] in "()[],='\"":
            self.fail("a name")
        return self.tokens.pop()

    def items(self, item: Callable[[], T], closing: str) -> list[T]:
        found = []
        while not self.take(closing):
            found.append(item())
            if not self.take(",") and self.tokens[-1:] != [closing]:
                self.fail(f"',' or {closing!r}")
        return found

    def spec(self) -> Spec:
        name = self.word()
        return Spec(name, dict(self.items(self.parameter, ")")) if self.take("(") else {})

    def parameter(self) -> tuple[str, object]:
        key = self.word().replace("-", "_")
        if not self.take("="):
            self.fail("'='")
        return key, self.value()

    def value(self) -> object:
        if self.take("["):
            return self.items(self.value, "]")
        if self.tokens and len(self.tokens[-1]) > 1 and self.tokens[-1][0] in "'\"":
            return self.tokens.pop()[1:-1]
        spec = self.spec()
        if spec.parameters:
            return spec
        for number in (int, float):
            with suppress(ValueError):
                return number(spec.name)
        return _CONSTANTS.get(spec.name, spec.name)
