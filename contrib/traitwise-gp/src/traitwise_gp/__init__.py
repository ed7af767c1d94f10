"""A Gaussian process over morphology and phylogeny."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_regressors() -> list[Component]:
    return [
        Component(
            name="gp",
            summary="A Gaussian process with a morphology-plus-phylogeny kernel.",
            factory="traitwise_gp.regressor:PhyloGaussianProcess",
            citation="Rasmussen and Williams (2006). Gaussian Processes for Machine Learning. "
            "MIT Press.",
            needs={"tree", "species"},
        )
    ]
