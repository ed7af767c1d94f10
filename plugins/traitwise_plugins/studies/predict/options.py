"""The options of ``predict``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import option
from traitwise_plugins.evaluation.options import PredictionOptions


@attrs.frozen
class PredictOptions(PredictionOptions):
    """A prediction problem, and the one model to solve it with."""

    model: Annotated[
        option.ComponentSpec, option.Component("A regressor, an imputer or a classifier.", "model")
    ] = "auto"
    classifier: Annotated[
        option.ComponentSpec,
        option.Component("The model of categories, if not that of --model.", "classifier"),
    ] = None
    imputer: Annotated[
        option.ComponentSpec,
        option.Component("Fills a regressor's predictors; knn if it needs one.", "imputer"),
    ] = None
    transform: Annotated[
        Sequence[option.ComponentSpec],
        option.Component("Applied to the predictors.", "transformer", many=True),
    ] = ()
    splitter: Annotated[
        Sequence[option.ComponentSpec],
        option.Component(
            "How to validate; if not given, in the ways that match the gaps.", "splitter", many=True
        ),
    ] = ()
    draws: Annotated[
        int,
        option.Integer("Complete tables to draw, for multiple imputation.", 0, 1000, usual=True),
    ] = 0
    level: Annotated[
        float, option.Number("The share of true values that intervals should hold.", 0.5, 0.999)
    ] = 0.9
