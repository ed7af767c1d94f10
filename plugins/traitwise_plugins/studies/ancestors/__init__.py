"""The ancestors study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "ancestors",
            "Reconstruct traits at every node of a tree, and measure their phylogenetic signal.",
            f"{__name__}.run:run",
            "Schluter D, Price T, Mooers AØ, Ludwig D (1997). Likelihood of ancestor states in "
            "adaptive radiation. Evolution 51: 1699–1711.",
            options=f"{__name__}.options:AncestorsOptions",
            demo=f"{__name__}.demo:write_inputs",
            runs_folds=True,
        )
    ]
