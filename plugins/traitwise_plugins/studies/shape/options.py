"""The options of ``shape``."""

from typing import Annotated

import attrs

from traitwise import MatchingOptions, option
from traitwise_plugins.studies.landmarks.options import LandmarkOptions, as_table


@attrs.frozen
class ShapeOptions(LandmarkOptions, MatchingOptions):
    """Landmarks, what is known of the specimens, and the questions to ask."""

    landmarks: Annotated[
        option.Source, option.File("Landmark files or folders.", positional=True, many=True)
    ]
    specimens: Annotated[
        option.Source,
        option.File("A table with each specimen's id, species, groups and traits.", usual=True),
    ] = None
    tree: Annotated[
        option.Source, option.File("The species' phylogeny; many trees are pooled.", usual=True)
    ] = None
    group: Annotated[
        str | None, option.Column("A column of groups to colour and to compare.", usual=True)
    ] = None
    formula: Annotated[
        str | None, option.Text("What may explain shape, as in: shape ~ size + diet.", usual=True)
    ] = None
    pairs: Annotated[
        option.Source, option.File("Left and right landmarks, to measure symmetry and fill gaps.")
    ] = attrs.field(default=None, converter=as_table)
    blocks: Annotated[
        option.Source, option.File("A table of landmark and block, to compare the blocks' rates.")
    ] = attrs.field(default=None, converter=as_table)
    components: Annotated[
        str, option.OneOf("The morphospace's axes.", ("ordinary", "phylogenetic"))
    ] = "ordinary"
    symmetric: Annotated[bool, option.Flag("Analyse only the symmetric part of shape.")] = False
    marginal: Annotated[
        bool, option.Flag("Test each term after all the others, not just those before it.")
    ] = False
    evolution: Annotated[
        option.ComponentSpec, option.Component("How the shapes evolved.", "evolution_model")
    ] = "lambda"
    permutations: Annotated[int, option.Integer("Resamples in each test.", 19, 100_000)] = 999
