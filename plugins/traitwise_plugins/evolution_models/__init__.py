"""Models of trait evolution, as rescalings of a tree's branches."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_evolution_models() -> list[Component]:
    return [
        Component(
            "brownian",
            "Brownian motion on the tree as given.",
            "traitwise_methods.comparative:Brownian",
            "Felsenstein J (1985). Phylogenies and the comparative method. "
            "The American Naturalist 125: 1–15.",
        ),
        Component(
            "lambda",
            "Pagel's λ, with branch rates that vary if the data show that they do.",
            "traitwise_methods.comparative:PagelLambda",
            "Pagel M (1999). Inferring the historical patterns of biological evolution. "
            "Nature 401: 877–884.",
        ),
        Component(
            "ou",
            "An Ornstein–Uhlenbeck pull to one optimum, on an ultrametric tree.",
            "traitwise_methods.comparative:OrnsteinUhlenbeck",
            "Hansen TF (1997). Stabilizing selection and the comparative analysis of adaptation. "
            "Evolution 51: 1341–1351.",
        ),
    ]
