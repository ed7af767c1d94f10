"""Ways to divide a table into training and test rows."""

from traitwise import Component, hookimpl

_BLOCKS = (
    "Roberts, D. R. et al. (2017). Cross-validation strategies for data with temporal, spatial, "
    "hierarchical, or phylogenetic structure. Ecography 40, 913–929."
)


@hookimpl
def traitwise_splitters() -> list[Component]:
    return [
        Component("random", "Folds of rows drawn at random.", f"{__name__}.rows:RandomFolds"),
        Component("holdout", "Repeated random 75/25 splits of rows.", f"{__name__}.rows:Holdout"),
        Component(
            "species",
            "Folds of whole species.",
            f"{__name__}.species:SpeciesFolds",
            needs={"species"},
        ),
        Component(
            "leave-one-species-out",
            "Each species in turn.",
            f"{__name__}.species:LeaveOneSpeciesOut",
            needs={"species"},
        ),
        Component(
            "clade",
            "Folds of whole clades.",
            f"{__name__}.clade:CladeFolds",
            citation=_BLOCKS,
            needs={"tree", "species"},
        ),
        Component(
            "phylo-buffer",
            "Each species in turn, trained only on those beyond a distance from it.",
            f"{__name__}.buffer:PhyloBuffer",
            citation=_BLOCKS,
            needs={"tree", "species"},
        ),
    ]
