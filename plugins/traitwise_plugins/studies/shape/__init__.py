"""The shape study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "shape",
            "Align landmarks; map, explain and compare their shapes, with or without a tree.",
            f"{__name__}.run:run",
            "Goodall C (1991). Procrustes methods in the statistical analysis of shape. "
            "Journal of the Royal Statistical Society B 53: 285–339.",
            options=f"{__name__}.options:ShapeOptions",
            demo=f"{__name__}.demo:write_inputs",
        )
    ]
