"""A block of table columns, such as diet or climate, to set against shape."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, TraitTable, listing, match_names
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import Species

ECOLOGY = "ecology"


def ecology_block(
    context: Context, options: IntegrateOptions, species: Species, ids: Sequence[str]
) -> tuple[list[str], Floats]:
    """The names and values of the columns; a category has one for each of its levels.

    Every trait is scaled to the same variance, as their units differ.
    """
    if options.ecology is None:
        table, rows = species.table, species.rows.tolist()
    else:
        table = context.table(options.ecology, species.trees[0] if species.trees else None)
        rows = _rows_of(table, species.names or ids, options)
    chosen = [table.column(name) for name in options.traits] or [*table.numeric, *table.categorical]
    table.require(chosen)
    frame = table.frame[chosen].reset_index(drop=True).reindex(rows)
    parts = []
    for name in chosen:
        part = frame[[name]]
        if name not in table.numeric:
            part = pd.get_dummies(part, prefix_sep=": ", dtype=float).mask(frame[name].isna())
        parts.append(part / (np.sqrt(part.var().sum()) or 1))
    if not parts:
        raise InputError("--ecology has no traits; give it columns of numbers or categories.")
    context.note(f"The {ECOLOGY} block is {listing(chosen, 20)}, scaled to equal variances.")
    block = pd.concat(parts, axis=1)
    return list(block), block.to_numpy(dtype=np.float64)


def _rows_of(table: TraitTable, names: Sequence[str], options: IntegrateOptions) -> list[int]:
    """Each specimen's row in a table of species, or -1."""
    known: Sequence[str] = table.species or (
        table.frame[table.labels[0]].tolist() if table.labels else []
    )
    if not known or len(set(known)) < len(known):
        raise InputError("--ecology needs a column of species, with one row for each.")
    rows = match_names(names, known)
    absent = [name for name, row in zip(names, rows, strict=True) if row < 0]
    if absent and not options.drop_incomplete:
        raise InputError(
            f"--ecology has no row for {listing(dict.fromkeys(absent))}; correct the names, or "
            "add --drop-incomplete."
        )
    return rows
