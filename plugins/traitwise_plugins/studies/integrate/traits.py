"""From a table of traits to blocks."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, TraitTable, Trees, listing
from traitwise_plugins.studies.integrate.observations import Observations
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import group_by_species
from traitwise_plugins.studies.landmarks.partition import read_partition

_FOR_LANDMARKS = ("specimens", "pairs", "sliders", "surfaces", "transform")
#: A trait with more than this share of its block's variance decides the result alone.
_DOMINANT = 0.9


def table_blocks(
    context: Context, options: IntegrateOptions, table: TraitTable, trees: Trees | None
) -> Observations:
    """The table's blocks, with individuals averaged to species if there is a tree."""
    given = {name: getattr(options, name) for name in _FOR_LANDMARKS}
    if misplaced := [k for k, v in given.items() if v is not None and (k != "transform" or v)]:
        raise InputError(f"--{misplaced[0]} is for landmarks, and this is a table; remove it.")
    numeric = table.numeric
    partition = read_partition(context, options.blocks, numeric, "trait", ())
    values = table.frame[numeric].to_numpy(dtype=np.float64)
    if table.species is not None:
        namings: dict[str, Sequence[str]] = {"species": table.species}
    else:
        texts = table.frame[[*table.labels, *table.categorical]].fillna("").astype(str)
        namings = {f"column {name!r}": texts[name].tolist() for name in texts}
    blocks = {name: values.take(columns, axis=1) for name, columns in partition.items()}
    members = {name: [numeric[at] for at in own.tolist()] for name, own in partition.items()}
    whole, sizes = np.hstack(list(blocks.values())), _log_sizes(options, table)
    data = Observations(_row_names(table), blocks, members, whole, sizes)
    if grouping := group_by_species(context, options, namings, trees):
        data = data.take(grouping.rows).averaged(grouping.codes, grouping.species)
    data = _complete(context, options, data)
    if options.standardise:
        blocks = {name: _standardised(values) for name, values in data.blocks.items()}
        return attrs.evolve(data, blocks=blocks, whole=_standardised(data.whole))
    for name, block in data.blocks.items():
        variances = block.var(axis=0)
        if len(variances) > 1 and variances.max() > _DOMINANT * variances.sum():
            context.note(
                f"{members[name][variances.argmax()]} holds "
                f"{variances.max() / variances.sum():.0%} of the variance of {name}; if units "
                "differ, add --standardise."
            )
    return data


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


def _complete(context: Context, options: IntegrateOptions, data: Observations) -> Observations:
    traits, gaps = [t for own in data.members.values() for t in own], ~np.isfinite(data.whole)
    if data.log_sizes is not None:
        traits.append(str(options.size))
        gaps = np.column_stack([gaps, np.isnan(data.log_sizes)])
    if not gaps.any():
        return data
    lacking = gaps.any(axis=1)
    fault = (
        f"Values of {listing(np.array(traits)[gaps.any(axis=0)])} are missing for "
        f"{listing(np.array(data.names)[lacking])}"
    )
    if not options.drop_incomplete or lacking.all():
        raise InputError(f"{fault}; take those traits out of --blocks, or add --drop-incomplete.")
    context.note(f"{fault}; they were left out.")
    return data.take(np.flatnonzero(~lacking))


def _standardised(values: Floats) -> Floats:
    scaled: Floats = values / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    return scaled
