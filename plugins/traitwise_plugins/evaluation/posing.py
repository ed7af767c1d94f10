"""From a table and options to what models are given."""

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Individuals,
    InputError,
    Kinds,
    Policy,
    TraitTable,
    Tree,
    find_individuals,
    match_tree,
    taxonomy_of,
)
from traitwise_methods.imputation import Copies, Placement
from traitwise_methods.imputation.possible import slope
from traitwise_plugins.evaluation.columns import choose_columns
from traitwise_plugins.evaluation.options import PredictionOptions
from traitwise_plugins.evaluation.task import Task


def pose(
    options: PredictionOptions,
    context: Context,
    tree: Tree | None,
    policy: Policy = "place",
    with_states: bool = False,
) -> Task:
    """Read the table; choose its targets, predictors and scales; find individuals and relatives.

    Only ``with_states`` may a target be categorical.
    """
    table = context.table(options.table, tree)
    if tree is not None and table.species is None:
        raise InputError("A tree needs a species column in the table; name it with --species.")
    individuals = individuals_of(table, options.individual)
    context.note(*individuals.findings)
    if individuals.column is not None:
        table = attrs.evolve(table, labels=(*table.labels, individuals.column))
    data, targets, kinds, relations = choose_columns(table, options, context, with_states)
    errors = _known_errors(table, data, kinds)
    copies = attrs.evolve(Copies.of(data, targets, individuals.codes), errors=errors)
    taxonomy = taxonomy_of(table.frame, table.species) if table.species else {}
    if tree is not None and policy != "place":
        matching = match_tree(data.index, tree, policy, taxonomy)
        copies = copies.take(matching.rows)
        placement = Placement(tree, None, tree, findings=matching.findings)
    else:
        placement = Placement.of(data.index, tree, taxonomy)
    context.note(*placement.findings)
    return Task(copies, kinds, placement, relations, table=table)


def individuals_of(table: TraitTable, column: str | None) -> Individuals:
    """Which of a table's rows are copies."""
    return find_individuals(table.frame, table.frame[table.numeric], table.species, column)


def _known_errors(table: TraitTable, data: pd.DataFrame, kinds: Kinds) -> pd.DataFrame | None:
    """Standard errors on the modelling scale. Where only n is known, the usual deviation serves."""
    traits = [name for name in data.select_dtypes("number") if name in table.uncertainty]
    errors, roots = table.standard_errors(traits), table.sample_sizes(traits) ** 0.5
    for name in traits:
        errors[name] /= abs(slope(kinds[name], data[name].to_numpy()))
    errors = errors.where(np.isfinite(errors) & (errors > 0))
    errors = errors.where(errors.notna(), (errors * roots).median() / roots)
    return errors.dropna(axis=1, how="all") if errors.notna().any(axis=None) else None
