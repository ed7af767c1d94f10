"""The options of compare."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import option
from traitwise_plugins.evaluation.options import ValidationOptions

Specs = Sequence[option.ComponentSpec]


@attrs.frozen(kw_only=True)
class CompareOptions(ValidationOptions):
    """Every imputer × transform × model × splitter × target."""

    model: Annotated[
        Specs,
        option.Component(
            "A regressor, imputer or classifier to score.", "model", many=True, usual=True
        ),
    ] = ("auto", "ridge", "random-forest")
    classifier: Annotated[
        Specs,
        option.Component("A model of categories, in place of --model's.", "classifier", many=True),
    ] = ()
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
            usual=True,
        ),
    ] = ()
    control: Annotated[
        bool, option.Flag("Repeat each buffer with random exclusions of the same sizes.")
    ] = True
