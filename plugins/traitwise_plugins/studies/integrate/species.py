"""Saying which species each row belongs to, and matching species to trees."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, Tree, Trees, match_tree, taxonomy_of
from traitwise_plugins.studies.integrate.options import IntegrateOptions


@attrs.frozen(eq=False)
class Species:
    """The rows that are kept, and their species if those are known.

    Attributes:
        described: What else is said of those rows.
        trees: The trees that were given, with any species that were placed on them.
    """

    rows: Ints
    names: Sequence[str] | None
    described: pd.DataFrame
    trees: Sequence[Tree] = ()


def find_species(
    context: Context,
    options: IntegrateOptions,
    namings: Mapping[str, Sequence[str]],
    described: pd.DataFrame,
    trees: Trees | None,
) -> Species:
    """Go by the naming ``"species"`` if there is one, or else by the one that fits the tree."""
    if "species" in namings:
        names = namings["species"]
    elif trees is not None and namings:
        source = max(namings, key=lambda key: (trees[0].locate(namings[key]) >= 0).sum())
        names = namings[source]
        context.note(f"Species were taken from the {source}.")
    elif trees is None and not options.within_species and not options.average:
        return Species(np.arange(len(described)), None, described)
    else:
        raise InputError(
            "Nothing says which species each row is; name that column with --species or, for "
            "landmarks, give a table of ids and species with --specimens."
        )
    kept, matched, checked = np.ones(len(names), dtype=bool), [], set()
    taxonomy = taxonomy_of(described, names) if options.place_unmatched else None
    for tree in trees or ():
        if (tips := frozenset(tree.tip_names)) not in checked or options.place_unmatched:
            matching = match_tree(names, tree, options.policy, taxonomy, "the data")
            context.note(*matching.findings if tips not in checked else ())
            kept, tree = kept & (matching.tips >= 0), matching.tree
        checked.add(tips)
        matched.append(tree)
    rows = np.flatnonzero(kept)
    return Species(rows, [names[row] for row in rows.tolist()], described.iloc[rows], matched)
