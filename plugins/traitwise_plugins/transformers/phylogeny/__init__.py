"""Transformers that turn a species' place in the tree into predictors."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_transformers() -> list[Component]:
    return [
        Component(
            "phylo-eigenvectors",
            "Adds the species' coordinates on the tree's leading eigenvectors.",
            f"{__name__}.eigenvectors:PhyloEigenvectors",
            "Diniz-Filho, de Sant'Ana and Bini (1998). An eigenvector method for estimating "
            "phylogenetic inertia. Evolution 52: 1247-1262.",
            needs={"tree", "species"},
            accepts={"missing", "categories"},
        )
    ]
