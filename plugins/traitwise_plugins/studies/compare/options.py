"""The options of compare."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import option
from traitwise_plugins.studies.prediction.options import PredictionOptions

Specs = Sequence[option.ComponentSpec]


@attrs.frozen(kw_only=True)
class ValidationOptions(PredictionOptions):
    """A prediction problem that is only scored, and so has no use for species off the tree."""

    drop_unmatched: Annotated[
        bool, option.Flag("Leave out the species that the tree lacks, and do not stop.")
    ] = False


@attrs.frozen(kw_only=True)
class CompareOptions(ValidationOptions):
    """Every imputer × transform × model × splitter × target."""

    model: Annotated[
        Specs, option.Component("A regressor or an imputer to score.", "model", many=True)
    ] = ("auto", "ridge", "random-forest")
    imputer: Annotated[
        Specs,
        option.Component("Fills a regressor's predictors; knn if needed.", "imputer", many=True),
    ] = ()
    transform: Annotated[
        Specs,
        option.Component("A transform of the predictors, or none.", "transformer", many=True),
    ] = ()
    splitter: Annotated[
        Specs,
        option.Component(
            "What to hold out; if not given, rows, species and clades, as the inputs allow.",
            "splitter",
            many=True,
        ),
    ] = ()
    control: Annotated[
        bool, option.Flag("Repeat each buffer with random exclusions of the same sizes.")
    ] = True
