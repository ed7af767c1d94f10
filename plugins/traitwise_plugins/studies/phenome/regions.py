"""Grouping characters by the anatomy that they describe."""

from collections.abc import Sequence

import attrs

from traitwise import Anatomy, Context, InputError, name_key
from traitwise_plugins.studies.phenome.annotations import read_annotations
from traitwise_plugins.studies.phenome.options import PhenomeOptions

PHENOME = "phenome"
_MOST_REGIONS = 200


@attrs.frozen
class Region:
    """A term, and the positions of the characters at or below it."""

    name: str
    term: str
    members: tuple[int, ...]


def find_regions(
    options: PhenomeOptions, context: Context, names: Sequence[str], places: Sequence[int]
) -> tuple[list[Region], Anatomy]:
    """The whole phenome and the regions asked for.

    ``names[i]`` is modelled at ``places[i]``, which is -1 if the character is excluded.
    """
    whole = Region(PHENOME, "", tuple(range(max(places) + 1)))
    asked = [name for name in options.region if name_key(name) != PHENOME]
    if options.annotations is None:
        if asked or options.ontology is not None:
            raise InputError(
                "Regions need --annotations: a table of characters and their terms, or a NEXUS "
                "file with CHARSETs."
            )
        return [whole], Anatomy({})
    anatomy = None if options.ontology is None else context.read(Anatomy, options.ontology)
    in_order = not options.histories
    annotated, anatomy = read_annotations(options.annotations, names, in_order, anatomy, context)
    annotated = {
        term: kept
        for term, ats in annotated.items()
        if (kept := [a for a in ats if places[a] >= 0])
    }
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
