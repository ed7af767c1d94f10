"""Reading a file in one call, with whichever installed reader recognises it."""

import warnings
from typing import Any, TypeVar

from traitwise import option
from traitwise.context import Context
from traitwise.data.characters import Characters
from traitwise.data.shapes import Shapes
from traitwise.data.table import TraitTable
from traitwise.data.tree import Tree, Trees
from traitwise.option import Source
from traitwise.registry import Registry
from traitwise.table_options import TableOptions

T = TypeVar("T")


def read_table(source: Source, **options: Any) -> TraitTable:
    """A table of traits, from a CSV file, a workbook or a DataFrame.

    The options are those that studies take for a table, such as ``species="taxon"``, ``sheet``,
    ``missing`` or ``reader``. The values are in ``.frame``, and ``.findings`` says what looked
    wrong or was decided.

    >>> import pandas as pd
    >>> read_table(pd.DataFrame({"species": ["Aus bus"], "mass": ["1.5"]})).numeric
    ['mass']
    """
    return _read(TraitTable, source, options)


def read_trees(source: Source, **options: Any) -> Trees:
    """Every tree of a Newick or NEXUS file."""
    return _read(Trees, source, options)


def read_tree(source: Source, **options: Any) -> Tree:
    """The tree that a study would take from a file. What it would note is a warning."""
    context = Context(TableOptions(**options), Registry.installed())
    tree = context.tree(_located(source))
    for finding in context.findings:
        warnings.warn(str(finding), stacklevel=2)
    return tree


def read_shapes(source: Source, **options: Any) -> Shapes:
    """Landmarks as digitised, from a file or a folder of them."""
    return _read(Shapes, source, options)


def read_characters(source: Source, **options: Any) -> Characters:
    """A matrix of discrete characters."""
    return _read(Characters, source, options)


def _read(data_type: type[T], source: Source, options: dict[str, Any]) -> T:
    return Context(TableOptions(**options), Registry.installed()).read(data_type, _located(source))


def _located(source: Source) -> Source:
    return option.File("").one(source)
