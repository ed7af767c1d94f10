"""Transformers that project rows onto, or away from, some directions."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_transformers() -> list[Component]:
    return [
        Component(
            "burnaby",
            "Projects out allometry: one slope on log size for each group.",
            f"{__name__}.burnaby:Burnaby",
            "Burnaby TP (1966). Growth-invariant discriminant functions and generalized "
            "distances. Biometrics 22: 96–110.",
        ),
        Component(
            "remove-effect",
            "Projects out the effect of sex or another confounder.",
            f"{__name__}.remove_effect:RemoveEffect",
        ),
        Component("pca", "Principal components.", f"{__name__}.pca:Pca"),
    ]
