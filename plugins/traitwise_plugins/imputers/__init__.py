"""Imputers: models that complete a whole table."""

from traitwise import Component, hookimpl

_MIXED_MODEL = (
    "Goolsby, Bruggeman and Ané (2017). Rphylopars: fast multivariate phylogenetic comparative "
    "methods for missing data and within-species variation. Methods in Ecology and Evolution 8: "
    "22-27. Lynch (1991). Methods for the analysis of comparative data in evolutionary biology. "
    "Evolution 45: 1065-1080."
)
_DESCRIPTION = (
    "a multivariate phylogenetic mixed model, in which traits covary through Brownian evolution, "
    "species effects and individual variation (Lynch 1991; Goolsby et al. 2017)"
)


@hookimpl
def traitwise_imputers() -> list[Component]:
    return [
        Component(
            "auto",
            "The mixed model blended with tree ensembles; the default.",
            f"{__name__}.phylo_mixed:Auto",
            _MIXED_MODEL,
            needs={"species"},
            accepts={"missing", "categories"},
            description=f"{_DESCRIPTION}, with outliers down-weighted and its leave-out errors "
            "corrected by extremely randomised trees",
        ),
        Component(
            "phylo-mixed",
            "Tree, species and individual mixed model.",
            f"{__name__}.phylo_mixed:PhyloMixed",
            _MIXED_MODEL,
            needs={"species"},
            accepts={"missing"},
            description=_DESCRIPTION,
        ),
        Component(
            "knn",
            "Nearest neighbours within the species, or else across the table.",
            f"{__name__}.knn:TwoStepNeighbours",
            "Lailvaux et al. (2022). Machine learning accurately predicts the multivariate "
            "performance phenotype from morphology in lizards. PLoS ONE 17: e0261613.",
            needs={"species"},
            accepts={"missing"},
        ),
        Component(
            "missforest",
            "Random forests that predict each trait from the others in turn.",
            f"{__name__}.missforest:MissForest",
            "Stekhoven and Bühlmann (2012). MissForest: non-parametric missing value imputation "
            "for mixed-type data. Bioinformatics 28: 112-118.",
            accepts={"missing", "categories"},
        ),
        Component("mean", "Each trait's mean.", f"{__name__}.means:TraitMean", accepts={"missing"}),
        Component(
            "species-mean",
            "The species' mean, or else the trait's.",
            f"{__name__}.means:SpeciesMean",
            needs={"species"},
            accepts={"missing"},
        ),
    ]
