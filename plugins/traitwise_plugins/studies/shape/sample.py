"""From the files to aligned specimens, their individuals and their species."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Individuals,
    InputError,
    Ints,
    TraitTable,
    Tree,
    find_individuals,
    match_tree,
    name_key,
    taxonomy_of,
)
from traitwise_methods import comparative, morphometrics
from traitwise_methods.morphometrics.anova import size_columns
from traitwise_plugins.studies.landmarks.blocks import completed
from traitwise_plugins.studies.landmarks.species import specimen_table
from traitwise_plugins.studies.landmarks.specimens import Specimens, log_sizes, read_specimens
from traitwise_plugins.studies.shape.options import ShapeOptions
from traitwise_plugins.studies.shape.units import Units

_MOST_TREES = 100


@attrs.frozen(eq=False)
class Sample:
    """The specimens, and the units that they amount to.

    Attributes:
        digitised: A row for each specimen.
        units: Individuals or, with a tree, species.
        trees: The reference tree first, each with any species that were placed.
        group: The heading of the groups.
    """

    specimens: Specimens
    digitised: Units
    individuals: Individuals
    units: Units
    trees: Sequence[Tree]
    group: str | None
    symmetry: morphometrics.Symmetry | None


def read_sample(
    context: Context, options: ShapeOptions, formula: "comparative.Formula | None"
) -> Sample:
    """Read, match and align; then average replicates and, with a tree, individuals."""
    trees = [] if options.tree is None else _trees(context, options)
    specimens = read_specimens(context, options, options.landmarks)
    table = specimen_table(context, options, specimens, trees[0] if trees else None)
    rows = np.arange(len(specimens.names))
    if trees:
        trees, rows = _matched(context, options, table, trees)
        specimens = specimens.take(rows)
    species = None if table.species is None else pd.Series(table.species)[rows]
    species = None if species is None else species.reset_index(drop=True)
    individuals = _individuals(context, options, specimens, species)

    points = completed(context, specimens, [np.arange(specimens.points.shape[1])])
    symmetry = None
    if len(specimens.aligner.pairs):
        symmetry = morphometrics.symmetry(
            points,
            specimens.aligner.pairs + 1,
            individuals.codes,
            align=specimens.aligner.aligned,
            permutations=options.permutations,
            seed=options.seed,
        )
    use_symmetric = symmetry is not None and options.symmetric
    aligned = morphometrics.Aligned(
        symmetry.symmetric if symmetry and use_symmetric else specimens.aligner.aligned(points),
        morphometrics.centroid_sizes(points),
        specimens.names,
    )

    sizes = {} if formula is None else size_columns(formula, aligned.sizes, list(table.frame))
    if sizes and morphometrics.sizes_are_lost(
        log_sizes(options, specimens.shapes, aligned.sizes, "--formula")
    ):
        raise InputError(
            "All centroid sizes are alike, as after superimposition; give raw landmarks, or put a "
            "column of sizes from --specimens in the formula.",
            option="formula",
        )
    wanted = [name for name in (formula.columns if formula else ()) if name not in sizes]
    known, group = _known(options, table, wanted)
    units = digitised = Units(
        "specimens", aligned, known.iloc[rows].reset_index(drop=True), species
    )
    if individuals.repeated:
        column = individuals.column
        names = specimens.names if column is None else specimens.described[column].tolist()
        names = [name or own for name, own in zip(names, specimens.names, strict=True)]
        cure = "correct that or, to count every specimen, add --individual none"
        units = units.averaged("individuals", individuals.codes, names, cure)
    if trees:
        if len(means := units.by_species()) < len(units):
            context.note(f"{len(units):,} {units.noun} were averaged to {len(means):,} species.")
        units = means
    return Sample(specimens, digitised, individuals, units, trees, group, symmetry)


def _trees(context: Context, options: ShapeOptions) -> list[Tree]:
    trees = context.trees(options.tree)
    if len(trees) > _MOST_TREES:
        context.note(f"{_MOST_TREES} of the {len(trees):,} trees were used, evenly spaced.")
    return list(trees.spaced(_MOST_TREES))


def _matched(
    context: Context, options: ShapeOptions, table: TraitTable, trees: Sequence[Tree]
) -> tuple[list[Tree], Ints]:
    """The trees with any species placed, and the specimens that are on them all."""
    species = table.species or ()
    taxonomy = taxonomy_of(table.frame, species)
    matchings = [match_tree(species, t, options.policy, taxonomy, "the data") for t in trees]
    for matching in matchings:
        context.note(*matching.findings)
    on_all = np.all([matching.tips >= 0 for matching in matchings], axis=0)
    if len({species[row] for row in np.flatnonzero(on_all)}) < 3:
        raise InputError("Fewer than three species are on the tree; check it.", option="tree")
    return [matching.tree for matching in matchings], np.flatnonzero(on_all)


def _individuals(
    context: Context, options: ShapeOptions, specimens: Specimens, species: pd.Series | None
) -> Individuals:
    shapes, within = specimens.shapes, None if species is None else species.tolist()
    # Counters start again in each file, and specimens may simply be named for their species.
    is_species = within is not None and set(map(name_key, shapes.ids)) & set(map(name_key, within))
    ids = None if shapes.ids_are_counters or is_species else shapes.ids
    rows = shapes.coordinates.reshape(len(shapes), -1)
    found = find_individuals(specimens.described, rows, within, options.individual, ids)
    context.note(*found.findings)
    return found


def _known(
    options: ShapeOptions, table: TraitTable, wanted: Sequence[str]
) -> tuple[pd.DataFrame, str | None]:
    """The formula's columns under its names for them, and the groups as text, with their name."""
    if table.frame.columns.empty and (asked := [*wanted, *filter(None, [options.group])]):
        raise InputError(
            f"The landmarks come with no {asked[0]}; give a table of id and {asked[0]} with "
            "--specimens.",
            option="specimens",
        )
    columns = {name: table.column(name) for name in wanted}
    group = None
    if options.group is not None:
        heading = table.column(options.group)
        group = next((name for name in columns if columns[name] == heading), heading)
        columns[group] = heading
    table.require(list(columns.values()))
    known = pd.DataFrame({n: table.frame[c] for n, c in columns.items()}, table.frame.index)
    if group is not None and known[group].dtype.kind in "fiu":
        known[group] = known[group].map("{:.12g}".format, na_action="ignore")
    return known, group
