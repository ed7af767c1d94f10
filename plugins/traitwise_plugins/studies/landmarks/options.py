"""The options that say how to get from landmarks to shapes."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import TableOptions, option


def as_table(given: option.Source) -> option.Source:
    """Blocks as a dict, or landmark numbers as a list, in a form that a study file can keep."""
    if not isinstance(given, dict | list | tuple | range) and not hasattr(given, "dtype"):
        return given
    import pandas as pd

    if isinstance(given, dict):
        return (
            pd.Series(given).explode().rename_axis("block").reset_index(name="member").iloc[:, ::-1]
        )
    return pd.DataFrame(given).add_prefix("landmark_")


@attrs.frozen(kw_only=True, slots=False)
class LandmarkOptions(TableOptions):
    """The base for the options of a study that reads landmarks."""

    specimens: Annotated[
        option.Source, option.File("A table with each specimen's id and what is known of it.")
    ] = None
    id_column: Annotated[
        str | None, option.Text("That table's column of ids; if not given, the best match.")
    ] = None
    links: Annotated[
        option.Source, option.File("Pairs of landmarks to join in the figures' wireframes.")
    ] = attrs.field(default=None, converter=as_table)
    magnify: Annotated[
        float | None,
        option.Number("Magnify drawn changes so many times; if not given, until seen.", 0.01, 1000),
    ] = None
    pairs: Annotated[
        option.Source, option.File("Left and right landmarks, to fill gaps by symmetry.")
    ] = attrs.field(default=None, converter=as_table)
    sliders: Annotated[
        option.Source, option.File("Curve semilandmarks, as rows of before, slide, after.")
    ] = attrs.field(default=None, converter=as_table)
    surfaces: Annotated[option.Source, option.File("The numbers of surface semilandmarks.")] = (
        attrs.field(default=None, converter=as_table)
    )
    slide_by: Annotated[
        str,
        option.OneOf("What sliding minimises.", ("bending-energy", "procrustes-distance", "none")),
    ] = "bending-energy"
    mirrored: Annotated[
        str, option.OneOf("What to do with mirror-image specimens.", ("reflect", "keep"))
    ] = "reflect"
    odd_sizes: Annotated[
        str,
        option.OneOf(
            "Mend sizes that are 1,000 times off and refuse other odd ones, or trust them all.",
            ("mend", "keep"),
        ),
    ] = "mend"
    fill: Annotated[
        option.ComponentSpec, option.Component("What estimates missing landmarks.", "transformer")
    ] = "fill-landmarks"
    transform: Annotated[
        Sequence[option.ComponentSpec],
        option.Component(
            "Change landmarks before alignment, as fix-angle does.", "transformer", many=True
        ),
    ] = ()
    superimpose: Annotated[
        option.ComponentSpec, option.Component("What slides and aligns specimens.", "transformer")
    ] = "procrustes"
