"""The contract of a kind of trait, such as a count or a category."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import attrs

from traitwise.data.arrays import Bools, Floats

if TYPE_CHECKING:
    import pandas as pd

    from traitwise.data.table import TraitTable

__all__ = ["Column", "Kind", "KindOfPart"]


@attrs.frozen(eq=False)
class Column:
    """One column of a table, as a kind is shown it."""

    table: "TraitTable"
    name: str

    @cached_property
    def values(self) -> Any:
        """An array of the cells that are not gaps."""
        return self.table.frame[self.name].dropna().to_numpy()

    @cached_property
    def distinct(self) -> list[Any]:
        """The distinct values, sorted."""
        return sorted(set(self.values.tolist()), key=None if self.is_numeric else str)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, and at least one."""
        return bool(self.values.dtype.kind in "fiu" and len(self.values))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds only whole numbers."""
        return self.is_numeric and bool((self.values == self.values.round()).all())

    @property
    def unit(self) -> str:
        return self.table.units.get(self.name, "")

    @cached_property
    def words(self) -> set[str]:
        """The words of its heading in lower case, and ``%`` if it has one."""
        return set(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|%", self.name)))


@runtime_checkable
class Kind(Protocol):
    """What values a trait can take, and the scale on which models see them.

    A kind keeps each parameter of its factory as an attribute of that name, holding a value that
    JSON can store: that is how a model file remembers it.
    """

    @property
    def scale(self) -> str | None:
        """The modelling scale's name. If it is a parameter, ``--log`` and ``--raw`` set it."""

    @property
    def states(self) -> Sequence[str]:
        """The categories, which are predicted and scored as probabilities; none for numbers."""

    @property
    def bounds(self) -> tuple[float, float]:
        """On the modelling scale, the least and the most that an interval may be centred on."""

    def suits(self, column: Column) -> float:
        """How surely a column is of this kind, from 0 to 1. The surest kind gets it."""

    def fit(self, column: Column) -> Self:
        """A copy with its open parameters settled; an `InputError` if the column cannot be one."""

    def encode(self, values: "pd.Series") -> "pd.Series":
        """Cells as models get them: numbers on the modelling scale, or the names of states."""

    def decode(self, values: Floats) -> Any:
        """Back to the trait's units, in order and within its range. A state is its position."""

    def possible(self, values: Any, direction: int = 0) -> Any:
        """The nearest decoded values that can occur; with 1 or -1, the nearest above or below."""


@runtime_checkable
class KindOfPart(Kind, Protocol):
    """The capability ``reconcile``: the trait is bound to other columns of its row."""

    @property
    def parts(self) -> Sequence[str]:
        """All the columns that are bound together."""

    def reconcile(self, values: Floats, gaps: Bools) -> Floats:
        """Rows by parts, in units, with the gaps changed to make each row possible.

        A part that is neither measured nor estimated is NaN, and stays so.
        """

    def room(self, values: Floats, gaps: Bools) -> Floats:
        """Rows by 2: the least and the most that a gap can be, given the measured parts."""
