"""``traitwise predict``: fill a table's gaps, and say how far to trust each value."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "predict",
            "Fill unmeasured traits, with intervals and held-out accuracy.",
            f"{__name__}.run:run",
            options=f"{__name__}.options:PredictOptions",
            demo=f"{__name__}.demo:write_inputs",
            apply=f"{__name__}.apply:apply",
            inputs=f"{__name__}.saved:inputs",
            runs_folds=True,
        )
    ]
