"""The options of ``regress``."""

from collections.abc import Sequence
from typing import Annotated

import attrs

from traitwise import MatchingOptions, option


@attrs.frozen
class RegressOptions(MatchingOptions):
    """A table, one formula or several, and a tree."""

    table: Annotated[
        option.Source, option.File("A table of individuals, or of species.", positional=True)
    ]
    formula: Annotated[
        str | Sequence[str],
        option.Text(
            'Such as "log(bite) ~ log(size) * diet"; AIC compares several.', many=True, usual=True
        ),
    ]
    tree: Annotated[option.Source, option.File("The phylogeny, or a sample of trees.", usual=True)]
    evolution: Annotated[
        option.ComponentSpec,
        option.Component(
            "How the residuals evolved; AIC compares several.",
            "evolution_model",
            many=True,
            usual=True,
        ),
    ] = ("lambda",)
    family: Annotated[
        str,
        option.OneOf(
            "The response: a measurement, two outcomes or a count; auto goes by its values.",
            ("auto", "gaussian", "binomial", "poisson"),
        ),
    ] = "auto"
    fill_from: Annotated[
        Sequence[str], option.Columns("Other columns that help fill the gaps.", usual=True)
    ] = ()
    draws: Annotated[
        int | None,
        option.Integer("How often gaps are drawn, if not 10 to 50; 0 drops their rows.", 0, 10_000),
    ] = None
    reml: Annotated[bool, option.Flag("Use restricted maximum likelihood, as nlme does.")] = False
