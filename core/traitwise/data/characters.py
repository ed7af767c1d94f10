"""A matrix of discrete characters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Bools, Ints, frozen_array
from traitwise.errors import InputError
from traitwise.names import listing, name_key


def _masks(values: ArrayLike) -> Ints:
    return frozen_array(values, np.int64)


@attrs.frozen(eq=False, repr=False)
class Characters:
    """The states that each species may have for each character.

    Attributes:
        species: The rows.
        names: The columns.
        states: The names of each character's states, in their order.
        cells: Species by characters. Bit ``i`` is set if the species has, or may have, state ``i``;
            a cell without a state is `MISSING` or `INAPPLICABLE`.
        ordered: The characters that the file declares to change only between adjacent states.
        excluded: Those that it sets aside. They keep their places, so that numbers stay true.
        irreversible: Those declared to change only to a later state.
        dollo: Those declared to gain each later state only once.
        coding: Which characters the file says could have been kept: "all", "variable" or
            "informative"; None if it does not say.
    """

    species: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    names: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    states: tuple[tuple[str, ...], ...] = attrs.field(converter=tuple[tuple[str, ...], ...])
    cells: Ints = attrs.field(converter=_masks)
    ordered: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    irreversible: tuple[str, ...] = ()
    dollo: tuple[str, ...] = ()
    coding: str | None = None

    MISSING: ClassVar[int] = 0
    INAPPLICABLE: ClassVar[int] = -1
    MOST_STATES: ClassVar[int] = 32
    suffix: ClassVar[str] = ".nex"

    def __attrs_post_init__(self) -> None:
        if self.cells.shape != (len(self.species), len(self.names)):
            raise ValueError("A matrix needs a cell for every species and character.")
        for what, names in (("Species", self.species), ("Characters", self.names)):
            counts = Counter(map(name_key, names))
            if shared := dict.fromkeys(name for name in names if counts[name_key(name)] > 1):
                raise InputError(f"{what} share a name: {listing(shared)}; keep one of each.")

    @classmethod
    def from_sets(
        cls,
        species: Sequence[str],
        names: Sequence[str],
        states: Sequence[Sequence[str]],
        columns: Iterable[Sequence[frozenset[str] | None]],
    ) -> Self:
        """Build from each character's sets of states: empty if missing, None if inapplicable."""
        cells = np.zeros((len(species), len(names)), dtype=np.int64)
        for at, (name, known, column) in enumerate(zip(names, states, columns, strict=True)):
            if len(known) > cls.MOST_STATES:
                raise InputError(
                    f"The character {name!r} has {len(known):,} states ({listing(known, 4)}), and "
                    f"the most allowed is {cls.MOST_STATES}; remove it or code it in classes."
                )
            masks = {
                cell: cls.INAPPLICABLE if cell is None else sum(1 << known.index(s) for s in cell)
                for cell in set(column)
            }
            cells[:, at] = [masks[cell] for cell in column]
        return cls(species, names, [tuple(known) for known in states], cells)

    def allowed(self, character: int) -> Bools:
        """Species by states: whether the species may be in that state. A gap allows them all."""
        cells = self.cells[:, [character]]
        bits = np.arange(max(len(self.states[character]), 1))
        allowed: Bools = (cells <= 0) | (cells >> bits & 1).astype(bool)
        return allowed

    def describe(self) -> list[str]:
        sizes = Counter(len(states) for states in self.states)
        types = {"Ordered": self.ordered, "Irreversible": self.irreversible, "Dollo": self.dollo}
        several = (self.cells > 0) & (self.cells & (self.cells - 1) > 0)
        return [
            f"{len(self.species):,} species, {len(self.names):,} characters: "
            f"{listing(f'{sizes[size]:,} with {size}' for size in sorted(sizes))} states.",
            f"Cells: {(self.cells == self.MISSING).sum():,} missing, "
            f"{(self.cells == self.INAPPLICABLE).sum():,} inapplicable, "
            f"{several.sum():,} with several states.",
            *(
                f"{kind} ({len(names):,}): {listing(names)}."
                for kind, names in types.items()
                if names
            ),
        ]

    def to_text(self) -> str:
        symbols = "0123456789ABCDEFGHIJKLMNOPQRSTUV"
        texts = {self.MISSING: "?", self.INAPPLICABLE: "-"}
        for mask in np.unique(self.cells[self.cells > 0]).tolist():
            text = "".join(symbol for bit, symbol in enumerate(symbols) if mask >> bit & 1)
            texts[mask] = text if len(text) == 1 else "{" + text + "}"
        labels = [
            f"    {at} {_quoted(name)}" + " /" * bool(states) + "".join(map(_quoted, states))
            for at, (name, states) in enumerate(zip(self.names, self.states, strict=True), 1)
        ]
        rows = zip(self.species, self.cells.tolist(), strict=True)
        lines = [
            "#NEXUS\nBEGIN DATA;",
            f"  DIMENSIONS NTAX={len(self.species)} NCHAR={len(self.names)};",
            f'  FORMAT DATATYPE=STANDARD MISSING=? GAP=- SYMBOLS="{symbols}";',
            "  CHARSTATELABELS\n" + ",\n".join(labels) + ";\n  MATRIX",
            *(f"   {_quoted(name)} {''.join(map(texts.__getitem__, row))}" for name, row in rows),
            "  ;\nEND;",
        ]

        def numbers(names: Sequence[str]) -> str:
            return " ".join(str(self.names.index(name) + 1) for name in names)

        types = {"ord": self.ordered, "irrev": self.irreversible, "dollo": self.dollo}
        typed = ", ".join(f"{kind}: {numbers(names)}" for kind, names in types.items() if names)
        sets = {"TYPESET * types": typed, "EXSET * excluded": numbers(self.excluded)}
        declared = [f"  {command} = {listed};" for command, listed in sets.items() if listed]
        lines += ["BEGIN ASSUMPTIONS;", *declared, "END;"] if declared else []
        lines += [f"BEGIN MRBAYES;\n  LSET CODING={self.coding};\nEND;"] if self.coding else []
        return "\n".join(lines) + "\n"

    def __repr__(self) -> str:
        return f"<Characters: {len(self.species):,} species by {len(self.names):,}>"


def _quoted(word: str) -> str:
    return " '" + word.replace("'", "''") + "'"
