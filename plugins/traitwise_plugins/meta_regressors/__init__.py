"""Regressors over a stack's base predictions."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_meta_regressors() -> list[Component]:
    return [
        Component(
            "nnls",
            "The least-squares blend with no negative weight.",
            "traitwise_methods.learning.blends:NonNegativeBlend",
            "Breiman (1996). Stacked regressions. Machine Learning 24: 49-64.",
        ),
        Component(
            "average",
            "The plain mean of the predictions.",
            "traitwise_methods.learning.blends:Average",
        ),
    ]
