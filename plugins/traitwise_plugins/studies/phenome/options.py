"""The options of ``phenome``."""

from collections.abc import Sequence
from typing import Annotated, Literal

import attrs

from traitwise import Options, option


@attrs.frozen
class PhenomeOptions(Options):
    """Characters and a tree, how to group the characters, and what to draw."""

    characters: Annotated[
        option.Source, option.File("A character matrix, as NEXUS or a table.", positional=True)
    ] = None
    tree: Annotated[option.Source, option.File("A dated tree, as Newick or NEXUS.")] = None
    histories: Annotated[
        Sequence[option.Source],
        option.File("SIMMAP or RevBayes maps, or a folder of them, in place of both.", many=True),
    ] = ()
    annotations: Annotated[
        option.Source, option.File("A table of characters and their terms, or NEXUS with CHARSETs.")
    ] = None
    ontology: Annotated[
        option.Source, option.File("An OBO file, or a table of children and parents.")
    ] = None
    region: Annotated[
        Sequence[str],
        option.Text("A term's label or id; if not given, every annotated term.", many=True),
    ] = ()
    depends: Annotated[
        Sequence[str],
        option.Text("CHARACTER=CONTROLLER[:STATE]: it applies only in that state.", many=True),
    ] = ()
    model: Annotated[
        Sequence[option.ComponentSpec],
        option.Component("The models among which AIC chooses.", "character_model", many=True),
    ] = ("er", "sym", "ard")
    ordered: Annotated[
        Sequence[str],
        option.Names("Characters, by name or as 3,7-9, that change only between adjacent states."),
    ] = ()
    root: Annotated[
        str, option.OneOf("The prior at the root.", ("flat", "stationary", "fitzjohn"))
    ] = "flat"
    maps: Annotated[int, option.Integer("Histories to draw per character.", 1, 100_000)] = 100
    estimator: Annotated[
        option.ComponentSpec, option.Component("How rates are estimated.", "rate_estimator")
    ] = "adaptive"
    embedding: Annotated[
        option.ComponentSpec, option.Component("How the morphospace is laid out.", "embedding")
    ] = "mds"
    morphospace: Annotated[str, option.Text("The region whose morphospace is shown.")] = "phenome"
    picture: Annotated[option.Source, option.File("An SVG drawing to paint.")] = None
    layers: Annotated[
        option.Source, option.File("A table of terms and their layers in the drawing.")
    ] = None
    paint: Annotated[
        str | None, option.Text("The column to paint; if not given, rate_per_character.")
    ] = None
    statistics: Annotated[
        option.Source, option.File("Your own table of regions and values, to paint instead.")
    ] = None
    branch: Annotated[
        Sequence[str],
        option.Text("Paint the branch to TIP, or to the ancestor of TIP,TIP.", many=True),
    ] = ()
    time: Annotated[
        Sequence[float],
        option.Number("Paint the lineages at this time from the root.", 0, many=True),
    ] = ()
    ancestral: Annotated[bool, option.Flag("Write every node's state probabilities.")] = True
    simmap: Annotated[bool, option.Flag("Write each character's and region's maps.")] = False
    drop_unmatched: Annotated[bool, option.Flag("Leave out species that the tree lacks.")] = False
    place_unmatched: Annotated[bool, option.Flag("Add them beside their genus instead.")] = False
    species: Annotated[
        str | None, option.Text("The species column, or GENUS,EPITHET, if it is not the first.")
    ] = None
    synonyms: Annotated[
        option.Source, option.File("Two columns: a species in the matrix, and the name to use.")
    ] = None
    sheet: Annotated[str | None, option.Text("The sheet of a workbook to read.")] = None
    missing: Annotated[Sequence[str], option.Names("Further codes for a missing cell.")] = ()
    labels: Annotated[Sequence[str], option.Names("Columns that are not characters.")] = ()

    @property
    def policy(self) -> Literal["stop", "drop", "place"]:
        return "place" if self.place_unmatched else "drop" if self.drop_unmatched else "stop"

    def reading(self) -> dict[str, object]:
        names = ("species", "synonyms", "sheet", "missing", "labels")
        return {name: getattr(self, name) for name in names}
