"""Finding characters by name, or by their numbers as a systematist cites them."""

import re
from collections.abc import Sequence

from traitwise import InputError, find_name, match_names
from traitwise_plugins.readers.characters.sets import is_set, numbers_in

_NUMBER = re.compile(r"[0-9]{1,6}")
_MOST_DRAWN = 24


def places_of(cells: Sequence[str], names: Sequence[str], in_order: bool = True) -> list[list[int]]:
    """The positions that each cell stands for, by name or as ``1-14 20``; -1 for one unknown.

    A number stands for a position only if the names are ``in_order``, as those of a matrix are.
    """
    # Where characters are named by numbers, those need not be their positions.
    if all(map(_NUMBER.fullmatch, names)) or not in_order:
        numbered = {int(name): at for at, name in enumerate(names) if _NUMBER.fullmatch(name)}
    else:
        numbered = dict(enumerate(range(len(names)), 1))
    last = max(numbered, default=0)
    return [
        [numbered.get(n, -1) for n in numbers_in(cell, last)] if at < 0 and is_set(cell) else [at]
        for cell, at in zip(cells, match_names(cells, names), strict=True)
    ]


def find_characters(text: str, names: Sequence[str]) -> list[str]:
    """The characters that a name or some numbers stand for; stops if one is unknown."""
    [places] = places_of([text], names)
    if not places or -1 in places:
        return [find_name(text, names, "character")]
    return [names[at] for at in places]


def places_to_draw(asked: Sequence[str], names: Sequence[str], places: Sequence[int]) -> list[int]:
    """Where the characters asked for are modelled, given that of each name; -1 if excluded."""
    found = (places[names.index(name)] for text in asked for name in find_characters(text, names))
    drawn = [place for place in dict.fromkeys(found) if place >= 0]
    if len(drawn) > _MOST_DRAWN:
        raise InputError(f"--draw takes up to {_MOST_DRAWN} characters.", option="draw")
    return drawn
