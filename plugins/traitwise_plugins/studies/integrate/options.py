"""The options of ``integrate``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import MatchingOptions, option
from traitwise_plugins.studies.landmarks.options import LandmarkOptions, as_table


def _null_of(earlier: option.Source) -> option.Source:
    return earlier.tables.get("null", earlier) if hasattr(earlier, "tables") else earlier


@attrs.frozen
class IntegrateOptions(LandmarkOptions, MatchingOptions):
    """Data in blocks, an optional tree, and how to test them."""

    data: Annotated[option.Source, option.File("Landmarks, or a table of traits.", positional=True)]
    blocks: Annotated[
        option.Source,
        option.File("A table: landmark number or trait name, then its block.", usual=True),
    ] = attrs.field(default=None, converter=as_table)
    tree: Annotated[
        option.Source, option.File("The species' phylogeny; P is pooled over a sample.", usual=True)
    ] = None
    specimens: Annotated[
        option.Source,
        option.File("A table of each landmarked specimen's id and species.", usual=True),
    ] = None
    ecology: Annotated[
        option.Source,
        option.File("A table of the species' traits, to set against shape.", usual=True),
    ] = attrs.field(default=None, kw_only=True)
    traits: Annotated[
        Sequence[str], option.Names("The columns of --ecology, or else of --specimens, to use.")
    ] = attrs.field(default=(), kw_only=True)
    statistic: Annotated[
        option.ComponentSpec, option.Component("What to measure.", "integration_statistic")
    ] = "pls"
    evolution: Annotated[
        option.ComponentSpec, option.Component("How the traits evolved.", "evolution_model")
    ] = "lambda"
    align: Annotated[
        str | None,
        option.OneOf(
            "Superimpose each block by itself, or all together; separate unless the statistic "
            "tests modularity.",
            ("separate", "joint"),
        ),
    ] = None
    test: Annotated[
        str,
        option.OneOf(
            "Flip the signs of contrasts, permute them as geomorph does, or permute tips as "
            "Adams and Felice did. With rows, no tree and no species are heeded.",
            ("flip", "permute", "tips", "rows"),
        ),
    ] = "flip"
    permutations: Annotated[int, option.Integer("Resamples in each test.", 19, 1_000_000)] = 999
    signal: Annotated[bool, option.Flag("Also give the phylogenetic signal K a P-value.")] = False
    versus: Annotated[
        option.Source, option.File("An earlier result's folder, to compare effect sizes with.")
    ] = attrs.field(default=None, converter=_null_of)
    allometry: Annotated[
        bool, option.Flag("First remove the regression on log size.", usual=True)
    ] = False
    size: Annotated[
        str | None, option.Column("Remove allometry by this column of sizes, not by centroid size.")
    ] = None
    size_correction: Annotated[
        option.ComponentSpec, option.Component("What removes allometry.", "transformer")
    ] = attrs.field(default="size-residuals", kw_only=True)
    standardise: Annotated[bool, option.Flag("Scale a table's traits to unit variance.")] = False
    average: Annotated[bool, option.Flag("Compare species' means, even with no tree.")] = False
    within_species: Annotated[
        bool, option.Flag("Compare individuals within their species, however few each has.")
    ] = attrs.field(default=False, kw_only=True)
    drop_incomplete: Annotated[bool, option.Flag("Leave out species that lack a trait.")] = False
