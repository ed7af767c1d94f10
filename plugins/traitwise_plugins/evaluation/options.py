"""The options that pose a prediction problem."""

from collections.abc import Sequence
from typing import Annotated, Any

import attrs

from traitwise import MatchingOptions, TableOptions, option


@attrs.frozen(slots=False)
class PredictionOptions(TableOptions):
    """A table, a tree, and which columns predict which."""

    table: Annotated[
        option.Source, option.File("A table of individuals or species.", positional=True)
    ]
    tree: Annotated[
        option.Source, option.File("Their phylogeny, as Newick or NEXUS.", usual=True)
    ] = None
    targets: Annotated[
        Sequence[str],
        option.Columns(
            "The traits to predict, or all; if not given, all numbers that have gaps.", usual=True
        ),
    ] = ()
    predictors: Annotated[
        Sequence[str],
        option.Columns("The columns to predict from; if not given, all traits.", usual=True),
    ] = ()
    log: Annotated[Sequence[str], option.Columns("Model these traits on the log scale.")] = ()
    raw: Annotated[Sequence[str], option.Columns("Model these traits as they are.")] = ()
    kinds: Annotated[
        Any, option.Assignments("Overrule a trait's kind: COLUMN=KIND, such as toes=count.")
    ] = ()


@attrs.frozen(kw_only=True)
class ValidationOptions(PredictionOptions, MatchingOptions):
    """A prediction problem that is only scored, and stops at a species off the tree."""
