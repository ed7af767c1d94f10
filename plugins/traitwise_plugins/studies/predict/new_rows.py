"""Reading new animals as a saved model's own table was read."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    InputError,
    TraitTable,
    Tree,
    describe_unmatched,
    find_name,
    listing,
    match_names,
    name_key,
    split_unit,
    taxonomy_of,
)
from traitwise_methods.imputation import Copies, Placement, Training
from traitwise_plugins.evaluation.columns import about_strays
from traitwise_plugins.evaluation.posing import individuals_of
from traitwise_plugins.readers.tables.numbers import is_unknown
from traitwise_plugins.studies.predict.saved import Recipe

if TYPE_CHECKING:
    from traitwise_plugins.studies.apply.options import ApplyOptions


@attrs.frozen(eq=False)
class NewRows:
    """The animals to predict.

    Attributes:
        table: As read, in the model's units.
        spellings: Its name for each of the model's columns that it has.
        copies: With the training table's columns, types and scales.
        placement: The training species and the new ones, on one tree.
    """

    table: TraitTable
    spellings: dict[str, str]
    copies: Copies
    placement: Placement


def read_new_rows(
    options: "ApplyOptions", recipe: Recipe, training: Training, context: Context
) -> NewRows:
    tree = None if options.tree is None else context.tree(options.tree)
    table = _in_units(_read(options, recipe, training, tree, context), recipe, training)
    context.note(*table.findings)
    rows, spellings = _as_in_training(table, training, context)
    given, taxonomy = training.placement.given, training.placement.taxonomy
    if tree is not None:
        given = _larger_tree(training, tree, context)
    _note_new_species(rows, training.data, given, context)
    if taxonomy is not None and table.species:
        stated = taxonomy_of(table.frame, table.species)
        taxonomy = {r: {**stated.get(r, {}), **taxonomy.get(r, {})} for r in {*stated, *taxonomy}}
    placement = Placement.of(training.data.index.append(rows.index), given, taxonomy)
    codes = None
    # Only a model that was trained on repeated individuals knows how their copies differ.
    if training.copies.repeated:
        trained_on = recipe.individual_column if recipe.individual_column in table.frame else None
        individuals = individuals_of(table, options.individual or trained_on)
        context.note(*individuals.findings)
        codes = individuals.codes
    return NewRows(table, spellings, Copies.of(rows, training.targets, codes), placement)


def _in_units(table: TraitTable, recipe: Recipe, training: Training) -> TraitTable:
    """Columns keep the user's spelling, unless their headings change with their units."""
    given, known = list(table.frame), list(training.data)
    places = zip(known, match_names(known, given), strict=True)
    return table.in_units(
        {given[at] if at >= 0 else n: recipe.units.get(n, "") for n, at in places}
    )


def _larger_tree(training: Training, tree: Tree, context: Context) -> Tree:
    if training.placement.given is None:
        raise InputError("The model was fitted without a tree; leave out --tree, or fit it again.")
    names = training.data.index.unique()
    placed = names[training.placement.given.locate(names) >= 0]
    lost = placed[tree.locate(placed) < 0]
    if len(lost) > len(placed) / 2:
        raise InputError(
            f"The tree lacks most of the model's species ({listing(lost)}); give one that holds "
            "them as well as the new ones."
        )
    if len(lost):
        context.note(f"Training species that this tree lacks: {listing(lost)}.")
    return tree


def _read(
    options: "ApplyOptions", recipe: Recipe, training: Training, tree: Tree | None, context: Context
) -> TraitTable:
    source = _one_animal(options.set, recipe, training) if options.set else options.table
    read = partial(context.table, source, tree, known_categories=_taken_literally(training))
    table = read()
    if table.species is None and match_names([recipe.species_column], list(table.frame))[0] >= 0:
        return read(species=recipe.species_column)
    return table


def _taken_literally(training: Training) -> list[str]:
    """The columns with levels that the reader would take for gaps, or merge, unless told not to."""
    texts = training.data.select_dtypes(exclude=float)
    return [
        str(name)
        for name, cells in texts.items()
        if any(is_unknown(level) or level.endswith(".") for level in map(str, cells.unique()))
    ]


def _one_animal(values: Mapping[str, object], recipe: Recipe, training: Training) -> pd.DataFrame:
    known = [*training.data, "species"]
    aliases = {recipe.species_column: "species"}
    bare = {name_key(split_unit(name)[0]) for name in known}
    # A name that differs from the model's only by its unit is matched when it is converted.
    aliases |= {name: name for name in values if name_key(split_unit(name)[0]) in bare}
    names = [aliases.get(name) or find_name(name, known, "column") for name in values]
    return pd.DataFrame([dict(zip(names, values.values(), strict=True))])


def _as_in_training(
    table: TraitTable, training: Training, context: Context
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with the training table's columns, types and scales; and its names for them."""
    data, given = training.data, list(table.frame)
    places = zip(data, match_names(data, given), strict=True)
    spellings = {name: given[at] for name, at in places if at >= 0}
    if not spellings and table.species is None:
        raise InputError(f"The table has none of the model's columns: {listing(data, 30)}.")
    table.require(spellings.values())
    if absent := [name for name in training.predictors if name not in spellings]:
        others = [name for name in given if name not in (*spellings.values(), *table.labels)]
        context.note(*describe_unmatched(absent, others, "the model", "the input"))
    columns = {}
    for name, known in data.items():
        cells = table.frame.get(spellings.get(name), pd.Series(np.nan, table.frame.index))
        is_text = known.dtype.kind != "f"
        given_cells = _levels(cells, known, context) if is_text else cells.rename(name)
        columns[name] = (
            training.kinds[name].encode(given_cells) if name in spellings else given_cells
        )
        if (columns[name].isna() & given_cells.notna()).any():
            context.note(about_strays(given_cells, columns[name]))
    rows = pd.DataFrame(columns)
    if training.has_species:
        rows.index = pd.Index(table.species or [""] * len(rows), name="species")
    return rows, spellings


def _note_new_species(
    rows: pd.DataFrame, training: pd.DataFrame, tree: Tree | None, context: Context
) -> None:
    """A misspelt species would pass for a new one."""
    if rows.index.name == "species":
        tips = tree.tip_names if tree else ()
        known = [*filter(None, training.index.unique())]
        known += [tip for tip, at in zip(tips, match_names(tips, known), strict=True) if at < 0]
        given = [*filter(None, rows.index.unique())]
        if min(match_names(given, known), default=0) < 0:
            context.note(describe_unmatched(given, known, "the input", "the model")[0])


def _levels(cells: pd.Series, known: pd.Series, context: Context) -> pd.Series:
    levels, given = list(known.dropna().unique()), cells.dropna().unique()
    texts = [f"{value:.15g}" if isinstance(value, float) else value for value in given]
    near = match_names(*([str(each).rstrip(".") for each in side] for side in (texts, levels)))
    places = [at if at >= 0 else near[i] for i, at in enumerate(match_names(texts, levels))]
    if unseen := [text for text, at in zip(texts, places, strict=True) if at < 0]:
        context.note(
            f"The model never saw {known.name} = {listing(unseen)}, and took it as a gap; it knows "
            f"{listing(levels)}."
        )
    matched = {value: levels[at] for value, at in zip(given, places, strict=True) if at >= 0}
    return cells.map(matched).astype(known.dtype)
