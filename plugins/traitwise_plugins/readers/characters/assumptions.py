"""What a file declares about its characters and taxa, and the matrix that results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs

from traitwise import Characters, InputError, listing, name_key
from traitwise_plugins.readers.characters.screening import with_findings

#: A cell's states by symbol: empty if it is missing, and None if it is inapplicable.
Cell = frozenset[str] | None

_TYPES = {"ord": "ordered", "ordered": "ordered", "dollo": "dollo", "dollo.up": "dollo"}
_TYPES |= dict.fromkeys(("irrev", "irrev.up", "irreversible", "irrev.dn"), "irreversible")
_TYPES |= {"dollo.dn": "dollo", "unord": "", "unordered": ""}
UNOBEYED = "Commands that are not obeyed here"


@attrs.define
class Assumptions:
    """Declarations, with characters by their number from 1.

    Attributes:
        names: The characters' names.
        labels: The names of their states, in the order of the symbols.
        types: How they may change, in NEXUS's words; unordered if they are not here.
        others: Those that are not discrete morphology, with their type of data.
        excluded: Those set aside.
        deleted: The taxa set aside.
        coding: Which characters could have been kept, as `Characters` has it.
        unobeyed: The commands that would change an analysis, but not ours.
        findings: Anything else to say.
    """

    names: dict[int, str] = attrs.Factory(dict)
    labels: dict[int, list[str]] = attrs.Factory(dict)
    types: dict[int, str] = attrs.Factory(dict)
    others: dict[int, str] = attrs.Factory(dict)
    excluded: set[int] = attrs.Factory(set)
    deleted: set[str] = attrs.Factory(set)
    coding: str | None = None
    unobeyed: list[str] = attrs.Factory(list)
    findings: list[str] = attrs.Factory(list)

    def distinct_names(self, count: int) -> list[str]:
        """A name of its own for each of some characters."""
        given = [self.names.get(number) or f"C{number}" for number in range(1, count + 1)]
        times = Counter(map(name_key, given))
        return [n if times[name_key(n)] == 1 else f"{n} ({at})" for at, n in enumerate(given, 1)]

    def exclude(self, numbers: Iterable[int], out: bool) -> None:
        """Set some characters aside or, unless ``out``, bring them back."""
        self.excluded = self.excluded.union(numbers) if out else self.excluded.difference(numbers)

    def delete(self, taxa: Iterable[str], out: bool) -> None:
        """As `exclude`, for taxa."""
        self.deleted = self.deleted.union(taxa) if out else self.deleted.difference(taxa)

    def pass_over(self, name: str, rest: str) -> None:
        """Record a command that is not obeyed."""
        text = " ".join(f"{name} {rest}".split())
        self.unobeyed.append(text if len(text) <= 60 else f"{text[:57]}...")

    def matrix(
        self, taxa: Sequence[str], columns: Mapping[int, Sequence[Cell]], symbols: str
    ) -> Characters:
        """The matrix of the discrete characters, given by number, as it was declared."""
        rows = [row for row, taxon in enumerate(taxa) if taxon not in self.deleted]
        if not rows or not columns:
            raise InputError("it has no taxa or no discrete characters left; check the file.")
        if self.deleted:
            columns = {number: [cells[row] for row in rows] for number, cells in columns.items()}
        every = self.distinct_names(len(columns) + len(self.others))
        names = {number: every[number - 1] for number in columns}
        used = {number: self._symbols(number, columns[number], symbols) for number in columns}
        found = Characters.from_sets(
            [taxa[row] for row in rows], [*names.values()], [*used.values()], columns.values()
        )

        def of_type(kind: str) -> tuple[str, ...]:
            return tuple(name for number, name in names.items() if self._type(number) == kind)

        found = attrs.evolve(
            found,
            states=[self._state_names(number, used[number], symbols) for number in columns],
            ordered=of_type("ordered"),
            irreversible=of_type("irreversible"),
            dollo=of_type("dollo"),
            excluded=tuple(name for number, name in names.items() if number in self.excluded),
            coding=self.coding,
        )
        return with_findings(found, *self.findings, *self._left_aside(taxa, names))

    def _left_aside(self, taxa: Sequence[str], names: Mapping[int, str]) -> list[str]:
        """Findings about what the matrix of some characters, given by number, does not hold."""
        left_out = "Characters that are not discrete morphology were left out"
        if list(names) != list(range(1, len(names) + 1)):
            left_out += ", and options number the rest from 1"
        kinds = [
            f"{count:,} of type {kind}" for kind, count in Counter(self.others.values()).items()
        ]
        deleted = [taxon for taxon in taxa if taxon in self.deleted]
        unknown = [f"{n} ({self.types[at]})" for at, n in names.items() if self._type(at) is None]
        return listed(
            {
                left_out: kinds,
                "Taxa that the file deletes, which are left out": deleted,
                "Types of character that cannot be obeyed, so that these are unordered": unknown,
                UNOBEYED: list(map(repr, dict.fromkeys(self.unobeyed))),
            }
        )

    def _type(self, number: int) -> str | None:
        """A character's type in our words: "" if it is unordered, None if we have no such type."""
        return _TYPES.get(self.types.get(number, "unord"))

    def _symbols(self, number: int, cells: Sequence[Cell], symbols: str) -> list[str]:
        """A character's states. If they have an order, those between were passed through too."""
        seen = sorted(set().union(*filter(None, set(cells))), key=symbols.index)
        if seen and self._type(number):
            seen = list(symbols[symbols.index(seen[0]) : symbols.index(seen[-1]) + 1])
        return seen[::-1] if self.types.get(number, "").endswith(".dn") else seen

    def _state_names(self, number: int, used: list[str], symbols: str) -> tuple[str, ...]:
        known = dict(zip(symbols, self.labels.get(number, ()), strict=False))
        names = tuple(known.get(symbol) or symbol for symbol in used)
        return names if len(set(names)) == len(names) else tuple(used)


def listed(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A finding for each heading that has any items."""
    return [f"{heading}: {listing(items, 20)}." for heading, items in notes.items() if items]
