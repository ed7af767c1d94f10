"""Saying which species each row belongs to, and matching species to trees."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, Ints, TraitTable, Tree, Trees, match_tree, taxonomy_of
from traitwise_plugins.studies.integrate.options import IntegrateOptions


@attrs.frozen(eq=False)
class Species:
    """The rows that are kept, and their species if those are known.

    Attributes:
        table: What is known of all the rows.
        trees: The trees that were given, with any species that were placed on them.
    """

    rows: Ints
    names: Sequence[str] | None
    table: TraitTable
    trees: Sequence[Tree] = ()

    @property
    def described(self) -> pd.DataFrame:
        return self.table.frame.iloc[self.rows]


def find_species(
    context: Context,
    options: IntegrateOptions,
    table: TraitTable,
    trees: Trees | None,
) -> Species:
    """With no column of species, go by the column of text that best fits the tree."""
    texts = [*table.labels, *table.categorical] if table.species is None else []
    if table.species is not None:
        names: Sequence[str] = table.species
    elif trees is not None and texts:
        columns = {name: table.frame[name].fillna("").astype(str).tolist() for name in texts}
        best = max(texts, key=lambda name: (trees[0].locate(columns[name]) >= 0).sum())
        names = columns[best]
        context.note(f"Species were taken from the column {best!r}.")
    elif trees is None and not options.within_species and not options.average:
        return Species(np.arange(len(table.frame)), None, table)
    else:
        raise InputError(
            "Nothing says which species each row is; name that column with --species or, for "
            "landmarks, give a table of ids and species with --specimens."
        )
    kept, matched, checked = np.ones(len(names), dtype=bool), [], set()
    taxonomy = taxonomy_of(table.frame, names) if trees else None
    for tree in trees or ():
        if (tips := frozenset(tree.tip_names)) not in checked or options.place_unmatched:
            matching = match_tree(names, tree, options.policy, taxonomy, "the data")
            context.note(*matching.findings if tips not in checked else ())
            kept, tree = kept & (matching.tips >= 0), matching.tree
        checked.add(tips)
        matched.append(tree)
    rows = np.flatnonzero(kept)
    return Species(rows, [names[row] for row in rows.tolist()], table, matched)
