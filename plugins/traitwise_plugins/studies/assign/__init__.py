"""Assigning specimens of unknown origin to groups."""

from traitwise import Study, hookimpl


@hookimpl
def traitwise_studies() -> list[Study]:
    return [
        Study(
            "assign",
            "Assign specimens of unknown origin to groups, from landmarks or measurements.",
            f"{__name__}.run:run",
            "Chiari Y, Claude J (2012). Morphometric identification of individuals when there are "
            "more shape variables than reference specimens: a case study in Galápagos tortoises. "
            "Comptes Rendus Biologies 335: 62–68.",
            options=f"{__name__}.options:AssignOptions",
            demo=f"{__name__}.demo:write_inputs",
            runs_folds=True,
            apply=f"{__name__}.saving:apply",
            inputs=f"{__name__}.saving:inputs",
        )
    ]
