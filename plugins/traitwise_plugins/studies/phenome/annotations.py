"""Which characters describe which anatomical term."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from traitwise import (
    Anatomy,
    Context,
    InputError,
    listing,
    name_key,
    option,
    read_head,
    read_text,
)
from traitwise_plugins.readers.characters.columns import DATE, number_column, terms_and_labels
from traitwise_plugins.readers.characters.nexus import parse_sets
from traitwise_plugins.readers.tables.cells import naming, read_cells
from traitwise_plugins.readers.tokens import is_nexus
from traitwise_plugins.studies.phenome.numbering import places_of

_CHARACTER = ("character", "char", "char id", "character id", "characters", "character number")


def read_annotations(
    source: option.Source,
    names: Sequence[str],
    in_order: bool,
    anatomy: Anatomy | None,
    context: Context,
) -> tuple[Mapping[str, list[int]], Anatomy]:
    """Each term's characters by position, and an anatomy that holds every such term."""
    with naming(source):
        cells = _cells(source, context)
        characters, pairs = number_column(cells, *_CHARACTER), terms_and_labels(cells)
        if not characters or not pairs:
            raise InputError("it needs rows under the headings character and term; add them.")
        places = places_of(characters, names, in_order)
        for cell, ats in zip(characters, places, strict=True):
            if -1 in ats and DATE.fullmatch(cell):
                raise InputError(
                    f"{cell!r} is a date, which a spreadsheet makes of a range such as 1-14; "
                    "format the column as text and type it again."
                )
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
        if label != given and anatomy.key(label) != anatomy.key(anatomy.labels[term]):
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
    if not (sets := parse_sets(read_text(source))):
        raise InputError("it has no CHARSET; add a line such as CHARSET head = 1-14; for each.")
    return pd.DataFrame(sets, columns=["term", "character"])
