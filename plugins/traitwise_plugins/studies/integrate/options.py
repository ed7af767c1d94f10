"""The options of ``integrate``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import TableOptions, option


def _null_of(earlier: option.Source) -> option.Source:
    return earlier.tables.get("null", earlier) if hasattr(earlier, "tables") else earlier


def _as_table(given: option.Source) -> option.Source:
    """Blocks as a dict, or landmark numbers as a list, in a form that a study file can keep."""
    if not isinstance(given, dict | list | tuple | range) and not hasattr(given, "dtype"):
        return given
    import pandas as pd

    if isinstance(given, dict):
        return (
            pd.Series(given).explode().rename_axis("block").reset_index(name="member").iloc[:, ::-1]
        )
    return pd.DataFrame(given).add_prefix("landmark_")


@attrs.frozen
class IntegrateOptions(TableOptions):
    """Data in blocks, an optional tree, and how to test them."""

    data: Annotated[option.Source, option.File("Landmarks, or a table of traits.", positional=True)]
    blocks: Annotated[
        option.Source, option.File("A table: landmark number or trait name, then its block.")
    ] = attrs.field(converter=_as_table)
    tree: Annotated[
        option.Source, option.File("The species' phylogeny; many trees give a spread.")
    ] = None
    specimens: Annotated[
        option.Source, option.File("A table of each landmarked specimen's id and species.")
    ] = None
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
            "Adams and Felice did. Without a tree, rows are permuted.",
            ("flip", "permute", "tips"),
        ),
    ] = "flip"
    permutations: Annotated[int, option.Integer("Resamples in each test.", 19, 1_000_000)] = 999
    signal: Annotated[bool, option.Flag("Also give the phylogenetic signal K a P-value.")] = False
    versus: Annotated[
        option.Source, option.File("An earlier result's folder, to compare effect sizes with.")
    ] = attrs.field(default=None, converter=_null_of)
    allometry: Annotated[bool, option.Flag("First remove the regression on log size.")] = False
    size: Annotated[
        str | None, option.Text("Remove allometry by this column of sizes, not by centroid size.")
    ] = None
    standardise: Annotated[bool, option.Flag("Scale a table's traits to unit variance.")] = False
    average: Annotated[bool, option.Flag("Average individuals to species even without a tree.")] = (
        False
    )
    drop_unmatched: Annotated[bool, option.Flag("Leave out species that the tree lacks.")] = False
    drop_incomplete: Annotated[
        bool, option.Flag("Leave out a table's species that lack a trait.")
    ] = False
    pairs: Annotated[
        option.Source, option.File("Left and right landmarks, to fill gaps by symmetry.")
    ] = attrs.field(default=None, converter=_as_table)
    sliders: Annotated[
        option.Source, option.File("Curve semilandmarks, as rows of before, slide, after.")
    ] = attrs.field(default=None, converter=_as_table)
    surfaces: Annotated[option.Source, option.File("The numbers of surface semilandmarks.")] = (
        attrs.field(default=None, converter=_as_table)
    )
    slide_by: Annotated[
        str,
        option.OneOf("What sliding minimises.", ("bending-energy", "procrustes-distance", "none")),
    ] = "bending-energy"
    mirrored: Annotated[
        str, option.OneOf("What to do with mirror-image specimens.", ("reflect", "keep"))
    ] = "reflect"
    transform: Annotated[
        Sequence[option.ComponentSpec],
        option.Component(
            "Change landmarks before alignment, as fix-angle does.", "transformer", many=True
        ),
    ] = ()
