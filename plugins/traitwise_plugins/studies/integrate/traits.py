"""From a table of traits to blocks."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, TraitTable, Trees, listing
from traitwise_methods.morphometrics.observations import Observations
from traitwise_plugins.studies.integrate.design import Design, make_design
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import find_species
from traitwise_plugins.studies.landmarks.partition import read_partition

_FOR_LANDMARKS = ("specimens", "ecology", "pairs", "sliders", "surfaces", "links")
#: A trait with more than this share of its block's variance decides the result alone.
_DOMINANT = 0.9


def table_blocks(context: Context, options: IntegrateOptions, trees: Trees | None) -> Design:
    """The table's blocks, as independent observations."""
    table = context.table(options.data, trees[0] if trees else None)
    misplaced = [name for name in _FOR_LANDMARKS if getattr(options, name) is not None]
    misplaced += [name for name in ("traits", "transform") if getattr(options, name)]
    if misplaced:
        raise InputError(f"--{misplaced[0]} is for landmarks, and this is a table; remove it.")
    if options.blocks is None:
        raise InputError("Say which traits form which block, with --blocks.")
    numeric = table.numeric
    partition = read_partition(context, options.blocks, numeric, "trait", ())
    values = table.frame[numeric].to_numpy(dtype=np.float64)
    blocks = {name: values.take(columns, axis=1) for name, columns in partition.items()}
    members = {name: [numeric[at] for at in own.tolist()] for name, own in partition.items()}
    table.require([trait for own in members.values() for trait in own])
    whole, sizes = np.hstack(list(blocks.values())), _log_sizes(options, table)
    species = find_species(context, options, table, trees)
    data = Observations(_row_names(table), blocks, members, whole, sizes).take(species.rows)
    design = make_design(context, options, data, species)
    scaled = dict(design.data.blocks)
    for name, block in design.data.blocks.items():
        variances = block.var(axis=0)
        if options.standardise:
            scaled[name] = _standardised(block)
        elif len(units := {table.units.get(trait, "") for trait in members[name]} - {""}) > 1:
            scaled[name] = _standardised(block)
            context.note(f"{name} was standardised, as its traits are in {listing(sorted(units))}.")
        elif len(variances) > 1 and (share := variances.max() / (variances.sum() or 1)) > _DOMINANT:
            context.note(
                f"{members[name][variances.argmax()]} holds {share:.0%} of the variance of {name}; "
                "if units differ, add --standardise."
            )
    data = attrs.evolve(design.data, blocks=scaled, whole=np.hstack(list(scaled.values())))
    return attrs.evolve(design, data=data)


def logged_sizes(cells: pd.Series) -> Floats:
    """The logarithms of a column of sizes; NaN where it is empty."""
    sizes: Floats = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=np.float64)
    if (wrong := np.flatnonzero(~(sizes > 0) & (cells.notna() & (cells != "")).to_numpy())).size:
        raise InputError(
            f"The size {cells.name!r} is {cells.iloc[wrong[0]]} in row {wrong[0] + 1}; "
            "give sizes as positive numbers, not as logarithms."
        )
    return np.log(sizes)


def _row_names(table: TraitTable) -> Sequence[str]:
    """The species or the first label that tells the rows apart; otherwise their numbers."""
    rows = len(table.frame)
    if table.species is not None and len(set(table.species)) == rows:
        return table.species
    labels = (table.frame[label].astype(str) for label in table.labels)
    distinct = (names.tolist() for names in labels if names.is_unique and names.notna().all())
    return next(distinct, [str(row + 1) for row in range(rows)])


def _log_sizes(options: IntegrateOptions, table: TraitTable) -> Floats | None:
    if options.size is not None:
        return logged_sizes(table.frame[table.column(options.size)])
    if options.allometry:
        raise InputError("--allometry on a table needs a column of sizes; name it with --size.")
    return None


def _standardised(values: Floats) -> Floats:
    scaled: Floats = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    return scaled
