"""The options of ``phenome``."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Literal

import attrs

from traitwise import Options, option


@attrs.frozen
class PhenomeOptions(Options):
    """Characters and a tree, how to group the characters, and what to draw."""

    characters: Annotated[
        option.Source,
        option.File("A character matrix, as NEXUS or a table.", positional=True, usual=True),
    ] = None
    tree: Annotated[
        option.Source,
        option.File("A dated tree or a sample of them, as Newick or NEXUS.", usual=True),
    ] = None
    histories: Annotated[
        Sequence[option.Source],
        option.File("SIMMAP or RevBayes maps, or a folder of them, in place of both.", many=True),
    ] = ()
    annotations: Annotated[
        option.Source,
        option.File("A table of characters and their terms, or NEXUS with CHARSETs.", usual=True),
    ] = None
    ontology: Annotated[
        option.Source, option.File("An OBO file, or a table of children and parents.")
    ] = None
    region: Annotated[
        Sequence[str],
        option.Text("A term's label or id; if not given, every annotated term.", many=True),
    ] = ()
    youngest: Annotated[
        float | None,
        option.Number("The age in Ma of the tree's youngest tip, if fossil.", 0, 4600, usual=True),
    ] = None
    bins: Annotated[
        Sequence[str],
        option.Names("Also give rates by stages, epochs, periods, or between ages.", usual=True),
    ] = ()
    kept: Annotated[
        str | None,
        option.OneOf(
            "Which characters the matrix holds; recognised from it if not given.",
            ("all", "variable", "informative"),
        ),
    ] = None
    most_trees: Annotated[
        int, option.Integer("The most trees of a sample to pool over.", 1, 1000)
    ] = 100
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
    irreversible: Annotated[
        Sequence[str], option.Names("Characters that change only to their next state.")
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
    draw: Annotated[
        Sequence[str], option.Names("Characters whose history is drawn; by default, the first.")
    ] = ()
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
        option.Number("Paint the lineages at this age, in Ma.", 0, many=True),
    ] = ()
    since_root: Annotated[
        Sequence[float], option.Number("Or at this time after the root.", 0, many=True)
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

    former_names: ClassVar[Mapping[int, Mapping[str, str]]] = {1: {"time": "since_root"}}

    @property
    def policy(self) -> Literal["stop", "drop", "place"]:
        return "place" if self.place_unmatched else "drop" if self.drop_unmatched else "stop"

    def reading(self) -> dict[str, object]:
        names = ("species", "synonyms", "sheet", "missing", "labels")
        return {name: getattr(self, name) for name in names}
