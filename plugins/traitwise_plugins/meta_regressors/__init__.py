"""Regressors over a stack's base predictions."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_meta_regressors() -> list[Component]:
    return [
        Component(
            "nnls",
            "The least-squares blend with no negative weight.",
            f"{__name__}.blends:NonNegativeBlend",
            "Breiman (1996). Stacked regressions. Machine Learning 24: 49-64.",
        ),
        Component("average", "The plain mean of the predictions.", f"{__name__}.blends:Average"),
    ]
