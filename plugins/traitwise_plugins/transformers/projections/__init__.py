"""Transformers that project rows onto, or away from, some directions."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_transformers() -> list[Component]:
    return [
        Component(
            "burnaby",
            "Projects out allometry: one slope on log size for each group.",
            "traitwise_methods.morphometrics:Burnaby",
            "Burnaby TP (1966). Growth-invariant discriminant functions and generalized "
            "distances. Biometrics 22: 96–110.",
        ),
        Component(
            "size-residuals",
            "Subtracts allometry: the regression on log size.",
            "traitwise_methods.morphometrics:SizeResiduals",
        ),
        Component(
            "remove-effect",
            "Projects out the effect of sex or another confounder.",
            "traitwise_methods.morphometrics:RemoveEffect",
        ),
        Component("pca", "Principal components.", "traitwise_methods.morphometrics:Pca"),
    ]
