"""The options of ``ancestors``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import MatchingOptions, option


@attrs.frozen
class AncestorsOptions(MatchingOptions):
    """A table, a tree, and the traits to reconstruct."""

    table: Annotated[
        option.Source, option.File("A table of individuals, or of species.", positional=True)
    ]
    tree: Annotated[option.Source, option.File("The phylogeny, or a sample of trees.", usual=True)]
    traits: Annotated[
        Sequence[str], option.Columns("The traits; all that suit if not given.", usual=True)
    ] = ()
    evolution: Annotated[
        option.ComponentSpec,
        option.Component("How numeric traits evolved.", "evolution_model", usual=True),
    ] = "lambda"
    model: Annotated[
        Sequence[option.ComponentSpec],
        option.Component(
            "For categories, the models that AIC compares.", "character_model", many=True
        ),
    ] = ("er", "sym", "ard")
    log: Annotated[Sequence[str], option.Columns("Model these traits on the log scale.")] = ()
    raw: Annotated[Sequence[str], option.Columns("Model these traits as they are.")] = ()
    root: Annotated[
        str, option.OneOf("The prior on the root's state.", ("flat", "stationary", "fitzjohn"))
    ] = "flat"
    maps: Annotated[int, option.Integer("Histories drawn to count changes.", 1, 100_000)] = 200
    permutations: Annotated[int, option.Integer("Shuffles in the test of K.", 19, 1_000_000)] = 999
