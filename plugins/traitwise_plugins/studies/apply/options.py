"""The options of ``apply``."""

from collections.abc import Mapping
from typing import Annotated

import attrs

from traitwise import TableOptions, option


@attrs.frozen
class ApplyOptions(TableOptions):
    """A saved model, and new specimens."""

    model: Annotated[
        option.Source,
        option.File("A model.traitwise, or the folder that holds it.", positional=True),
    ]
    table: Annotated[
        option.Source, option.File("The new specimens' traits or landmarks.", positional=True)
    ] = None
    set: Annotated[
        Mapping[str, str | float] | None,
        option.Assignments("A value of one animal, in place of a table."),
    ] = None
    tree: Annotated[
        option.Source, option.File("A tree that holds the new species as well as the model's.")
    ] = None
    specimens: Annotated[
        option.Source, option.File("A table about the specimens of a landmark file, such as sex.")
    ] = None
    level: Annotated[
        float | None,
        option.Number(
            "The share of true values that intervals should hold, if not the model's.", 0.5, 0.999
        ),
    ] = None
