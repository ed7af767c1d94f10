"""Measures of covariation between blocks of traits."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_integration_statistics() -> list[Component]:
    return [
        Component(
            "pls",
            "The correlation of two blocks along their first partial least squares axes.",
            "traitwise_methods.morphometrics:PlsCorrelation",
            "Rohlf FJ, Corti M (2000). Use of two-block partial least-squares to study "
            "covariation in shape. Systematic Biology 49: 740–753.",
        ),
        Component(
            "rv",
            "Escoufier's RV coefficient, of covariation along all axes.",
            "traitwise_methods.morphometrics:RvCoefficient",
            "Escoufier Y (1973). Le traitement des variables vectorielles. Biometrics 29: 751–760.",
        ),
        Component(
            "cr",
            "The covariance ratio, which tests whether the blocks are modules.",
            "traitwise_methods.morphometrics:CovarianceRatio",
            "Adams DC (2016). Evaluating modularity in morphometric data: challenges with the RV "
            "coefficient and a new test measure. Methods in Ecology and Evolution 7: 565–572.",
        ),
    ]
