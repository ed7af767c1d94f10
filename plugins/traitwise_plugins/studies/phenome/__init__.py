"""The ``phenome`` study."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "phenome",
            "Reconstruct how fast each region of the body evolved, and through which forms.",
            f"{__name__}.run:run",
            "Tarasov S, Mikó I, Yoder MJ, Uyeda JC (2019). PARAMO: a pipeline for reconstructing "
            "ancestral anatomies using ontologies and stochastic mapping. Insect Systematics and "
            "Diversity 3(6):1.",
            options=f"{__name__}.options:PhenomeOptions",
            demo=f"{__name__}.demo:write_inputs",
            runs_folds=True,
        )
    ]
