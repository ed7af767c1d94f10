"""The options of ``assign``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import option
from traitwise_plugins.studies.landmarks.options import LandmarkOptions

USUAL_CLASSIFIER = "lda"


def _as_word(setting: str | bool) -> str:
    return ("on" if setting else "off") if isinstance(setting, bool) else setting


@attrs.frozen
class AssignOptions(LandmarkOptions):
    """Specimens, their groups, and what to correct for."""

    data: Annotated[
        option.Source,
        option.File("Landmark files or folders, or tables of traits.", positional=True, many=True),
    ]
    specimens: Annotated[
        option.Source,
        option.File("A table with each specimen's id, group and confounders.", usual=True),
    ] = None
    group: Annotated[
        str,
        option.Column("The column of groups; specimens with none are the unknowns.", usual=True),
    ] = "group"
    remove: Annotated[
        Sequence[str],
        option.Columns("Confounders, such as sex, whose effects to remove.", usual=True),
    ] = ()
    allometry: Annotated[
        str,
        option.OneOf(
            "Whether to project out allometry; with auto, the inner loop decides.",
            ("auto", "on", "off"),
            bare="on",
        ),
    ] = attrs.field(default="auto", converter=_as_word)
    classifier: Annotated[
        option.ComponentSpec,
        option.Component("The first one assigns; all are compared.", "classifier", many=True),
    ] = (USUAL_CLASSIFIER,)
    priors: Annotated[
        Sequence[str],
        option.Names("proportional to the references, equal, or as in A=0.8,B=0.2."),
    ] = ("proportional",)
    use_size: Annotated[
        bool, option.Flag("Tell the groups apart by size, besides shape.", usual=True)
    ] = attrs.field(default=False, kw_only=True)
    components: Annotated[
        int | None, option.Integer("Use this many components; do not choose.", 1, 10_000)
    ] = None
    traits: Annotated[
        Sequence[str], option.Columns("The measurements of a table to use; if not given, all.")
    ] = ()
    min_group: Annotated[
        int | None, option.Integer("Leave out groups with fewer references.", 2, 10**6)
    ] = None
    folds: Annotated[
        int | None,
        option.Integer("Outer folds; if not given, leave-one-out where quick, or 10.", 2, 10_000),
    ] = None
    shuffles: Annotated[
        int | None,
        option.Integer("Label shuffles for the chance level; if not given, 2 to 20.", 0, 10_000),
    ] = None
    size_correction: Annotated[
        option.ComponentSpec, option.Component("What removes allometry.", "transformer")
    ] = "burnaby"
    removal: Annotated[
        option.ComponentSpec, option.Component("What removes each confounder.", "transformer")
    ] = "remove-effect"
    reduction: Annotated[
        option.ComponentSpec,
        option.Component("What makes components, the most important first.", "transformer"),
    ] = "pca"
