"""Model formulas. They travel in study files, so they are parsed and never evaluated."""

import re
from collections.abc import Callable, Iterable
from typing import NoReturn

import attrs
import numpy as np

from traitwise import Floats, InputError

Curve = Callable[[Floats], Floats]


@attrs.frozen
class Transform:
    """A function that a formula may apply, with its inverse and its derivative."""

    forward: Curve
    inverse: Curve
    slope: Curve


TRANSFORMS = {
    "": Transform(np.asarray, np.asarray, np.ones_like),
    "log": Transform(np.log, np.exp, np.reciprocal),
    "log10": Transform(np.log10, lambda x: 10**x, lambda x: 1 / (x * np.log(10))),
    "sqrt": Transform(np.sqrt, lambda x: np.square(x.clip(0)), lambda x: 0.5 / np.sqrt(x)),
}

_NAME = r"`[^`]+`|[\w.]+"
_MOST_TERMS = 100


@attrs.frozen
class Variable:
    """A column, and the name of any function applied to it."""

    column: str
    transform: str = ""

    @property
    def label(self) -> str:
        return f"{self.transform}({self.column})" if self.transform else self.column

    def numbers(self, values: Floats) -> Floats:
        """The column's values, transformed; an error if the function is undefined for any."""
        with np.errstate(all="ignore"):
            found = TRANSFORMS[self.transform].forward(values)
        if (bad := ~np.isfinite(found) & ~np.isnan(values)).any():
            raise InputError(
                f"{self.label} is undefined where {self.column} is {values[bad][0]:g} "
                f"({bad.sum():,} of its values); correct them, or leave the function out."
            )
        return found


#: A main effect, or the variables of an interaction.
Term = tuple[Variable, ...]


@attrs.frozen
class Formula:
    """A response and its terms, main effects first. There is always an intercept."""

    text: str
    response: Variable
    terms: tuple[Term, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The predictors, each once."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def columns(self) -> tuple[str, ...]:
        """The predictors' columns, each once."""
        return tuple(dict.fromkeys(variable.column for variable in self.variables))


def parse_formula(text: str | Formula) -> Formula:
    """Read ``response ~ terms``, in R's notation.

    ``+`` adds a term, ``a:b`` is an interaction, ``a * b`` is ``a + b + a:b``, brackets group, and
    ``1`` is the intercept alone. A column may stand in ``log``, ``log10`` or ``sqrt``, and a name
    with spaces or signs stands between backticks.

    >>> formula = parse_formula("log(bite) ~ log(`body size`) * diet")
    >>> [term_label(term) for term in formula.terms]
    ['log(body size)', 'diet', 'log(body size):diet']
    """
    return text if isinstance(text, Formula) else _Parser(text).formula()


def term_label(term: Term) -> str:
    """A term as tables name it."""
    return ":".join(variable.label for variable in term)


class _Parser:
    """Recursive descent: a sum of products of interactions of operands."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pending: list[str] = ["", *reversed(re.findall(rf"{_NAME}|\S", text))]

    def formula(self) -> Formula:
        if "~" not in self.pending:
            self._refuse("has no ~; write it as response ~ predictor + predictor")
        if self.pending.count("(") > _MOST_TERMS:
            self._refuse(f"has more than {_MOST_TERMS} brackets")
        response = self._variable()
        self._expect("~")
        terms = self._sum()
        self._expect("")
        if any(variable.column == response.column for term in terms for variable in term):
            self._refuse(f"has {response.column} on both sides")
        return Formula(self.text.strip(), response, tuple(sorted(filter(None, terms), key=len)))

    def _sum(self) -> list[Term]:
        terms = self._product()
        while self._take("+"):
            terms = self._distinct([*terms, *self._product()])
        return terms

    def _product(self) -> list[Term]:
        terms = self._interaction()
        while self._take("*"):
            others = self._interaction()
            terms = self._distinct([*terms, *others, *(a + b for a in terms for b in others)])
        return terms

    def _interaction(self) -> list[Term]:
        terms = self._operand()
        while self._take(":"):
            others = self._operand()
            terms = self._distinct(a + b for a in terms for b in others)
        return terms

    def _operand(self) -> list[Term]:
        if self._take("1"):
            return [()]
        if not self._take("("):
            return [(self._variable(),)]
        terms = self._sum()
        self._expect(")")
        return terms

    def _variable(self) -> Variable:
        name = self._name()
        if not self._take("("):
            return Variable(name)
        if name not in TRANSFORMS:
            self._refuse(
                f"has {name}(...), but the functions are log, log10 and sqrt; a name with "
                "brackets goes between backticks"
            )
        variable = Variable(self._name(), name)
        self._expect(")")
        return variable

    def _name(self) -> str:
        if not re.fullmatch(_NAME, self.pending[-1]) or self.pending[-1] in ("0", "."):
            self._refuse_token("a column's name")
        return self.pending.pop().strip("`")

    def _distinct(self, terms: Iterable[Term]) -> list[Term]:
        found: dict[frozenset[Variable], Term] = {}
        for term in terms:
            found.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(found) > _MOST_TERMS:
            self._refuse(f"has more than {_MOST_TERMS} terms")
        return list(found.values())

    def _take(self, token: str) -> bool:
        if found := self.pending[-1] == token:
            self.pending.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._take(token):
            self._refuse_token(token or "+, : or *")

    def _refuse_token(self, wanted: str) -> NoReturn:
        found = f"has {self.pending[-1]!r}" if self.pending[-1] else "ends"
        self._refuse(
            f"{found} where {wanted} should be; terms are joined by +, : and *, and a name with "
            "spaces or signs goes between backticks"
        )

    def _refuse(self, fault: str) -> NoReturn:
        raise InputError(f"The formula {self.text[:200]!r} {fault}.")
