"""The integrate study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "integrate",
            "Test whether blocks of landmarks or traits covary, with or without a tree.",
            f"{__name__}.run:run",
            "Adams DC, Felice RN (2014). Assessing trait covariation and morphological "
            "integration on phylogenies using evolutionary covariance matrices. "
            "PLoS ONE 9: e94335.",
            options=f"{__name__}.options:IntegrateOptions",
            demo=f"{__name__}.demo:write_inputs",
        )
    ]
