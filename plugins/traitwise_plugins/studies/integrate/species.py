"""Saying which species each specimen or row belongs to, and matching species to trees."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from traitwise import Context, InputError, Ints, Trees, match_tree, name_key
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
        if 1 < (count := len(set(species := namings.get("species", ())))) < len(species):
            context.note(
                f"The rows are individuals of {count:,} species, and differences between species "
                "count as covariation; add --average or --tree to analyse species."
            )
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
    kept = np.array(names) != ""
    for tree in {frozenset(tree.tip_names): tree for tree in trees or ()}.values():
        matching = match_tree(names, tree, options.policy, what="the data")
        context.note(*matching.findings)
        kept &= matching.tips >= 0
    rows, places = np.flatnonzero(kept), dict[str, int]()
    codes = np.array([places.setdefault(name_key(names[row]), len(places)) for row in rows])
    if len(rows) > len(places):
        context.note(f"{len(rows):,} individuals were averaged to {len(places):,} species.")
    firsts = rows[np.unique(codes, return_index=True)[1]]
    return Grouping(rows, codes, [names[row] for row in firsts.tolist()])
