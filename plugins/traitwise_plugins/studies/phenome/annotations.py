"""Which characters describe which anatomical term."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from traitwise import (
    Anatomy,
    Context,
    InputError,
    listing,
    match_names,
    name_key,
    option,
    read_head,
    read_text,
)
from traitwise_plugins.readers.characters.columns import column, terms_and_labels
from traitwise_plugins.readers.characters.commands import commands, is_set, named_sets, numbers_in
from traitwise_plugins.readers.tables.cells import naming, read_cells
from traitwise_plugins.readers.trees.nexus import is_nexus

_CHARACTER = ("character", "char", "char id", "character id", "characters", "character number")
_NUMBER = re.compile(r"[0-9]{1,6}")


def read_annotations(
    source: option.Source,
    names: Sequence[str],
    in_order: bool,
    anatomy: Anatomy | None,
    context: Context,
) -> tuple[Mapping[str, list[int]], Anatomy]:
    """Each term's characters by position, and an anatomy that holds every such term.

    A number stands for a position only if the names are ``in_order``, as those of a matrix are.
    """
    with naming(source):
        cells = _cells(source, context)
        characters, pairs = column(cells, *_CHARACTER), terms_and_labels(cells)
        if not characters or not pairs:
            raise InputError("it needs rows under the headings character and term; add them.")
        places = _places(characters, names, in_order)
        rows = [(at, *p) for ats, p in zip(places, pairs, strict=True) for at in ats if at >= 0]
        if not rows:
            raise InputError(
                f"none of its characters ({listing(characters, 3)}) is among those given "
                f"({listing(names, 3)}); use their names{' or numbers' * in_order}."
            )
    rows = [(at, term, label) for at, term, label in rows if term]
    foreign = {name_key(t): (t, label) for _, t, label in rows[::-1] if t not in (anatomy or ())}
    if anatomy is None:
        anatomy = Anatomy(dict(foreign.values()))
    elif foreign:
        strays = listing(term for term, _ in foreign.values())
        context.note(f"Not in the ontology, so part of no wider region: {strays}.")
        anatomy = Anatomy({**anatomy.labels, **dict(foreign.values())}, anatomy.links)
    annotated, disputed = defaultdict(list), dict[str, None]()
    for at, given, label in rows:
        annotated[term := anatomy.find(given)].append(at)
        if label != given and name_key(label) != name_key(anatomy.labels[term]):
            disputed[f"{term} is {anatomy.labels[term]}, not {label}"] = None
    covered = {at for at, _, _ in rows}
    notes = {
        "Annotated but not in the matrix": [
            cell if len(ats) == 1 else f"part of {cell}"
            for cell, ats in zip(characters, places, strict=True)
            if cell and -1 in ats
        ],
        "Not annotated, so only in the phenome": [
            name for at, name in enumerate(names) if at not in covered
        ],
        "Where an annotation's id and label disagree, the id counts": list(disputed),
    }
    context.note(*(f"{what}: {listing(items, 5)}." for what, items in notes.items() if items))
    return dict(annotated), anatomy


def _cells(source: option.Source, context: Context) -> pd.DataFrame:
    """The table, or a NEXUS file's sets of characters as one."""
    if not isinstance(source, Path) or not is_nexus(read_head(source)):
        return read_cells(source, note=context.note)
    if not (sets := named_sets(commands(read_text(source)))):
        raise InputError("it has no CHARSET; add a line such as CHARSET head = 1-14; for each.")
    return pd.DataFrame(sets, columns=["term", "character"])


def _places(cells: Sequence[str], names: Sequence[str], in_order: bool) -> list[list[int]]:
    """The positions that each cell stands for, by name or as ``1-14 20``; -1 for one unknown."""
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
