"""Saying which species each specimen or row belongs to, and matching species to trees."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from traitwise import (
    Context,
    InputError,
    Ints,
    Trees,
    describe_unmatched,
    listing,
    match_names,
    name_key,
)
from traitwise_plugins.studies.integrate.options import IntegrateOptions


@attrs.frozen(eq=False)
class Grouping:
    """The rows that are kept, each one's place among the species, and the species' names."""

    rows: Ints
    codes: Ints
    species: Sequence[str]


def group_by_species(
    context: Context,
    options: IntegrateOptions,
    namings: Mapping[str, Sequence[str]],
    trees: Trees | None,
) -> Grouping | None:
    """Group rows by whichever naming gives their species; None if they stay individuals.

    A column that is known to hold species is the naming ``"species"``.
    """
    if trees is None and not options.average:
        _note_pooling(context, namings.get("species", ()))
        return None
    if "species" in namings:
        names = namings["species"]
    elif trees is None or not namings:
        raise InputError(
            "Nothing says which species each row is; name that column with --species or, for "
            "landmarks, give a table of ids and species with --specimens."
        )
    else:
        source = max(namings, key=lambda key: (trees[0].locate(namings[key]) >= 0).sum())
        names = namings[source]
        context.note(f"Species were taken from the {source}.")
    if blank := [row + 1 for row, name in enumerate(names) if not name]:
        fault = f"No species is given in rows {listing(blank)}"
        if not options.drop_unmatched:
            raise InputError(f"{fault}; fill them in, or add --drop-unmatched.")
        context.note(f"{fault}; they were left out.")
    spellings: dict[str, str] = {}
    same = {name: spellings.setdefault(name_key(name), name) for name in dict.fromkeys(names)}
    species = [name for name in spellings.values() if name]
    if trees is not None:
        species = _in_every_tree(context, options, species, trees)
    places = {name: place for place, name in enumerate(species)}
    codes = np.array([places.get(same[name], -1) for name in names])
    rows = np.flatnonzero(codes >= 0)
    if len(rows) > len(species):
        context.note(f"{len(rows):,} individuals were averaged to {len(species):,} species.")
    return Grouping(rows, codes[rows], species)


def _note_pooling(context: Context, species: Sequence[str]) -> None:
    if 1 < (count := len(set(species))) < len(species):
        context.note(
            f"The rows are individuals of {count:,} species, and differences between species "
            "count as covariation; add --average or --tree to analyse species."
        )


def _in_every_tree(
    context: Context, options: IntegrateOptions, species: list[str], trees: Trees
) -> list[str]:
    checked: set[frozenset[str]] = set()
    for number, tree in enumerate(trees, 1):
        if (tips := frozenset(tree.tip_names)) in checked:
            continue
        checked.add(tips)
        which = "the tree" if number == 1 else f"tree {number}"
        places = match_names(species, tree.tip_names)
        if -1 not in places and len(species) == tree.n_tips:
            continue
        unmatched = describe_unmatched(species, tree.tip_names, "the data", which)
        if -1 in places and (not options.drop_unmatched or max(places) < 0):
            raise InputError(
                f"Some species are not in {which}; correct their names, say which they are with "
                f"--species or --specimens, or add --drop-unmatched. {' '.join(unmatched)}"
            )
        if -1 in places or number == 1:
            context.note(f"{' '.join(unmatched)} They were left out.")
        species = [name for name, place in zip(species, places, strict=True) if place >= 0]
    return species
