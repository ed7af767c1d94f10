"""Grouping characters by the anatomy that they describe."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import attrs
import pandas as pd

from traitwise import Anatomy, Context, InputError, listing, match_names, name_key, option
from traitwise_plugins.readers.tables.cells import naming, read_cells
from traitwise_plugins.readers.tables.numbers import GAPS
from traitwise_plugins.studies.phenome.options import PhenomeOptions

PHENOME = "phenome"
_MOST_REGIONS = 200
_CHARACTER = ("character", "char", "char id", "character id", "characters")
_TERM = ("term", "term id", "onto id", "region", "part", "id")


@attrs.frozen
class Region:
    """A term, and the positions of the characters at or below it."""

    name: str
    term: str
    members: tuple[int, ...]


def column(cells: pd.DataFrame, *headings: str) -> list[str]:
    """The cells under the first of some headings that a table has, with "" for gaps; or none."""
    names = {name_key(name): name for name in cells}
    found = [cells[names[heading]].tolist() for heading in headings if heading in names]
    return ["" if cell in GAPS else cell for cell in found[0]] if found else []


def terms_and_labels(cells: pd.DataFrame) -> list[tuple[str, str]]:
    """Each row's term and label; either stands in for the other."""
    terms, labels = column(cells, *_TERM), column(cells, "label")
    pairs = zip(terms or labels, labels or terms, strict=True)
    return [(term or label, label or term) for term, label in pairs]


def find_regions(
    options: PhenomeOptions, context: Context, names: Sequence[str], places: Sequence[int]
) -> tuple[list[Region], Anatomy]:
    """The whole phenome and the regions asked for. ``names[i]`` is modelled at ``places[i]``."""
    whole = Region(PHENOME, "", tuple(range(max(places) + 1)))
    asked = [name for name in options.region if name_key(name) != PHENOME]
    if options.annotations is None:
        if asked or options.ontology is not None:
            raise InputError("Regions need --annotations, a table of characters and their terms.")
        return [whole], Anatomy({})
    anatomy = None if options.ontology is None else context.read(Anatomy, options.ontology)
    annotated, anatomy = _read_annotations(options.annotations, names, anatomy, context)
    terms = dict.fromkeys(map(anatomy.find, asked) if options.region else annotated)
    if len(terms) > _MOST_REGIONS:
        raise InputError(
            f"{len(terms):,} regions is past the limit of {_MOST_REGIONS}; choose with --region."
        )
    regions = [whole]
    for term in terms:
        label = anatomy.labels[term]
        members = {places[at] for part in anatomy.below(term) for at in annotated.get(part, ())}
        if not members:
            cure = "give --ontology" if options.ontology is None else "choose a wider region"
            raise InputError(f"No character is annotated at or below {label!r}; {cure}.")
        is_taken = any(name_key(label) == name_key(region.name) for region in regions)
        regions.append(
            Region(f"{label} ({term})" if is_taken else label, term, (*sorted(members),))
        )
    return regions, anatomy


def _read_annotations(
    source: option.Source, names: Sequence[str], anatomy: Anatomy | None, context: Context
) -> tuple[Mapping[str, list[int]], Anatomy]:
    cells = read_cells(source)
    characters, pairs = column(cells, *_CHARACTER), terms_and_labels(cells)
    numbers = {str(at + 1): at for at in range(len(names))}
    found = zip(characters, match_names(characters, names), strict=True)
    places = [at if at >= 0 else numbers.get(name, -1) for name, at in found]
    with naming(source):
        if not characters or not pairs:
            raise InputError("it needs rows under the headings character and term; add them.")
        if max(places) < 0:
            raise InputError(
                f"none of its characters ({listing(characters, 3)}) is in the matrix "
                f"({listing(names, 3)}); use the matrix's names or numbers."
            )
    rows = [(at, *pair) for at, pair in zip(places, pairs, strict=True) if at >= 0 and pair[0]]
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
            name for name, at in zip(characters, places, strict=True) if at < 0
        ],
        "Not annotated, so only in the phenome": [
            name for at, name in enumerate(names) if at not in covered
        ],
        "Where an annotation's id and label disagree, the id counts": list(disputed),
    }
    context.note(*(f"{what}: {listing(items, 5)}." for what, items in notes.items() if items))
    return dict(annotated), anatomy
