"""Maps from phenotypes to the plane of a morphospace."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_embeddings() -> list[Component]:
    return [
        Component(
            "mds",
            "Classical scaling of Hamming distances.",
            "traitwise_methods.markov:ClassicalScaling",
            "Gower JC (1966). Some distance properties of latent root and vector methods used in "
            "multivariate analysis. Biometrika 53:325–338.",
        )
    ]
