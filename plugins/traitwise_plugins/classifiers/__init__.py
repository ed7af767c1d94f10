"""Classifiers that give probabilities."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_classifiers() -> list[Component]:
    return [
        Component(
            "lda",
            "Linear discriminant analysis, with posteriors tempered by leave-one-out.",
            f"{__name__}.lda:Lda",
            "Ripley BD (1996). Pattern Recognition and Neural Networks. "
            "Cambridge University Press.",
        ),
        Component(
            "shrinkage-lda",
            "Linear discriminant analysis with a covariance shrunk towards a sphere.",
            f"{__name__}.lda:ShrinkageLda",
            "Chen Y, Wiesel A, Eldar YC, Hero AO (2010). Shrinkage algorithms for MMSE covariance "
            "estimation. IEEE Transactions on Signal Processing 58: 5016–5029.",
        ),
        Component(
            "knn",
            "A vote of the nearest specimens.",
            f"{__name__}.knn:NearestNeighbours",
            "Cover TM, Hart PE (1967). Nearest neighbor pattern classification. IEEE Transactions "
            "on Information Theory 13: 21–27.",
            grid={"n_neighbors": (3, 9)},
        ),
        Component(
            "svm",
            "A support vector machine with a radial kernel.",
            f"{__name__}.svm:SupportVectors",
            "Cortes C, Vapnik V (1995). Support-vector networks. Machine Learning 20: 273–297.",
            grid={"C": (1.0, 10.0)},
        ),
        Component(
            "random-forest",
            "A random forest for each group's probability.",
            f"{__name__}.forest:ProbabilityForest",
            "Breiman (2001). Random forests. Machine Learning 45: 5-32.",
        ),
    ]
