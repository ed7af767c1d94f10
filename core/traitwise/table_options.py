"""The options that say how to read a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import attrs

from traitwise import option
from traitwise.options import Options

if TYPE_CHECKING:
    from traitwise.matching import Policy


@attrs.frozen(kw_only=True)
class TableOptions(Options):
    """The base for the options of a study that reads tables."""

    species: Annotated[
        str | None, option.Column("The species column, or GENUS,EPITHET, if not found by its name.")
    ] = None
    individual: Annotated[
        str | None,
        option.Column("The column that names individuals, if not found; or none.", also=["none"]),
    ] = None
    synonyms: Annotated[
        option.Source, option.File("Two columns: a species in the table, and the name to use.")
    ] = None
    sheet: Annotated[str | None, option.Text("The sheet of a workbook to read.")] = None
    decimal: Annotated[
        str | None, option.OneOf("The decimal mark, where 1,234 is ambiguous.", ("point", "comma"))
    ] = None
    columns: Annotated[
        Sequence[str], option.Names("The names of all columns, for a table with no header.")
    ] = ()
    missing: Annotated[
        Sequence[str], option.Names("Further codes for a gap: CODE, or COLUMN=CODE.")
    ] = ()
    numbers: Annotated[Sequence[str], option.Columns("Read these columns as numbers.")] = ()
    categories: Annotated[Sequence[str], option.Columns("Read these columns as categories.")] = ()
    labels: Annotated[
        Sequence[str], option.Columns("Keep these columns as text that is not a trait.")
    ] = ()

    def reading(self) -> dict[str, object]:
        own = attrs.fields_dict(TableOptions).keys() - attrs.fields_dict(Options).keys()
        return {name: getattr(self, name) for name in own}


@attrs.frozen(kw_only=True)
class MatchingOptions(TableOptions):
    """The base for the options of a study that needs every species to be on its tree."""

    drop_unmatched: Annotated[bool, option.Flag("Leave out species that the tree lacks.")] = False
    place_unmatched: Annotated[
        bool, option.Flag("Add species that the tree lacks beside their genus, family or order.")
    ] = False

    @property
    def policy(self) -> "Policy":
        """What `match_tree` is to do with a species that the tree lacks."""
        return "place" if self.place_unmatched else "drop" if self.drop_unmatched else "stop"
