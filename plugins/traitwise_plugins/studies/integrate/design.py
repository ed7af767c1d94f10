"""Deciding what counts as one observation, and what it may be compared with."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Floats,
    Individuals,
    InputError,
    Ints,
    Tree,
    find_individuals,
    listing,
    name_key,
    taxonomy_of,
    taxonomy_tree,
)
from traitwise_methods.morphometrics.observations import Observations
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import Species

_TELLING_COORDINATES = 8


@attrs.frozen(eq=False)
class Design:
    """Observations that are independent, given any trees.

    Attributes:
        unit: What a row is: ``"species"``, ``"individuals"`` or ``"rows"``.
        trees: Those given, or the one that the taxonomy makes.
        on_taxonomy: Whether it is that one.
        align: How landmarks were superimposed; None for a table.
        sketch: How to draw their mean.
    """

    data: Observations
    unit: str
    trees: Sequence[Tree] = ()
    on_taxonomy: bool = False
    align: str | None = None
    sketch: Callable[[Floats], ShapeSketch] | None = None


def make_design(
    context: Context, options: IntegrateOptions, data: Observations, species: Species
) -> Design:
    """Average copies to individuals, and individuals to species if those are to be compared."""
    names, unit = species.names, "rows" if species.names is None else "individuals"
    groups, counts = _species_codes(names or [""] * len(data.names)), np.ones(len(data.names))
    if names is None or groups.max() + 1 < len(groups):
        copies = _copies(options, data, species, groups)
        context.note(*copies.findings)
        firsts, counts = _firsts(copies.codes), np.bincount(copies.codes).astype(np.float64)
        if copies.repeated:
            labels = data.names if copies.column is None else species.described[copies.column]
            named = np.asarray(labels, dtype=object)[firsts]
            data, unit = data.averaged(copies.codes, list(map(str, named))), "individuals"
        groups, names = pd.factorize(groups[firsts])[0], names and [names[row] for row in firsts]

    trees, heeds_species = species.trees, options.test != "rows"
    if names is not None and (heeds_species or options.average):
        if trees or options.average or _compares_species(options, data, groups):
            labels = [names[row] or data.names[row] for row in _firsts(groups).tolist()]
            if len(labels) < len(groups):
                context.note(
                    f"{len(groups):,} individuals were averaged to {len(labels):,} species."
                )
            counts = np.bincount(groups) ** 2 / np.bincount(groups, 1 / counts)
            data, unit = data.averaged(groups, labels), "species"
        elif groups.any():
            data, unit = attrs.evolve(data, within=groups), "individuals within species"
            context.note(
                f"Individuals were compared within each of {groups.max() + 1:,} species, so "
                "differences between species do not count; to compare species, give --tree."
            )

    complete = _complete(context, options, data)
    data = data.take(complete) if len(complete) < len(data.names) else data
    if trees or not heeds_species:
        return Design(data, unit, trees)
    if unit == "species":
        taxonomy = taxonomy_of(species.described, species.names or ())
        if tree := taxonomy_tree(data.names, taxonomy):
            context.note(
                "No tree was given, so the taxonomy stood in for one; --test rows ignores it."
            )
            return Design(data, unit, [tree], on_taxonomy=True)
    # The mean of few measurements is the noisier, in every block alike, which only flips allow for.
    if data.within is None and np.ptp(counts[complete]) > 1e-9:
        data = attrs.evolve(data, within=np.zeros(len(complete), dtype=np.int64))
    return Design(data, unit)


def _species_codes(names: Sequence[str]) -> Ints:
    """A row of no known species is taken for a species of its own."""
    keys = np.array([name_key(name) or row for row, name in enumerate(names)], dtype=object)
    return np.asarray(pd.factorize(keys)[0])


def _copies(
    options: IntegrateOptions, data: Observations, species: Species, groups: Ints
) -> Individuals:
    # A few coordinates are enough to tell whether a digitising is repeated.
    values = data.whole[:, :_TELLING_COORDINATES] if data.has_landmarks else data.whole
    own = None if species.names is None else groups.tolist()
    return find_individuals(species.described, values, own, options.individual, data.ids)


def _compares_species(options: IntegrateOptions, data: Observations, groups: Ints) -> bool:
    """Whether the individuals within species are too few, or too alike, to be compared instead.

    With no tree, only comparisons within species are free of shared ancestry.
    """
    count = groups.max() + 1
    if options.within_species or count == 1:
        return False
    leaders = _firsts(groups)[groups]
    is_fixed = any((np.nan_to_num(b - b[leaders]) == 0).all() for b in data.blocks.values())
    return bool(is_fixed or count > len(groups) - count)


def _complete(context: Context, options: IntegrateOptions, data: Observations) -> Ints:
    """The rows that have every trait."""
    columns = [block.reshape(len(block), -1) for block in data.blocks.values()]
    gaps = np.isnan(np.column_stack(columns + [s for s in [data.log_sizes] if s is not None]))
    if (lacking := gaps.any(axis=1)).any():
        traits = [*(t for name in data.blocks for t in data.traits(name)), str(options.size)]
        fault = (
            f"Values of {listing(traits[at] for at in np.flatnonzero(gaps.any(axis=0)))} are "
            f"missing for {listing(np.array(data.names)[lacking])}"
        )
        if not options.drop_incomplete or lacking.all():
            raise InputError(f"{fault}; leave those traits out, or add --drop-incomplete.")
        context.note(f"{fault}; they were left out.")
    return np.flatnonzero(~lacking)


def _firsts(codes: Ints) -> Ints:
    return np.unique(codes, return_index=True)[1]
