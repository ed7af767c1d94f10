"""``traitwise apply``: use a saved model on new specimens."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "apply",
            "Predict or assign new specimens with a saved model.",
            f"{__name__}.run:run",
            options=f"{__name__}.options:ApplyOptions",
            demo=f"{__name__}.demo:write_inputs",
        )
    ]
