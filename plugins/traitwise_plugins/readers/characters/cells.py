"""The symbols in the cells of a matrix."""

import re
from collections.abc import Collection, Mapping, Sequence

import attrs

from traitwise import InputError, listing
from traitwise_plugins.readers.characters.assumptions import Cell


def spelt_out(symbols: str) -> str:
    """Symbols without separators, and with ranges such as 0~5 written out."""
    return re.sub(
        r"(?a)(\w)~(\w)",
        lambda ends: "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1))),
        re.sub(r"[\s,/&]", "", symbols),
    )


@attrs.frozen
class Alphabet:
    """What each symbol means. ``match`` repeats the first taxon; ``equate`` stands for a cell."""

    symbols: str
    missing: str = "?"
    gap: str = "-"
    match: str = ""
    equate: Mapping[str, str] = attrs.Factory(dict)
    respect_case: bool = False

    def columns(
        self, rows: Mapping[str, Sequence[str]], skipped: Collection[int]
    ) -> dict[int, list[Cell]]:
        """Each character's cells, by its number from 1; stops with all that mean nothing."""
        meanings: dict[str, Cell] = {"?": frozenset(), self.missing: frozenset(), self.gap: None}
        if not self.respect_case:
            meanings |= {sign.swapcase(): meaning for sign, meaning in meanings.items()}
        if "-" not in self.symbols:
            # Files that declare another gap still write a dash.
            meanings.setdefault("-", None)
        columns, wrong = {}, list[str]()
        for number, cells in enumerate(zip(*rows.values(), strict=True), 1):
            if number in skipped:
                continue
            column = [cells[0] if cell == self.match else cell for cell in cells]
            for cell in set(column) - meanings.keys():
                text = self.equate.get(cell, cell)
                text = text if self.respect_case else text.upper()
                states = frozenset(spelt_out(text[1:-1]) if len(text) > 1 else text)
                # "Inapplicable or 1" says nothing certain about the state.
                vague = states & {self.missing, self.gap, "?"}
                if states and states - vague <= set(self.symbols):
                    meanings[cell] = frozenset() if vague else states
            if meanings.keys() >= set(column):
                columns[number] = [meanings[cell] for cell in column]
            else:
                named = zip(rows, column, strict=True)
                wrong += (
                    f"{taxon} has {cell[:20]!r} for character {number:,}"
                    for taxon, cell in named
                    if cell not in meanings
                )
        if wrong:
            raise InputError(
                f"{listing(wrong, 100)}, which is not among the symbols; mend each cell, or the "
                "length of its row."
            )
        return columns
