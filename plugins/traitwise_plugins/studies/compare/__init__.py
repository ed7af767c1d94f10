"""The compare study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "compare",
            "Score imputers, transforms and models on identical folds.",
            f"{__name__}.run:run",
            options=f"{__name__}.options:CompareOptions",
            demo=f"{__name__}.demo:write_inputs",
            runs_folds=True,
        )
    ]
