"""What is known of landmarked specimens as a table, with each one's species."""

from collections.abc import Sequence

import attrs
import pandas as pd

from traitwise import Context, InputError, TraitTable, Tree, name_key
from traitwise_plugins.studies.landmarks.options import LandmarkOptions
from traitwise_plugins.studies.landmarks.specimens import Specimens

_RECORD = "record in the landmark file"


def specimen_table(
    context: Context, options: LandmarkOptions, specimens: Specimens, tree: Tree | None
) -> TraitTable:
    """A row for each specimen, read as any table is, so with its codes for gaps and its synonyms.

    If no column is named for species, they are the ids or the column that the tree knows best.
    """
    cells = specimens.described.copy()
    has_species = options.species or {"species", "taxon"} & set(map(name_key, cells))
    if tree is not None and not has_species:
        cells["species"] = _best_naming(context, specimens, tree)
    if cells.columns.empty:
        return TraitTable(cells)
    # The reader would leave out a specimen of which nothing is known.
    cells.insert(0, _RECORD, [f"record {row + 1}" for row in range(len(cells))])
    table = context.table(cells, tree)
    if len(table.frame) != len(cells):
        raise InputError("Some specimens' rows read as totals or notes; correct --specimens.")
    return attrs.evolve(table, frame=table.frame.drop(columns=_RECORD))


def _best_naming(context: Context, specimens: Specimens, tree: Tree) -> Sequence[str]:
    described: pd.DataFrame = specimens.described
    sources = ("specimens' ids", "image names", "image paths")
    namings: dict[str, Sequence[str]] = dict(zip(sources, specimens.shapes.namings(), strict=False))
    namings |= {f"column {column!r}": described[column].tolist() for column in described}
    found = {source: (tree.locate(names) >= 0).sum() for source, names in namings.items()}
    best = max(found, key=found.__getitem__)
    if not found[best]:
        raise InputError(
            "Nothing says which tip of the tree each specimen belongs to; give a table of ids and "
            "species with --specimens.",
            option="specimens",
        )
    context.note(f"Species were taken from the {best}.")
    return namings[best]
