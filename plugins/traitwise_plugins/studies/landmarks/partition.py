"""The ``--blocks`` table: a column of landmarks or traits, and one of their blocks.

The header is optional and further columns are ignored. What has no block, or NA, is left out.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, find_name, listing, match_names, name_key, option
from traitwise_plugins.readers.tables.cells import read_cells

_MOST_BLOCKS = 50


def read_partition(
    context: Context, source: option.Source, known: Sequence[str], what: str, aliases: Sequence[str]
) -> dict[str, Ints]:
    """Each block's members, in order, as places among the known names or among their aliases."""
    place = source if isinstance(source, Path) else "--blocks"
    members, labels = _two_columns(context, source, place)
    places, swapped = (_places(column, known, what, aliases) for column in (members, labels))
    if len(set(swapped) - {-1}) > len(set(places) - {-1}):
        members, labels, places = labels, members, swapped
    keys = {label: name_key(label).rstrip(".,;:") for label in dict.fromkeys(labels)}
    has_header = isinstance(source, Path) and places[0] < 0 and labels[0] not in labels[1:]
    spellings: dict[str, str] = {}
    chosen: dict[int, str] = {}
    for member, at, label in list(zip(members, places, labels, strict=True))[has_header:]:
        if label in ("", "NA"):
            continue
        if at < 0:
            raise InputError(f"{place}: {_unknown(member, known, what)}")
        block = spellings.setdefault(keys[label], label)
        if chosen.setdefault(at, block) != block:
            raise InputError(f"{place} puts {what} {member} in two blocks; keep it in one.")
    if not 2 <= len(spellings) <= _MOST_BLOCKS:
        raise InputError(
            f"{place} must name 2 to {_MOST_BLOCKS} blocks, and names {len(spellings):,}."
        )
    if left_out := [name for at, name in enumerate(known) if at not in chosen]:
        context.note(f"Each {what} that is in no block was left out: {listing(left_out, 20)}.")
    blocks: dict[str, list[int]] = {}
    for at in sorted(chosen):
        blocks.setdefault(chosen[at], []).append(at)
    return {name: np.array(found) for name, found in blocks.items()}


def _places(
    members: Sequence[str], known: Sequence[str], what: str, aliases: Sequence[str]
) -> list[int]:
    by_alias = match_names(members, aliases) if aliases else [-1] * len(members)
    numbers = [member.removesuffix(".0") for member in members] if what == "landmark" else members
    pairs = zip(match_names(numbers, known), by_alias, strict=True)
    return [own if own >= 0 else other for own, other in pairs]


def _two_columns(
    context: Context, source: option.Source, place: object
) -> tuple[list[str], list[str]]:
    if not isinstance(source, Path | pd.DataFrame):
        raise InputError("--blocks must be a file or a DataFrame with two columns, or a dict.")
    cells = read_cells(source, header=not isinstance(source, Path), note=context.note).to_numpy()
    # R writes row numbers under an empty heading.
    if cells.shape[1] > 2 and len(cells) and cells[0, 0] == "":
        cells = cells[:, 1:]
    if cells.shape[1] < 2 or not len(cells):
        raise InputError(f"{place} needs two columns: a landmark or a trait, then its block.")
    return cells[:, 0].tolist(), cells[:, 1].tolist()


def _unknown(member: str, known: Sequence[str], what: str) -> str:
    if what == "landmark":
        return f"{member!r} is not a landmark; use numbers from 1 to {len(known)}."
    try:
        return find_name(member, known, f"numeric {what}")
    except InputError as error:
        return str(error)
