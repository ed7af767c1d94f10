"""The options that say how to read a table."""

from typing import Annotated

import attrs

from traitwise import option
from traitwise.options import Options


@attrs.frozen(kw_only=True)
class TableOptions(Options):
    """The base for the options of a study that reads tables."""

    species: Annotated[str | None, option.Text("The species column, if it has no usual name.")] = (
        None
    )

    def reading(self) -> dict[str, object]:
        return {"species": self.species}
