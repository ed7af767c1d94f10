"""The regress study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "regress",
            "Regress one trait on others across a tree, from individuals or species' means.",
            f"{__name__}.run:run",
            "Grafen A (1989). The phylogenetic regression. Philosophical Transactions of the "
            "Royal Society B 326: 119–157.",
            options=f"{__name__}.options:RegressOptions",
            demo=f"{__name__}.demo:write_inputs",
        )
    ]
