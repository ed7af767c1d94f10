"""Transformers of landmark coordinates."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_transformers() -> list[Component]:
    return [
        Component(
            "procrustes",
            "Generalised Procrustes superimposition.",
            f"{__name__}.procrustes:Procrustes",
            "Rohlf FJ, Slice D (1990). Extensions of the Procrustes method for the optimal "
            "superimposition of landmarks. Systematic Zoology 39: 40–59.",
        ),
        Component(
            "fill-landmarks",
            "Thin-plate-spline estimation of missing landmarks.",
            f"{__name__}.fill:FillLandmarks",
            "Gunz P, Mitteroecker P, Neubauer S, Weber GW, Bookstein FL (2009). Principles for "
            "the virtual reconstruction of hominin crania. Journal of Human Evolution 57: 48–62.",
            accepts={"missing"},
        ),
        Component(
            "fix-angle",
            "Turns a jaw, or another jointed part, to a common angle.",
            f"{__name__}.fix_angle:FixAngle",
            "Adams DC (1999). Methods for shape analysis of landmark data from articulated "
            "structures. Evolutionary Ecology Research 1: 959–970.",
        ),
    ]
